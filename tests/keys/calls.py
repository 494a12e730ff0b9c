"""HTTP requests, sent with their target exactly as written."""

import json
from http.client import HTTPConnection
from typing import NamedTuple

ORIGIN = "https://docs.site.test"


class Answer(NamedTuple):
    status: int
    headers: object
    data: bytes

    def json(self):
        return json.loads(self.data)


def send(address, method, target, body=None, key="", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection = HTTPConnection(address, timeout=60)
    authorization = {"Authorization": f"Bearer {key}"} if key else {}
    connection.request(method, target, body, authorization | headers)
    response = connection.getresponse()
    answer = Answer(response.status, response.headers, response.read())
    connection.close()
    return answer


def search(address, key, headers=None, **request):
    return send(address, "POST", "/v1/Search", json.dumps(request), key, **headers or {})
