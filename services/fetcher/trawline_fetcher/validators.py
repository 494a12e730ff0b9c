"""Conditional requests: what to send for a stored page, and whether to believe a 304."""

from multidict import CIMultiDictProxy

from trawline.v1.pipeline_pb2 import Document
from trawline_fetcher.http.headers import http_date


def conditions_for(stored: Document) -> dict[str, str]:
    validators = {"If-None-Match": stored.etag, "If-Modified-Since": stored.last_modified}
    return {name: value for name, value in validators.items() if value and value.isprintable()}


def names_another_version(stored: Document, headers: CIMultiDictProxy[str]) -> bool:
    """A site that goes back to an older file answers 304, since it is "not modified since"."""
    etag, modified = headers.get("ETag"), headers.get("Last-Modified")
    if etag and stored.etag and etag.removeprefix("W/") != stored.etag.removeprefix("W/"):
        return True
    if not (modified and stored.last_modified) or modified == stored.last_modified:
        return False
    return (http_date(modified) or modified) != http_date(stored.last_modified)
