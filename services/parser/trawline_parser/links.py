"""Which of a page's outlinks its job claims, and how."""

from collections.abc import Iterator
from functools import lru_cache

from trawline.crawl.links import MAX_REDIRECTS, redirected
from trawline.crawl.reasons import Reason
from trawline.crawl.rounds import DOUBTED, PROMISING, depth_of_round, has_rounds
from trawline.crawl.scope import Scope, claim_for
from trawline.crawl.urls import MAX_URL_LENGTH, fingerprint, origin_of
from trawline.page.action_urls import action_in_url
from trawline.storage.ports.state import LAST_RESORT, Claim
from trawline.v1.pipeline_pb2 import Fetched, JobRecord, Link, Seeds
from trawline_parser import traps
from trawline_parser.endless.addresses import is_open_ended, leads_deeper
from trawline_parser.endless.memory import Memory
from trawline_parser.endless.offers import Offer
from trawline_parser.outlinks import Outlinks

MAX_SITEMAP_NESTING = 5
_NOTHING_NEW = "the pages like it had stopped giving new content or new items"


class JobLinks:
    def __init__(self, record: JobRecord, seeds: Seeds) -> None:
        job = record.job
        self._options = job.options
        self._scope = Scope(job.options, seeds.urls)
        # Pages repeat their links to other sites.
        self._contains = lru_cache(maxsize=1024)(self._scope.contains)
        self._signed_in = record.has_credentials
        self._by_level = job.options.depth > 0
        self._has_rounds = has_rounds(job.options)
        self._is_adaptive = bool(record.overdue_time)

    def offer_of(self, page: Link, outlinks: Outlinks, memory: Memory) -> Offer | None:
        """None for a page that is not compared with others."""
        if not (self._has_rounds and outlinks.checksums) or page.kind == Link.RECHECK:
            return None
        return Offer(page, outlinks, outlinks.checksums, memory)

    def claims_besides_links(self, fetched: Fetched, outlinks: Outlinks) -> Iterator[Claim]:
        page = fetched.link
        if outlinks.redirect and (target := self.redirect(fetched, outlinks.redirect)):
            yield _claim(target)
        if page.is_seed or outlinks.listed_pages or outlinks.listed_sitemaps:
            yield from map(_claim, self._from_sitemaps(fetched, outlinks))

    def claim_link(
        self, page: Link, outlinks: Outlinks, url: str, offer: Offer | None, memory: Memory
    ) -> tuple[Claim, bool]:
        """Also whether the claim is final, so that no other page's link could improve on it."""
        link = self._onward(page, url, page.depth + 1)
        doubtful = self._signed_in and outlinks.doubtful_actions.get(url)
        self._judge(link, outlinks.actions.get(url) or doubtful or "")
        if offer and not link.skip_reason and not offer.is_worth_following(url):
            link.skip_reason, link.skip_detail = Reason.TRAP, _NOTHING_NEW
            link.is_promising = offer.has_new_items
            link.is_trial = link.is_promising or not offer.is_dead_end
        if link.skip_reason:
            hold = self._by_level and link.skip_reason == Reason.DEPTH_LIMIT
            return _claim(link, hold), link.skip_reason not in _BY_ITS_PAGE
        # A depth limit counts the shortest route, so the next level waits for this one.
        if self._by_level:
            return _claim(link, hold=True), True
        is_open = self._has_rounds and is_open_ended(url)
        if is_open or (offer and leads_deeper(page.url, url)):
            depth = depth_of_round(memory.round_of(url) + 1)
            return _claim(link, hold=True)._replace(depth=depth), is_open
        # A sitemap's dates must be known before any page that it lists is passed over.
        return _claim(link, hold=self._is_adaptive and page.depth == 1), True

    def in_scope(self, url: str, page: Link) -> bool:
        is_short = len(url) <= MAX_URL_LENGTH
        return (self._contains if is_short else self._scope.contains)(url, page.landing)

    def redirect(self, fetched: Fetched, href: str) -> Link | None:
        """None if it has gone on too long or leaves the scope, which only a seed's may."""
        page = fetched.link
        if len(page.chain) >= MAX_REDIRECTS:
            return None
        link = redirected(page, href)
        link.unconditional, url = fetched.not_modified, link.url
        if len(url) > MAX_URL_LENGTH or not (page.is_seed or page.kind in _SITEMAPS):
            if not self.in_scope(url, page) and url not in link.chain:
                return None
            self._judge(link)
        link.is_trial &= not link.skip_reason
        return link

    def _from_sitemaps(self, fetched: Fetched, outlinks: Outlinks) -> Iterator[Link]:
        page = fetched.link
        named = list(outlinks.listed_sitemaps) if page.nesting < MAX_SITEMAP_NESTING else []
        wanted = self._options.sitemaps or not self._by_level
        if (
            page.is_seed
            and wanted
            and fetched.status
            and not (outlinks.redirect or outlinks.listed_pages)
        ):
            named += fetched.sitemaps
            if not named:
                guess = self._onward(page, f"{origin_of(page.url)}/sitemap.xml", page.depth)
                guess.kind = Link.GUESSED_SITEMAP
                yield guess
        for url in named:
            if len(url) <= MAX_URL_LENGTH:
                link = self._onward(page, url, page.depth)
                link.kind, link.nesting = Link.SITEMAP, page.nesting + 1
                yield link
        for url in outlinks.listed_pages:
            if self.in_scope(url, page):
                link = self._onward(page, url, page.depth)
                link.sitemap_time = outlinks.listed_times.get(url, 0)
                yield self._judge(link)

    def _onward(self, page: Link, url: str, depth: int) -> Link:
        return Link(url=url, depth=depth, parent=page.url, seed=page.seed, landing=page.landing)

    def _judge(self, link: Link, action: str | None = None) -> Link:
        """`action` is what the link's page says of it. With no page, its URL decides."""
        if action is None:
            action = action_in_url(link.url, self._signed_in)
        if objection := self._scope.objection(link.url, link.depth):
            link.skip_reason, link.skip_detail = objection
            if link.skip_reason == Reason.URL_TOO_LONG:
                link.url = f"{link.url[:200]}…{fingerprint(link.url)}"
        elif action and not self._scope.names(link.url):
            link.skip_reason, link.skip_detail = Reason.ACTION, action
        elif not self._options.follow_traps and (rule := traps.trap_in(link.url)):
            link.skip_reason, link.skip_detail = Reason.TRAP, rule
        return link


_SITEMAPS = (Link.SITEMAP, Link.GUESSED_SITEMAP)
_BY_ITS_PAGE = (Reason.TRAP, Reason.ACTION)


def _claim(link: Link, hold: bool = False) -> Claim:
    """A link that is skipped for its route or its label gives way to any other link to its URL."""
    if link.skip_reason in _BY_ITS_PAGE:
        doubted = PROMISING if link.is_promising else DOUBTED
        return claim_for(link, hold=True)._replace(depth=doubted if link.is_trial else LAST_RESORT)
    return claim_for(link, hold)
