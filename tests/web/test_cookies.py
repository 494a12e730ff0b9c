import random

import pytest

from trawline_fetcher.http.cookies import MAX_COOKIES, MAX_COOKIES_PER_DOMAIN, CookieJar

SITE = "http://www.site.test/"


def jar_with(*values, url=SITE):
    jar = CookieJar()
    jar.store(url, values)
    return jar


@pytest.mark.parametrize("url", [SITE, "http://127.0.0.1:8/", "http://[::1]/", "http://localhost/"])
@pytest.mark.parametrize(
    "pair", ["pref=lang=en&n=5", "lb{1}=x", 'q="a b"', 'j={"a":1,"b":2}', "e=", "path=é\udce9"]
)
def test_cookies_come_back_unchanged(url, pair):
    jar = jar_with(f"{pair}; HttpOnly", url=url)
    assert jar.header(url) == CookieJar.loads(jar.dumps()).header(url) == pair


@pytest.mark.parametrize("value", ["", "x", "=x", "a=b\r\nX: y", "a=\0", "a=" + "x" * 4096])
def test_unusable_cookies_are_ignored(value):
    assert jar_with(value, "ok=1").header(SITE) == "ok=1"


@pytest.mark.parametrize(
    ("origin", "attributes", "target", "sent"),
    [
        (SITE, "", "http://sub.www.site.test/", False),
        (SITE, "Domain=.SITE.test", "http://other.site.test/", True),
        (SITE, "Domain=site.test", "http://notsite.test/", False),
        (SITE, "Domain=other.test", "http://other.test/", False),
        (SITE, "Domain=test", SITE, False),
        ("http://a.co.uk/", "Domain=co.uk", "http://b.co.uk/", False),
        ("http://github.io/", "Domain=github.io", "http://a.github.io/", False),
        ("http://localhost/", "Domain=localhost", "http://localhost/", True),
        ("http://127.0.0.1/", "Domain=127.0.0.1", "http://127.0.0.1/", True),
        ("http://127.0.0.1/", "Domain=0.0.1", "http://127.0.0.1/", False),
        (SITE, "Path=/a", f"{SITE}a/b", True),
        (SITE, "Path=/a", f"{SITE}ab", False),
        (f"{SITE}a/b", "Path=x", f"{SITE}a", True),
        (f"{SITE}a/b", "", SITE, False),
        (SITE, "Secure", SITE, False),
        (SITE, "secure", "https://www.site.test/", True),
        (SITE, "Expires=Thu, 01-Jan-70 00:00:01 GMT", SITE, False),
        (SITE, "Expires=Sun Nov  6 08:49:37 1994", SITE, False),
        (SITE, "Expires=Fri, 31 Dec 9999 23:59:59 GMT", SITE, True),
        (SITE, "Expires=never; Max-Age=soon", SITE, True),
        (SITE, "Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT", SITE, True),
        (SITE, "Max-Age=-1; Max-Age=x", SITE, False),
        (SITE, "Max-Age=" + "9" * 900, SITE, True),
    ],
)
def test_attributes_decide_where_a_cookie_goes(origin, attributes, target, sent):
    assert jar_with(f"a=1; {attributes}", url=origin).header(target) == ("a=1" if sent else "")


def test_cookies_expire():
    now = 1000
    jar = CookieJar(clock=lambda: now)
    jar.store(SITE, ["a=1; Max-Age=10", "b=2"])
    assert jar.header(SITE) == "a=1; b=2"
    now += 10
    assert jar.header(SITE) == "b=2"


def test_store_reports_changes():
    jar = CookieJar()
    values = ["a=1", "a=1", "a=2", "a=; Max-Age=0", "a=; Max-Age=0"]
    assert [jar.store(SITE, [value]) for value in values] == [True, False, True, True, False]


def test_longer_paths_come_first():
    assert jar_with("a=1", "a=2; Path=/x").header(f"{SITE}x") == "a=2; a=1"


def test_the_jar_is_bounded_and_keeps_the_newest():
    jar = jar_with(*(f"c{n}=1" for n in range(200)))
    assert jar.header(SITE).split("; ") == [
        f"c{n}=1" for n in range(200 - MAX_COOKIES_PER_DOMAIN, 200)
    ]
    hosts = [f"http://h{n}.test/" for n in range(MAX_COOKIES + 10)]
    for host in hosts:
        jar.store(host, ["a=1"])
    assert [host for host in hosts if jar.header(host)] == hosts[10:]


def test_any_header_is_survived_and_saved():
    rng = random.Random(1)
    words = ["a", "=", ";", " ", ",", "-", ".", "/", ":", "1", "99999", "Jan", "GMT", "\udcff"]
    words += [f"; {name}=" for name in ("Expires", "Max-Age", "Domain", "Path")]
    for _ in range(2000):
        jar = jar_with("a=" + "".join(rng.choices(words, k=14)))
        assert CookieJar.loads(jar.dumps()).header(SITE) == jar.header(SITE)
