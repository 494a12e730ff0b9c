import pytest

from tests.keys.calls import ORIGIN, search
from trawline_api.keys.rate_limit import RateLimit, RateLimited, visitor_of


def admitted(limit, visitor, key="key", cost=1):
    for count in range(1000):
        try:
            limit.charge(key, 5, visitor, cost)
        except RateLimited:
            return count
    return None


def test_a_visitor_gets_a_fifth_of_a_key_and_both_refill():
    now = [0]
    limit = RateLimit(lambda: now[0])
    assert [admitted(limit, visitor) for visitor in "aabcdef"] == [10, 0, 10, 10, 10, 10, 0]
    assert admitted(limit, "a", key="another", cost=4) == 3
    now[0] += 2
    assert [admitted(limit, visitor) for visitor in "af"] == [2, 8]


def test_a_crowd_is_forgotten_but_its_key_is_not():
    limit = RateLimit(lambda: 0, most=2)
    assert [admitted(limit, visitor) for visitor in "abcadef"] == [10, 10, 10, 10, 10, 0, 0]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (("127.0.0.1", ["8.8.8.8"]), ("127.0.0.1", ["8.8.4.4"]), False),
        (("10.0.0.1", ["1.1.1.1, 8.8.8.8"]), ("10.0.0.1", ["2.2.2.2", "8.8.8.8"]), True),
        (("8.8.8.8", ["1.1.1.1"]), ("::ffff:8.8.8.8", ["2.2.2.2"]), True),
        (("127.0.0.1", ["junk"]), ("127.0.0.1", ["more junk"]), True),
        (("2606:4700:1:1::1", []), ("2606:4700:1:1::2", []), True),
        (("2606:4700:1:1::1", []), ("2606:4700:1:2::1", []), False),
    ],
)
def test_visitors_are_told_apart_by_what_they_cannot_choose(one, other, same):
    assert (visitor_of(*one) == visitor_of(*other)) == same


def test_a_page_can_read_that_it_is_limited(embedded, collections_in):
    key = embedded.client.create_key(collections_in(embedded).birds, ORIGIN, rate=0.01).key
    assert search(embedded.search_port, key, query="heron").status == 200
    answer = search(embedded.http, key, {"Origin": ORIGIN}, query="heron")
    assert (answer.status, answer.headers["Access-Control-Allow-Origin"]) == (429, ORIGIN)
    assert int(answer.headers["Retry-After"]) > 0
