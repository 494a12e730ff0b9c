"""Asks for the secrets that a crawl refers to as `${NAME}`.

The dashboard's own environment is never read, since a crawl could name any variable in it.
"""

import re

from trawline.v1.api_pb2 import GetSavedCrawlResponse
from trawline_ui.forms import Form

# A label is read as Markdown.
_NOT_PLAIN = re.compile(r"\W")


def labels(saved: GetSavedCrawlResponse) -> dict[str, str]:
    return {f"${name}": f"The secret `{_NOT_PLAIN.sub('_', name)}`" for name in saved.variables}


def inputs(form: Form, saved: GetSavedCrawlResponse) -> None:
    for name in labels(saved):
        form.secret_box(name)


def read(form: Form, saved: GetSavedCrawlResponse) -> dict[str, str]:
    return {name: value for name in saved.variables if (value := form.value(f"${name}"))}
