"""Many costly regular expressions at once."""

import json
import subprocess
import sys

import pytest

from trawline.errors import InvalidInput
from trawline.v1.api_pb2 import SearchRequest
from trawline_api.search.matcher import Matcher, is_heavy

# In a process of its own, whose peak memory is that of these searches alone.
CLIENTS = r"""
import random, resource, sys
from concurrent.futures import ThreadPoolExecutor
from trawline.v1.api_pb2 import SearchRequest
from trawline.v1.page_pb2 import Content
from trawline_api.search.matcher import Matcher
from trawline_api.search.queues import in_turn

content = Content(text="".join(random.Random(1).choices("ab", k=60_000)))

def run(request):
    return Matcher(request).matches(content)

def search(n):
    query = rf"a[ab]{{{60 + n}}}c" if n % 10 else rf"c\w{{{200 + n}}}"
    return in_turn(SearchRequest(query=query, regex=True), run)

with ThreadPoolExecutor(40) as clients:
    found = sum(clients.map(search, range(40)))
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print([found, peak >> (20 if sys.platform == "darwin" else 10)])
"""


def test_forty_clients_take_bounded_memory():
    # The shell forks, since a process that replaces another inherits its peak.
    command = ["sh", "-c", '"$0" -c "$1"; exit $?', sys.executable, CLIENTS]
    found, megabytes = json.loads(subprocess.check_output(command))
    assert found == 0
    assert megabytes < 300


def test_the_words_of_one_search_share_its_memory():
    def request(query):
        return SearchRequest(query=query, regex=True, all_words=True)

    assert not is_heavy(request(r"\w+@\w+ \w{20}"))
    assert is_heavy(request(r"\w{500}"))
    assert list(Matcher(request(r"\w{500}")).ranges("é" * 500)) == [(0, 500)]
    with pytest.raises(InvalidInput, match="too large"):
        Matcher(request(" ".join(rf"\w{{{n}}}" for n in range(500, 600))))
