import re
from pathlib import Path

import pytest

from trawline.errors import InvalidInput
from trawline.v1.api_pb2 import SubmitUrlRequest
from trawline.v1.crawl_pb2 import CrawlOptions, Field, Rule
from trawline_cli.crawl_file import read_crawl_file

FILE = """\
seeds = ["example.com", "https://example.com/café"]
collection = "shop"
depth = "all"
rate = "max"
scope = "path"
exclude = "*.pdf"
sitemaps = true

[credentials]
headers.Authorization = "Bearer ${TOKEN}"
cookies.literal = "$${TOKEN}"

[webhook]
url = "https://example.com/done"
secret = "${TOKEN}"

[[rules]]
match = "/products/*"
fields.title = "h1"
fields.tags = { xpath = "//a", many = true }
fields.reviews = { css = ".review", fields = { by = ".name" } }
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret")
    monkeypatch.delenv("UNSET", raising=False)

    def read(text, encoding="utf-8"):
        (tmp_path / "crawl.toml").write_bytes(text.encode(encoding))
        return read_crawl_file(tmp_path / "crawl.toml")

    return read


@pytest.mark.parametrize("text", [FILE, "\ufeff" + FILE.replace("\n", "\r\n")])
def test_a_whole_file(read, text):
    fields = [
        Field(name="title", css="h1"),
        Field(name="tags", xpath="//a", many=True),
        Field(name="reviews", css=".review", fields=[Field(name="by", css=".name")]),
    ]
    assert read(text) == SubmitUrlRequest(
        urls=["https://example.com/", "https://example.com/caf%C3%A9"],
        collection="shop",
        options=CrawlOptions(depth=-1, rate=-1, scope="PATH", exclude=["*.pdf"], sitemaps=True),
        credentials={
            "headers": {"Authorization": "Bearer s3cret"},
            "cookies": {"literal": "${TOKEN}"},
        },
        webhook={"url": "https://example.com/done", "secret": "s3cret"},
        rules=[Rule(match="/products/*", fields=fields)],
        references={
            "credentials": {"headers": {"Authorization": "Bearer ${TOKEN}"}},
            "webhook_secret": "${TOKEN}",
        },
    )


def test_content_and_remove_for_every_page_come_before_the_rules(read):
    text = (
        'content = "main"\nremove = [".ad", "nav"]\n[[rules]]\nmatch = "/b/*"\ncontent = "article"'
    )
    assert list(read(text).rules) == [
        Rule(content="main", remove=[".ad", "nav"]),
        Rule(match="/b/*", content="article"),
    ]


def test_rules_alone(read):
    rule = Rule(fields=[Field(name="a", css="p")])
    assert read('[[rules]]\nfields.a = "p"') == SubmitUrlRequest(rules=[rule])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dept = 2", "unknown key 'dept'; did you mean depth?"),
        ("max-pages = 2", "did you mean max_pages?"),
        ("depth = 0", 'depth must be more than 0, or "all"'),
        ("rate = 0.0", 'rate must be more than 0, or "max"'),
        ("max_pages = -1", "max_pages must be more than 0"),
        ("depth = 1.5", "depth must be a whole number"),
        ("depth = 99999999999", "depth must be a whole number"),
        ("scope = 1", "scope must be one of host"),
        ("sitemaps = 0", "sitemaps must be true or false"),
        ("collection = 2027-01-01", "collection must be text"),
        ("seeds = [1]", "seeds[1] must be a URL"),
        ('seeds = ["a.test", "ftp://a.test"]', "seeds[2]: 'ftp://a.test' is not an http"),
        ('content = "p["', ": content is not valid CSS: 'p['"),
        ("remove = [1]", "remove must be a list of text"),
        ('[[rules]]\nremove = ["p["]', "rules[1].remove is not valid CSS: 'p['"),
        ("depth = ", "not valid TOML: Invalid value (at end of document)"),
        ("https://a.test/", "for a list of URLs, use --from"),
        ("seeds = [“a.test”]", "write straight quotes"),
        ("depth =\xa02", "no-break space"),
        ('[[rules]]\nfields.a = {css = "p", regex = "SKU (\\w+)"}', "in 'single quotes'"),
        ("seeds:\n  - a.test", "write key = value"),
        ('[webhook]\nsecret = "${UNSET}"', "webhook.secret needs the environment variable UNSET"),
        ("[webhook]\ndepth = 2", "put depth above the first [table]"),
        ('credentials = "a:b"', "credentials must be a table"),
        ('[credentials]\nheaders = "a: b"', "credentials.headers must be a table"),
        ("[credentials]\ncookies.id = 1", "credentials.cookies.id must be text"),
        ('[[rules]]\nfield.a = "p"', "'rules[1].field'; did you mean fields?"),
        ('[[rules]]\nfields = ["p"]', "rules[1].fields must name its fields"),
        ('[[rules]]\nfields.a = "p["', "rules[1].fields.a: 'p[' is not valid CSS"),
        ('[[rules]]\nfields.a = {xpth = "p"}', "'rules[1].fields.a.xpth'; did you mean xpath?"),
        ('[[rules]]\nfields.a = {css = "p", many = 1}', "rules[1].fields.a.many must be true or"),
        ("[[rules]]\n" + "fields.a." * 300 + 'css = "p"', "4 levels"),
    ],
)
def test_mistakes_are_named_with_file_and_key(read, text, message):
    with pytest.raises(InvalidInput, match=rf"crawl\.toml.*{re.escape(message)}"):
        read(text)


def test_unreadable_files(read, tmp_path):
    with pytest.raises(InvalidInput, match="save it as UTF-8"):
        read(FILE, "utf-16")
    with pytest.raises(InvalidInput, match=r"cannot read .*absent: No such file"):
        read_crawl_file(tmp_path / "absent")


def test_the_documented_example(read, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "a")
    monkeypatch.setenv("HOOK_SECRET", "b")
    page = (Path(__file__).parents[2] / "docs/extraction.md").read_text("utf-8")
    request = read(re.search(r"```toml\n(.*?)```", page, re.S)[1])
    assert [field.name for field in request.rules[0].fields] == [
        "name",
        "price",
        "images",
        "reviews",
    ]


def test_a_replay_needs_none_of_the_secrets(tmp_path, monkeypatch):
    monkeypatch.delenv("TOKEN", raising=False)
    path = tmp_path / "crawl.toml"
    path.write_text(FILE + '[login]\nfields.password = "${TOKEN}"\n', "utf-8")
    request = read_crawl_file(path, secrets=False)
    assert (request.collection, len(request.rules), request.HasField("credentials")) == (
        "shop",
        1,
        False,
    )
    path.write_text('[webhook]\nsecret = "${TOKEN}"\nremove = [".ad"]\n')
    with pytest.raises(InvalidInput, match=r"webhook\.remove is misplaced"):
        read_crawl_file(path, secrets=False)
