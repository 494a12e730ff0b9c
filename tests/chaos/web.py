"""A generated web of several hosts, which changes from day to day and audits a crawl's manners."""

import threading
from bisect import bisect_right
from dataclasses import dataclass, replace
from string import ascii_lowercase
from zlib import crc32

from tests.render.pages import app, data
from tests.site import Reply, Site, page, redirect

HOSTS = 4
RATE = 10
CONNECTIONS = 2
LAST_PAGE = "/last"
MISSING = Reply("missing", 404)
NOTICE = Reply(page("We are down for maintenance, and will be back soon.", title="Sorry"))
SHELL = app('get("/data" + location.pathname).then(show)')


@dataclass(frozen=True)
class Article:
    title: str
    sections: tuple[str, ...]
    links: tuple[str, ...] = ()
    delay: float = 0
    needs_script: bool = False

    def html(self):
        parts = (f"<h2>Part {n}</h2><p>{text}</p>" for n, text in enumerate(self.sections))
        return page(f"herring</p>{''.join(parts)}<p>", *self.links, title=self.title)


class Web:
    """One page, on a host of its own and at the deepest level, is held until `gate` is set."""

    def __init__(self, rng, size, depth, words, scripts):
        """`words` is the length of a section, and `scripts` the share of pages that need one."""
        self.depth, self.size, self.gate = depth, size, threading.Event()
        self._rng, self._length, self._scripts = rng, words, scripts
        self.sites = [Site() for _ in range(HOSTS)]
        self._gated = Site({LAST_PAGE: self._last_page})
        self._words = ["".join(rng.choices(ascii_lowercase, k=6)) for _ in range(500)]
        self._urls = [self._new_url(node) for node in range(size)]
        self._copies = [self._article() for _ in range(5)]
        first = {url: self._first(node) for node, url in enumerate(self._urls)}
        self.seeds = [self._urls[0], self._way_to_gate(first)]
        edited = self._edited(first)
        self._days = {"first": first, "edited": edited, "bad": self._broken(edited)}
        self._days["mended"] = self._edited(edited)

    def _new_url(self, node):
        return self._rng.choice(self.sites).url(f"/n{node}")

    def _text(self):
        return " ".join(self._rng.choices(self._words, k=self._length))

    def _article(self, *links):
        rng, sections = self._rng, (self._text(), self._text(), self._text())
        # Some are slow enough for the connection limit to matter.
        delay = rng.choice([0] * 9 + [0.25])
        return Article(
            rng.choice(self._words), sections, links, delay, rng.random() < self._scripts
        )

    def _first(self, node):
        rng, urls = self._rng, self._urls
        kind = rng.random() if node > 4 else 1
        if kind < 0.08 and node < len(urls) - 1:
            return redirect(rng.choice(urls[node + 1 :]), rng.choice([301, 302]))
        if kind < 0.13:
            return MISSING
        if kind < 0.19:
            return rng.choice(self._copies)
        return self._article(*urls[3 * node + 1 : 3 * node + 4], *rng.sample(urls, 2))

    def _way_to_gate(self, day):
        url = self._gated.url(LAST_PAGE)
        for step in range(1, 3 if self.depth == "all" else self.depth):
            before = self.sites[0].url(f"/way{step}")
            day[before], url = Reply(self._article(url).html()), before
        return url

    def _articles(self, day):
        return [url for url in self._urls[5:] if isinstance(day.get(url), Article)]

    def _edited(self, before):
        day = dict(before)
        for url in self._articles(before):
            if self._rng.random() < 0.35:
                day |= self._edit(url, before[url])
        return day

    def _edit(self, url, old):
        new, kept = self._new_url(len(self._urls)), old.sections
        self._urls.append(new)
        edits = [
            {url: self._article(*old.links)},
            {url: replace(old, sections=(self._text(), *kept[1:]))},
            {url: replace(old, sections=(*kept, self._text()))},
            {url: replace(old, sections=kept[:-1])},
            {url: replace(old, links=(*old.links[1:], new)), new: self._article()},
            {url: self._rng.choice(self._copies)},
            {url: Reply(status=self._rng.choice([404, 410]))},
            {url: redirect(new, 301), new: old},
        ]
        return self._rng.choice(edits)

    def _broken(self, before):
        urls = [url for url in self._articles(before) if self._rng.random() < 0.6]
        return before | {url: self._rng.choice([NOTICE, MISSING]) for url in urls}

    def show(self, day):
        """`first`, `edited`, `bad` or `mended`."""
        for site in self.sites:
            site.routes = {}
            for url, answer in self._days[day].items():
                if url.startswith(site.url()):
                    site.routes |= _routes(url.removeprefix(site.origin), answer)

    def every_url(self):
        return sorted({url for day in self._days.values() for url in day})

    def _last_page(self, _):
        self.gate.wait()
        return page("herring at last", title="last")

    def requests(self):
        return sum(len(site.requests) for site in self.sites)

    def forget_requests(self):
        for site in self.sites:
            site.requests.clear()

    def check_manners(self):
        for site in self.sites:
            starts = sorted(request.start for request in site.requests)
            windows = (bisect_right(starts, at + 2) - n for n, at in enumerate(starts))
            # A busy server notes requests late, but no more of them than can be in flight.
            busiest = max(windows, default=0)
            assert busiest <= 2 * RATE + CONNECTIONS, f"{busiest} requests in 2 s"
            ends = sorted(request.end for request in site.requests)
            most = max((n + 1 - bisect_right(ends, at) for n, at in enumerate(starts)), default=0)
            assert most <= CONNECTIONS, f"{most} requests at once"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.gate.set()
        for site in (*self.sites, self._gated):
            site.close()


def _routes(path, answer):
    if isinstance(answer, Reply):
        return {path: answer}
    html = answer.html()
    if answer.needs_script:
        return {path: SHELL, f"/data{path}": data(html, delay=answer.delay)}
    tag = f'"{crc32(html.encode())}"'

    def reply(request):
        if request.headers.get("If-None-Match") == tag:
            return Reply(status=304, delay=answer.delay)
        # Half of the pages are known to be unchanged by their bodies alone.
        return Reply(html, headers={"ETag": tag} if answer.title < "n" else {}, delay=answer.delay)

    return {path: reply}
