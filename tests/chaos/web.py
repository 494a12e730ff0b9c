"""A generated web of several hosts, which can keep a crawl unfinished and audits its manners."""

import threading
from bisect import bisect_right
from string import ascii_lowercase

from tests.site import Reply, Site, page, redirect

HOSTS = 4
RATE = 15
CONNECTIONS = 2
LAST_PAGE = "/last"


class Web:
    """One page, on a host of its own and at the deepest level, is held until `gate` is set."""

    def __init__(self, rng, size, depth):
        self.depth = depth
        self.gate = threading.Event()
        self.sites = [Site() for _ in range(HOSTS)]
        self._gated = Site({LAST_PAGE: self._last_page})
        self._urls = [rng.choice(self.sites).url(f"/n{node}") for node in range(size)]
        self._words = ["".join(rng.choices(ascii_lowercase, k=6)) for _ in range(500)]
        self._copies = [self._page(rng, []) for _ in range(5)]
        by_origin = {site.origin: site for site in self.sites}
        for node, url in enumerate(self._urls):
            origin, _, name = url.rpartition("/")
            by_origin[origin].routes[f"/{name}"] = self._reply(rng, node)
        self.seeds = [self._urls[0], self._way_to_gate(rng)]

    def _page(self, rng, links):
        text = " ".join(rng.choices(self._words, k=300))
        return page(f"herring {text}", *links, title=rng.choice(self._words))

    def _reply(self, rng, node):
        kind = rng.random() if node > 4 else 1
        if kind < 0.08 and node < len(self._urls) - 1:
            return redirect(rng.choice(self._urls[node + 1 :]), rng.choice([301, 302]))
        if kind < 0.13:
            return Reply("missing", 404)
        if kind < 0.19:
            return rng.choice(self._copies)
        links = self._urls[3 * node + 1 : 3 * node + 4] + rng.sample(self._urls, 2)
        # Some are slow enough for the connection limit to matter.
        return Reply(self._page(rng, links), delay=rng.choice([0] * 9 + [0.25]))

    def _way_to_gate(self, rng):
        url = self._gated.url(LAST_PAGE)
        for step in range(1, 3 if self.depth == "all" else self.depth):
            self.sites[0].routes[f"/way{step}"] = self._page(rng, [url])
            url = self.sites[0].url(f"/way{step}")
        return url

    def _last_page(self, _):
        self.gate.wait()
        return page("herring at last", title="last")

    def served(self):
        """How many different pages have been asked for."""
        return sum(len(site.hits()) for site in self.sites)

    def requests(self):
        return sum(len(site.requests) for site in self.sites)

    def start_over(self):
        self.gate.clear()
        for site in self.sites:
            site.requests.clear()

    def check_manners(self):
        for site in self.sites:
            starts = sorted(request.start for request in site.requests)
            busiest = max(bisect_right(starts, at + 2) - n for n, at in enumerate(starts))
            # A busy server notes requests late, but no more of them than can be in flight.
            assert busiest <= 2 * RATE + CONNECTIONS, f"{busiest} requests in 2 s"
            ends = sorted(request.end for request in site.requests)
            most = max(n + 1 - bisect_right(ends, at) for n, at in enumerate(starts))
            assert most <= CONNECTIONS, f"{most} requests at once"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.gate.set()
        for site in (*self.sites, self._gated):
            site.close()
