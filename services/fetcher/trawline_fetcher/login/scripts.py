"""Whether a page's scripts take part in sending its form.

It has to be known beforehand, since a form that is sent without them counts as a wrong password.
"""

import re

from trawline.crawl.urls import origin_of, request_url
from trawline_fetcher.http.answers import Response
from trawline_fetcher.http.session import Request
from trawline_fetcher.login.forms import Form
from trawline_fetcher.login.http_tab import MAX_PAGE_BYTES, send_step
from trawline_fetcher.politeness.downloader import Downloader

_HANDLES_FORMS = re.compile(rb"submit|password|\bforms?\b", re.I)
_MAX_FILES = 5


async def may_need_scripts(downloader: Downloader, form: Form) -> bool:
    page = form.page
    scripts = page.document.select("script")
    if form.shows_need_of_scripts() or any(_HANDLES_FORMS.search(s.text.encode()) for s in scripts):
        return True
    urls = (page.resolve(source) for script in scripts if (source := script.attr("src")))
    own = [request_url(url) for url in urls if url and origin_of(url) == origin_of(page.url)]
    for url in own[:_MAX_FILES]:
        answer = await send_step(downloader, Request(url), _limit)
        if isinstance(answer, Response) and _HANDLES_FORMS.search(answer.body or b""):
            return True
    return len(own) > _MAX_FILES


def _limit(status: int, _: object) -> int | None:
    return MAX_PAGE_BYTES if status == 200 else None
