"""Makes a job's link report from its ledger and the links of its pages."""

from collections.abc import Iterator
from itertools import chain, filterfalse, repeat

from trawline.check.found import as_linked, listed_links
from trawline.check.fragments import has_place, place_named
from trawline.check.kinds import file_ending, names_download
from trawline.crawl.links import MAX_REDIRECTS
from trawline.crawl.reasons import Reason
from trawline.page.references import Kind
from trawline.runtime.batches import batched
from trawline.storage.ports.index import RowFilter, all_rows
from trawline.storage.stores import Stores
from trawline.v1.crawl_pb2 import FAILED, SKIPPED, UrlRecord
from trawline.v1.links_pb2 import (
    FILE,
    IMAGE,
    PAGE,
    SCRIPT,
    SITEMAP_ENTRY,
    STYLE_SHEET,
    FoundLinks,
    LinkProblem,
)
from trawline.v1.pipeline_pb2 import JobRecord, Seeds
from trawline_api.jobs.history import latest_rows
from trawline_api.links.pages import Page, StoredLinks, checked_pages
from trawline_api.links.report import Report
from trawline_api.links.states import BROKEN, UNCHECKED, UNVERIFIED, Finding
from trawline_api.links.targets import End, Targets

_PAGES_AT_ONCE = 50
_SEEDS_AT_ONCE = 1000
_VERDICTS_KEPT = 50_000
# A link's verdict is one of these, or the id of its problem in the report.
_IGNORED, _SOUND = -1, 0
_MALFORMED = End("", Finding(BROKEN, Reason.MALFORMED))
_NEVER_WEB_PAGES = (IMAGE, SCRIPT, STYLE_SHEET)


def build_report(stores: Stores, record: JobRecord) -> Report:
    stores.index.ledger.refresh()
    builder = _Builder(stores, record)
    if record.job.HasField("check"):
        builder.add_checked_pages()
    else:
        builder.add_stored_pages()
    builder.add_other_failures()
    builder.report.finish()
    return builder.report


