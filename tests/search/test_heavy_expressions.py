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
import random, psutil
from concurrent.futures import ThreadPoolExecutor
from trawline.v1.api_pb2 import SearchRequest
from trawline.v1.page_pb2 import Content
from trawline_api.search.matcher import Matcher
from trawline_api.search.queues import in_turn

content = Content(text="".join(random.Random(1).choices("ab", k=60_000)))

def run(request):
    matcher = Matcher(request)
    return matcher.matches(content), psutil.Process().memory_info().rss

def search(n):
    return in_turn(SearchRequest(query=rf"a[ab]{{{60 + n}}}c", regex=True), run)

with ThreadPoolExecutor(40) as clients:
    found, memory = zip(*clients.map(search, range(40)))
print([sum(found), max(memory) >> 20])
"""


def test_forty_clients_take_bounded_memory():
    found, megabytes = json.loads(subprocess.check_output([sys.executable, "-c", CLIENTS]))
    assert found == 0
    assert megabytes < 200


def test_the_words_of_one_search_share_its_memory():
    def request(query):
        return SearchRequest(query=query, regex=True, all_words=True)

    assert not is_heavy(request(r"\w+@\w+ \w{20}"))
    assert is_heavy(request(r"\w{500}"))
    assert list(Matcher(request(r"\w{500}")).ranges("é" * 500)) == [(0, 500)]
    with pytest.raises(InvalidInput, match="too large"):
        Matcher(request(" ".join(rf"\w{{{n}}}" for n in range(500, 600))))
