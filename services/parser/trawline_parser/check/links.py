"""Which of a page's links a check claims: a crawl's, and those that it only asks about."""

from collections.abc import Iterator

from trawline.check.kinds import file_ending
from trawline.check.scope import CheckScope
from trawline.crawl.links import MAX_REDIRECTS, redirected
from trawline.crawl.reasons import Reason
from trawline.crawl.scope import claim_for
from trawline.crawl.urls import MAX_URL_LENGTH
from trawline.page.action_urls import action_in_url
from trawline.storage.ports.state import LAST_RESORT, Claim
from trawline.v1.pipeline_pb2 import Fetched, JobRecord, Link, Seeds
from trawline_parser.endless.memory import Memory
from trawline_parser.endless.offers import Offer
from trawline_parser.links import JobLinks
from trawline_parser.outlinks import Outlinks
from trawline_parser.traps import trap_in


class CheckLinks:
    """Has the methods of `JobLinks`."""

    def __init__(self, record: JobRecord, seeds: Seeds) -> None:
        self._crawl = JobLinks(record, seeds)
        self._scope = CheckScope(record.job, seeds.urls)
        self._depth = record.job.options.depth
        self._signed_in = record.has_credentials

    def offer_of(self, page: Link, outlinks: Outlinks, memory: Memory) -> Offer | None:
        return self._crawl.offer_of(page, outlinks, memory)

    def claims_besides_links(self, fetched: Fetched, outlinks: Outlinks) -> Iterator[Claim]:
        if outlinks.redirect:
            yield from map(_claim, filter(None, [self.redirect(fetched, outlinks.redirect)]))
            return
        for claim in self._crawl.claims_besides_links(fetched, outlinks):
            link = Link.FromString(claim.entry)
            is_refused = link.skip_reason == Reason.NOT_INCLUDED  # A page may yet link to it.
            if not (is_refused or self._scope.is_left_out(link.url, link.landing)):
                yield claim

    def in_scope(self, url: str, page: Link) -> bool:
        return len(url) <= MAX_URL_LENGTH and not self._scope.is_left_out(url, page.landing)

    def claim_link(
        self, page: Link, outlinks: Outlinks, url: str, offer: Offer | None, memory: Memory
    ) -> tuple[Claim, bool]:
        depth = min(page.depth, self._depth) if self._depth > 0 else page.depth
        link = Link(url=url, depth=depth + 1, parent=page.url, seed=page.seed, landing=page.landing)
        link.role, is_asset = self._scope.role_of(link), url in outlinks.assets
        if link.role == Link.CRAWLED and not is_asset:
            return self._crawl.claim_link(page, outlinks, url, offer, memory)
        # A site may answer for a missing file with a page, whose links would then all be wrong.
        if link.role == Link.CRAWLED and file_ending(url) not in ("", "pdf"):
            link.role = Link.UNFOLLOWED
        self._judge(link, None if is_asset else self._action(link, outlinks))
        # A redirect may yet show that it is within the depth limit.
        waits = self._depth > 0 and link.role != Link.EXTERNAL and not file_ending(url)
        return _claim(link, waits), not link.skip_reason

    def redirect(self, fetched: Fetched, href: str) -> Link | None:
        """None if it has gone on too long, or leads to what the options leave out."""
        page, link = fetched.link, redirected(fetched.link, href)
        if len(page.chain) >= MAX_REDIRECTS or not self.in_scope(link.url, link):
            return None
        if page.is_seed or page.kind != Link.PAGE:
            return self._crawl.redirect(fetched, href)
        link.role = self._scope.role_of(link)
        if link.role == Link.CRAWLED and page.role == Link.UNFOLLOWED and file_ending(link.url):
            link.role = Link.UNFOLLOWED
        if link.role != Link.CRAWLED:
            return self._judge(link)
        if crawled := self._crawl.redirect(fetched, href):
            crawled.role = Link.CRAWLED
        return crawled

    def _action(self, link: Link, outlinks: Outlinks) -> str:
        doubtful = self._has_session(link) and outlinks.doubtful_actions.get(link.url)
        return outlinks.actions.get(link.url) or doubtful or ""

    def _has_session(self, link: Link) -> bool:
        return self._signed_in and link.role != Link.EXTERNAL

    def _judge(self, link: Link, action: str | None = None) -> Link:
        """`action` is what the link's page says of it. With no page, its URL decides."""
        if link.role == Link.EXTERNAL:
            link.url = link.url.partition("#")[0]  # No script of another site is run.
        is_static = file_ending(link.url) and (link.role == Link.UNFOLLOWED or "?" not in link.url)
        if action is None and not is_static:
            action = action_in_url(link.url, self._has_session(link))
        if action:
            link.skip_reason, link.skip_detail = Reason.ACTION, action
        elif link.role != Link.EXTERNAL and (rule := trap_in(link.url)):
            link.skip_reason, link.skip_detail = Reason.TRAP, rule
        return link


def _claim(link: Link, hold: bool = False) -> Claim:
    """A link that is skipped gives way to any other link to its URL."""
    if link.skip_reason:
        return claim_for(link, hold=True)._replace(depth=LAST_RESORT)
    return claim_for(link, hold)