class _Builder:
    def __init__(self, stores: Stores, record: JobRecord) -> None:
        self._stores = stores
        self._record = record
        self._targets = Targets(stores, record)
        self._scope = self._targets.scope
        self._reads_fragments = not record.job.check.skip_fragments
        self._seeds = set((stores.catalog.seeds.get(record.job.id) or Seeds()).urls)
        self._verdicts: dict[tuple[str, str, Kind], int] = {}
        self.report = Report()

    def add_checked_pages(self) -> None:
        totals = self.report.totals
        for pages in batched(checked_pages(self._stores, self._record.job.id), _PAGES_AT_ONCE):
            totals.pages += len(pages)
            totals.links += sum(len(links.urls) for _, links in pages)
            totals.ignored += self._add_pages(pages)
        for urls in batched(self._seeds, _SEEDS_AT_ONCE):
            self._add_pages([("", listed_links(urls, PAGE))])

    def add_stored_pages(self) -> None:
        """A crawl has asked only about pages, so only the links to its failures are looked for."""
        if not (failing := set(self._failing_urls())):
            return
        self._stores.index.documents.refresh()
        stored = StoredLinks(self._stores, self._record.collection_id, failing)
        # A page that has failed is gone, though the collection may still have a copy.
        for pages in batched((page for page in stored if page[0] not in failing), _PAGES_AT_ONCE):
            self._add_pages(pages, failing)

    def _failing_urls(self) -> Iterator[str]:
        reasons = (Reason.REDIRECT, Reason.ROBOTS)
        for where in (RowFilter(FAILED), *(RowFilter(SKIPPED, reason) for reason in reasons)):
            for rows in self._rows(where):
                ends = self._targets.load(row.url for row in rows)
                findings = ((row.url, ends[row.url].finding) for row in rows)
                yield from (url for url, found in findings if found and found.state != UNCHECKED)

    def _rows(self, where: RowFilter) -> Iterator[list[UrlRecord]]:
        for record in self._targets.jobs:
            for rows in all_rows(self._stores.index.ledger, record.job.id, where):
                yield [row.record for row in rows]

    def add_other_failures(self) -> None:
        """Those that no page is known to link to, such as a sitemap or a seed."""
        for row in chain.from_iterable(self._rows(RowFilter(FAILED))):
            if not self.report.has_link_ending_at(row.url):
                first = self._before_redirects(row)
                # A refresh also asks about stored pages that nothing links to any more.
                if first.parent or first.url in self._seeds:
                    self._add_pages([(first.parent, listed_links([first.url], PAGE))])

    def _before_redirects(self, row: UrlRecord) -> UrlRecord:
        for _ in range(MAX_REDIRECTS):
            parent = latest_rows(self._stores, self._targets.jobs, [row.parent]).get(row.parent)
            if not parent or parent.record.redirect != row.url:
                break
            row = parent.record
        return row

    def _add_pages(self, pages: list[Page], only: set[str] | None = None) -> int:
        """Returns how many of their links the options leave out."""
        urls = set(chain.from_iterable(links.urls[:] for _, links in pages)) - {""}
        ends = self._targets.load(urls if only is None else urls & only)
        if len(self._verdicts) > _VERDICTS_KEPT:
            self._verdicts.clear()
        ignored = 0
        for page, links in pages:
            verdicts = self._verdicts_on(links, ends, only)
            ignored += verdicts.count(_IGNORED)
            if page and max(verdicts, default=_SOUND) > _SOUND:
                texts = zip(verdicts, links.texts, strict=True)
                self.report.add_places((id_, page, text) for id_, text in texts if id_ > _SOUND)
        return ignored

    def _verdicts_on(
        self, links: FoundLinks, ends: dict[str, End], only: set[str] | None
    ) -> list[int]:
        """Pages share most of their links, so each is judged once."""
        known = self._verdicts
        keys = list(zip(links.urls[:], links.written[:], links.kinds[:], strict=True))
        for key in filterfalse(known.__contains__, keys):
            if only is None or key[0] in only:
                known[key] = self._verdict(*key, ends[key[0]] if key[0] else _MALFORMED)
        return list(map(known.get, keys, repeat(_SOUND)))

    def _verdict(self, url: str, written: str, kind: Kind, end: End) -> int:
        if finding := end.finding or self._judge(url, written, kind, end):
            return self._id_for(url, written, kind, end, finding) or _IGNORED
        return _IGNORED if end.is_left_out else _SOUND

    def _judge(self, url: str, written: str, kind: Kind, end: End) -> Finding | None:
        """For a link whose target answered."""
        if end.answer.is_web_page and (finding := self._judge_web_page(url, kind)):
            return finding
        return self._judge_fragment(written, end) if kind == PAGE else None

    def _judge_web_page(self, url: str, kind: Kind) -> Finding | None:
        """Many sites answer for a missing file with a page, and status 200."""
        # An `<object>` or a prefetch may name a page, so for those the name decides.
        if kind in _NEVER_WEB_PAGES or (kind == FILE and file_ending(url)):
            return Finding(BROKEN, Reason.WRONG_TYPE)
        if kind == PAGE and names_download(url) and not self._scope.is_external(url):
            return Finding(UNVERIFIED, Reason.WRONG_TYPE, "it may be a page about the file")
        return None

    def _judge_fragment(self, written: str, end: End) -> Finding | None:
        answer = end.answer
        if "#" not in written or not (self._reads_fragments and answer.HasField("anchors")):
            return None
        name = place_named(written.partition("#")[2], answer.is_pdf, answer.has_scripts)
        if not name or has_place(answer.anchors, name):
            return None
        if answer.has_scripts and self._scope.is_external(end.url):
            return Finding(UNVERIFIED, Reason.MISSING_FRAGMENT, "its scripts may add it")
        return Finding(BROKEN, Reason.MISSING_FRAGMENT)

    def _id_for(self, url: str, written: str, kind: Kind, end: End, finding: Finding) -> int | None:
        """None for a link that is not to be reported."""
        linked = as_linked(url, written)
        if kind == SITEMAP_ENTRY and not end.status and not self._scope.is_crawled(url):
            return None
        if id_ := self.report.id_of(linked):
            return id_
        if self._scope.matches_ignored(linked):
            return None
        problem = LinkProblem(url=linked, state=finding.state, problem=finding.problem, kind=kind)
        problem.detail, problem.status = finding.in_words(), end.status
        problem.redirect = end.url if end.url not in (url, url.partition("#")[0]) else ""
        problem.is_external = bool(url) and self._scope.is_external(url)
        return self.report.add(problem)
