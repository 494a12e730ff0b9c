"""A site of different articles in one frame, and the ways in which it can have a bad day."""

import random
import secrets
import time

from tests.site import Reply, redirect

FRAME = "<div>Harbour Monthly</div><div>Tides, boats and weather for the whole coast</div>"
NOINDEX = '<meta name="robots" content="noindex,nofollow">'


def prose(seed, words=60):
    rng = random.Random(str(seed))
    return " ".join("".join(rng.choices("ghklmnprstuvaeio", k=6)) for _ in range(words))


def framed(text, *links, head=""):
    anchors = "".join(f'<a href="{link}"></a>' for link in links)
    return f"<!doctype html>{head}{FRAME}<div><p>{text}</p>{anchors}</div>"


def challenge(request):
    ray = secrets.token_hex(8)
    return f"<title>Just a moment…</title>{NOINDEX}<p>Checking. Ray ID: {ray}<script>x()</script>"


def long_notice(request):
    """No shorter than an article, so only its sameness gives it away."""
    return framed(f"{prose('apology', 70)} {request.target} {time.time():.3f}")


BAD_DAYS = {
    "empty": Reply(b""),
    "challenge": challenge,
    "long notice": long_notice,
    "chinese notice": lambda _: framed(f"系统维护中，请稍后再试。编号：{secrets.token_hex(6)}"),
    "german login": "<title>Anmeldung</title><form>Benutzer <input>Kennwort <input type=password>",
    "found": redirect("/wartung"),
    "moved": redirect("/wartung", 301),
    "meta refresh": '<meta http-equiv=refresh content="0; url=/wartung">',
}


class Magazine:
    """`articles` is what the site really holds; `trouble` stands in front of some of them."""

    def __init__(self, deployment, site, size):
        self.deployment, self.client, self.site = deployment, deployment.client, site
        self.paths = [f"/{prose(number, 1)}" for number in range(size)]
        self.articles = {path: prose(path) for path in ["/", *self.paths]}
        self.trouble, self.collection = {}, f"c{secrets.token_hex(4)}"
        site.routes["/wartung"] = framed("Wir sind bald zurück.")
        site.default = self._answer

    def _answer(self, request):
        if (reply := self.trouble.get(request.target)) is not None:
            return reply(request) if callable(reply) else reply
        if request.target not in self.articles:
            return Reply(status=404)
        return framed(self.articles[request.target], *self.paths * (request.target == "/"))

    def break_down(self, reply, paths=None):
        self.trouble = dict.fromkeys(self.articles if paths is None else paths, reply)

    def submit(self, **options):
        options = {"connections": 8, "collection": self.collection} | options
        return self.deployment.submit(self.site.url(), **options)

    def crawl(self, **options):
        return self.deployment.finish(self.submit(**options))

    def retry(self, crawl):
        return self.deployment.finish(self.client.retry(crawl.id))

    def path(self, url):
        return url.removeprefix(self.site.origin)

    def stored(self):
        pages = self.client.pages(self.collection, duplicates=True)
        return {self.path(page.url): last_line(page) for page in pages}

    def held(self, job_id=""):
        changes = self.client.held(job_id, "" if job_id else self.collection)
        return {self.path(change.url): change.reason for change in changes}


def last_line(page):
    return page.text.strip().rpartition("\n")[2]
