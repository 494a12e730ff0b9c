"""What a search key may do. These deployments have no token, so all else is open to loopback."""

import json
import os
import pty
import subprocess

import pytest

from tests.deployment import TRAWLINE, environment
from tests.keys.calls import ORIGIN, search, send
from tests.site import page
from trawline import Client
from trawline.errors import (
    InvalidInput,
    NotFound,
    PermissionDenied,
    Unauthenticated,
    Unconfirmed,
)
from trawline.rpc.service import SERVICE, allows_search_keys
from trawline.v1 import api_pb2
from trawline.v1.crawl_pb2 import Credentials

SIGNED_IN = Credentials(cookies={"session": "1"})


def new_key(deployment, *collections, **options):
    return deployment.client.create_key(collections, [ORIGIN], **options).key


def call(client, method):
    response = getattr(client.calls, method.name)(getattr(api_pb2, method.input_type.name)())
    return next(response) if method.server_streaming else response


def test_every_call_but_search_refuses_a_key(embedded, collections_in):
    key = new_key(embedded, collections_in(embedded).birds)
    assert [method.name for method in SERVICE.methods if allows_search_keys(method)] == ["Search"]
    unknown = key[:-1] + ("1" if key.endswith("0") else "0")
    for token, error, status in (
        (key, PermissionDenied, 403),
        (unknown, Unauthenticated, 401),
        ("anything", Unauthenticated, 401),
    ):
        with Client(embedded.address, token=token) as client:
            for method in SERVICE.methods:
                if token == key and method.name == "Search":
                    assert client.search("heron").total == 3
                    continue
                with pytest.raises(error):
                    call(client, method)
                is_grpc_only = method.name in ("WatchStatus", "Replay")
                for address in (embedded.http, embedded.search_port):
                    for verb in ("GET", "POST"):
                        got = send(address, verb, f"/v1/{method.name}", key=token).status
                        assert got == (404 if is_grpc_only else status), method.name
    for odd in (f"bearer {key}", f"Bearer  {key}", f"Basic {key}", key, "Bearer", "", "Bearer é"):
        assert send(embedded.http, "GET", "/v1/ListJobs", Authorization=odd).status in (401, 403)


def test_a_key_reveals_only_its_collections(deployment, collections_in):
    birds, lakes, private = collections_in(deployment)
    with Client(deployment.address, token=new_key(deployment, birds, lakes)) as client:
        found = client.search("heron", facets=True)
        assert (found.total, {hit.collection for hit in found.hits}) == (4, {birds, lakes})
        facets = {f.name: {v.value: v.count for v in f.values} for f in found.facets}
        assert facets["collection"] == {birds: 3, lakes: 1}
        assert (len(facets["host"]), "fi" in facets["language"]) == (2, False)
        assert {hit.score for hit in found.hits} == {0}
        first = client.search("heron", limit=3)
        rest = client.search("heron", limit=3, cursor=first.cursor)
        assert ([*first.hits, *rest.hits], rest.cursor) == (list(found.hits), "")
        assert client.search("heron", collection=lakes).total == 1
        whole, last = (client.search("heron", collection=birds, offset=n).hits for n in (0, 2))
        assert whole[2:] == last[:]
        for query, prefix in (("zanzibar", False), ("zanzibra", False), ("zanz", True)):
            nothing = client.search(query, prefix=prefix)
            assert (nothing.total, nothing.corrected_query) == (0, "")
        corrected = client.search("resevoir")
        assert (corrected.corrected_query, corrected.hits[0].collection) == ("reservoir", lakes)
        assert (client.search("C++").total, client.search("::").total) == (0, 0)
        refusals = set()
        for name in (private, "no-such-collection"):
            with pytest.raises(PermissionDenied) as refusal:
                client.search("heron", collection=name)
            refusals.add(str(refusal.value))
        assert len(refusals) == 1


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ({"regex": True}, 403, "regex"),
        ({"match_case": True}, 403, "match_case"),
        ({"query": "C++", "exact": True}, 403, "scan"),
        ({"query": "heron " * 40}, 400, "200 characters"),
        ({"limit": 51}, 400, "from 1 to 50"),
        ({"offset": 250}, 400, "from 0 to 249"),
        ({"offset": -5, "cursor": "10"}, 400, "from 0 to 249"),
        ({"cursor": "9000"}, 400, "from 0 to 249"),
        ({"cursor": "9000000-9000000"}, 400, "cursor"),
        ({"host": "x" * 9000}, 400, "8,192 bytes"),
    ],
)
def test_costly_searches_are_refused(embedded, collections_in, options, status, cause):
    key = new_key(embedded, collections_in(embedded).birds)
    answer = search(embedded.http, key, **{"query": "heron"} | options)
    assert (answer.status, cause in answer.json()["error"]) == (status, True), answer.data


