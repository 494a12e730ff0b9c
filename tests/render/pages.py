"""Small pages that need their scripts, and a way to fetch one in this process."""

import json

from tests.site import Reply
from trawline.settings import Settings
from trawline.storage.compression import decompress
from trawline.v1.crawl_pb2 import CrawlOptions
from trawline.v1.pipeline_pb2 import JobRecord, Secrets
from trawline_api.validation import checked_options
from trawline_fetcher.preview import fetch_one

HELPERS = """const root = document.getElementById("root");
const show = (html) => { root.innerHTML = html };
const add = (html) => root.insertAdjacentHTML("beforeend", html);
const get = (url, options) => fetch(url, options).then((response) => response.json());"""


def app(script, body=""):
    return f'<!doctype html><body>{body}<div id="root"></div><script>{HELPERS}{script}</script>'


def data(value, **options):
    return Reply(json.dumps(value), type="application/json", **options)


def javascript(source, **options):
    return Reply(source, type="text/javascript", **options)


def fetch_here(url, render="AUTO", **settings):
    """The result and its body, from a browser of its own that may reach only 127.0.0.1."""
    settings = Settings(**{"allow_networks": "127.0.0.1", "render_unsandboxed": True} | settings)
    record = JobRecord()
    record.job.options.CopyFrom(checked_options(CrawlOptions(rate=-1, render=render), settings))
    fetched = fetch_one(settings, record, Secrets(), url)
    return fetched, decompress(fetched.body).decode() if fetched.body else ""
