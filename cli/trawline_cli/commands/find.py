"""`search`, `words` and `explain`."""

import re
from argparse import Namespace

from trawline.client import Client
from trawline.errors import InvalidInput
from trawline.settings import Settings
from trawline.v1.api_pb2 import Hit, SearchRequest, SearchResponse
from trawline.wording import plural
from trawline_cli.link_report import referrer_lines
from trawline_cli.output import marked, note, print_json, print_table, safe, say, styled
from trawline_cli.session import Session

# A program that asks for JSON would rather wait than get a lower bound.
_JSON_BUDGET_SECONDS = 60
_HITS_PER_CALL = 10_000


def search(arguments: Namespace, settings: Settings) -> None:
    offset = (arguments.page - 1) * arguments.limit
    if offset > 10_000_000:
        raise InvalidInput("--page is too large")
    request = SearchRequest(
        query=" ".join(arguments.query),
        all_words=arguments.all,
        phrase=arguments.phrase,
        regex=arguments.regex,
        match_case=arguments.case,
        whole_word=arguments.whole_word,
        exact=arguments.exact,
        prefix=arguments.prefix,
        semantic=arguments.semantic,
        collection=arguments.collection,
        host=arguments.host,
        language=arguments.language,
        media_type=arguments.media_type,
        facets=arguments.facets,
        offset=offset,
        cursor=arguments.cursor,
        budget_seconds=arguments.budget or (_JSON_BUDGET_SECONDS if arguments.json else 2),
    )
    client = Session(settings).client
    response = _gather(client, request, arguments.limit)
    if arguments.json:
        print_json(response)
    elif not response.total and response.complete and not client.collections():
        note("Nothing has been crawled yet. Start with `trawline crawl URL`.")
    else:
        print_hits(response, arguments.page)


def _gather(client: Client, request: SearchRequest, limit: int) -> SearchResponse:
    request.limit = min(limit, _HITS_PER_CALL)
    response = client.calls.Search(request)
    while response.complete and response.cursor and len(response.hits) < limit:
        request.limit = min(limit - len(response.hits), _HITS_PER_CALL)
        request.cursor, request.offset, request.facets = response.cursor, 0, False
        more = client.calls.Search(request)
        response.hits.extend(more.hits)
        response.total, response.complete, response.cursor = more.total, more.complete, more.cursor
    return response


def print_hits(response: SearchResponse, page: int) -> None:
    if response.corrected_query:
        say(f"Showing results for: {response.corrected_query} (--exact searches as typed)\n")
    is_mixed = len({hit.collection for hit in response.hits}) > 1
    for hit in response.hits:
        _print_hit(hit, with_collection=is_mixed)
    for facet in response.facets:
        say(f"{facet.name}: " + ", ".join(f"{v.value} ({v.count:,})" for v in facet.values))
    pages = plural(response.total, "page")
    if not response.complete:
        say(f"At least {pages}: the scan stopped before checking every page.")
        say(f"Add --cursor {response.cursor} to carry on, or --budget 60 to allow longer.")
    else:
        say(f"{pages} found." + (f" Add --page {page + 1} for more." if response.cursor else ""))


def _print_hit(hit: Hit, with_collection: bool) -> None:
    collection = f"  (in {safe(hit.collection)})" if with_collection else ""
    print(marked(hit.title or "(no title)", hit.title_ranges, "1") + collection)
    print(styled(hit.section.url or hit.url, "32"))
    if headings := [heading for heading in hit.section.headings if heading != hit.title]:
        say(f"  {' > '.join(headings)}")
    for snippet in hit.snippets[:2]:
        print(f"  {marked(snippet.text, snippet.ranges)}")
    if hit.similar_urls:
        say(f"  And {plural(len(hit.similar_urls), 'similar page')}; --exact lists each.")
    say()


def words(arguments: Namespace, settings: Settings) -> None:
    target = {"job_id" if re.fullmatch(r"\w+", arguments.target) else "url": arguments.target}
    response = Session(settings).client.words(
        **target, collection=arguments.collection, sort=arguments.sort, limit=arguments.limit
    )
    if arguments.json:
        print_json(response)
        return
    print_table(("count", "word"), [(word.count, word.word[:80]) for word in response.words])
    pages = plural(response.pages, "page")
    note(f"{plural(response.total, 'word')}, {response.distinct:,} distinct, in {pages}")


def explain(arguments: Namespace, settings: Settings) -> None:
    where = arguments.job, arguments.collection
    response = Session(settings).client.explain(arguments.url, *where, brief=arguments.brief)
    if arguments.json:
        print_json(response)
        return
    record = response.record
    say(f"{response.url}\n{response.summary}")
    facts = {
        "Decided by": response.rule,
        "To change it": response.remedy,
        "Job": f"{response.job_id} ({response.collection or 'link check'})",
        "Depth": record.depth,
        "Attempts": record.attempts,
        "HTTP status": record.status,
        "Linked from": f"\n{'':16}".join(referrer_lines(response)) or record.parent,
        "Route": f"\n{'':16}-> ".join(response.route) if len(response.route) > 1 else "",
    }
    for name, value in facts.items():
        if value:
            say(f"  {name + ':':<14}{value}")