def test_only_the_named_origins_may_use_a_key(embedded, collections_in):
    birds = collections_in(embedded).birds
    key = embedded.client.create_key(birds, "HTTPS://Docs.Site.Test:443/guide/").key
    embedded.client.create_key(birds, "https://another-key.test")
    allowed = "Access-Control-Allow-Origin"
    for address in (embedded.http, embedded.search_port):
        for origin, status in ((ORIGIN, 204), ("https://other.test", 403), ("null", 403)):
            answer = send(address, "OPTIONS", "/v1/Search", Origin=origin)
            assert (answer.status, answer.headers[allowed]) == (
                status,
                ORIGIN * (status == 204) or None,
            )
        assert send(address, "OPTIONS", "/v1/ListJobs", Origin=ORIGIN).status == 403
        own = {"Origin": ORIGIN, "Host": "search.site.test", "Sec_Fetch_Site": "cross-site"}
        answer = send(address, "GET", "/v1/Search?query=heron", key=key, **own)
        assert (answer.json()["total"], answer.headers[allowed]) == (3, ORIGIN)
        for origin in ("https://another-key.test", f"{ORIGIN}.other.test", f"{ORIGIN}:8", "null"):
            answer = search(address, key, {"Origin": origin}, query="heron")
            assert (answer.status, answer.headers[allowed]) == (403, None)
        assert search(address, "", {"Origin": ORIGIN}, query="heron").status in (401, 403)


def test_a_key_ends_when_it_is_revoked_or_its_collections_are_deleted(
    deployment, collections_in, serve
):
    client, birds = deployment.client, collections_in(deployment).birds
    site = serve({"/": page("heron")})
    name = deployment.crawl(site.url()).collection
    revoked, only, both = (
        client.create_key(names, ORIGIN) for names in (name, name, [name, birds])
    )

    def answers():
        keys = (revoked.key, only.key, both.key)
        found = [search(deployment.search_port, key, query="heron").json() for key in keys]
        return [one.get("total", one.get("code")) for one in found]

    assert answers() == [1, 1, 4]
    client.revoke_key(revoked.details.id)
    assert answers() == ["unauthenticated", 1, 4]
    with pytest.raises(NotFound):
        client.revoke_key(revoked.key)
    client.delete_collection(name)
    deployment.crawl(site.url(), collection=name)
    assert answers() == ["unauthenticated", "unauthenticated", 3]
    listed = {key.id: key.collections for key in client.list_keys()}
    assert (only.details.id in listed, listed[both.details.id]) == (False, [birds])


def test_publishing_pages_that_were_crawled_signed_in_needs_confirming(embedded, serve):
    client, site = embedded.client, serve({"/": page("heron")})
    name = embedded.crawl(site.url()).collection
    first = new_key(embedded, name)
    with pytest.raises(Unconfirmed, match="signed in"):
        embedded.submit(site.url(), collection=name, credentials=SIGNED_IN)
    with pytest.raises(Unconfirmed):
        client.refresh(name, credentials=SIGNED_IN)
    assert len(client.jobs(name)) == 1
    client.revoke_key(new_key(embedded, name))
    embedded.finish(client.refresh(name, credentials=SIGNED_IN, publish_signed_in=True).job)
    embedded.finish(client.refresh(name).job)
    client.revoke_key(first)
    embedded.crawl(site.url(), collection=name)
    with pytest.raises(Unconfirmed, match=name):
        new_key(embedded, name)
    assert not [key for key in client.list_keys() if name in key.collections]

    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    command = [TRAWLINE, "keys", "create", "--collection", name, "--origin", ORIGIN, "--json"]
    settings = environment(TRAWLINE_SERVER=embedded.address)
    created = subprocess.check_output(command, stdin=terminal, stderr=terminal, env=settings)
    assert b"Publish them?" in os.read(keyboard, 4096)
    os.close(keyboard), os.close(terminal)
    assert search(embedded.http, json.loads(created)["key"], query="heron").json()["total"] == 1


def test_the_commands_list_and_revoke_and_no_secret_is_kept(embedded, collections_in):
    key = new_key(embedded, collections_in(embedded).birds)
    _, id_, secret = key.split("_")
    listed = embedded.cli("keys", "list").stdout
    assert (id_ in listed, ORIGIN in listed, secret in listed) == (True, True, False)
    stored = b"".join(path.read_bytes() for path in embedded.folder.glob("data/state/*"))
    assert (id_.encode() in stored, secret.encode() in stored) == (True, False)
    assert embedded.cli("keys", "revoke", key).returncode == 0
    assert search(embedded.http, key, query="heron").status == 401


@pytest.mark.parametrize(
    ("origins", "rate", "cause"),
    [
        ([], 0, "from 1 to 100 origins"),
        (["*"], 0, "no wildcard"),
        (["file:///index.html"], 0, "not an http"),
        (["null"], 0, "not an http"),
        ([ORIGIN], -1, "rate must be"),
        ([ORIGIN], float("nan"), "rate must be"),
    ],
)
def test_a_bad_key_is_refused(embedded, collections_in, origins, rate, cause):
    with pytest.raises(InvalidInput, match=cause):
        embedded.client.create_key(collections_in(embedded).birds, origins, rate=rate)
