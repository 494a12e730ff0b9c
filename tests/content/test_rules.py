import subprocess
import sys

import pytest
import turbohtml

from trawline.errors import InvalidInput, OverLimit
from trawline.page.rules import Extractor, check_rules
from trawline.v1.crawl_pb2 import Field, Rule

URL = "https://shop.test/products/1"
PAGE = """<title>Shop</title><script type="application/ld+json">{"a": 1}</script>
<h1> Tea <b>pot</b>s<script>x()</script><!-- note --><br>and\ncups </h1>
<div class="quote"><p>One</p><p>Two</p><a href="/a" @click=x>A</a><a href="/b"> B </a></div>
<div class="quote"><p>Three</p></div><table><tr><td>Cell</table>
<svg><text>Label</text></svg><o:p>Odd\x01</o:p></html><footer>Late</footer>"""


def extract(*rules, html=PAGE):
    check_rules(rules)
    return Extractor(rules).extract(turbohtml.parse(html), URL)


def rule(match="", **field):
    return Rule(match=match, fields=[Field(**{"name": "x"} | field)])


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ({"css": "h1"}, "Tea pots and cups"),
        ({"css": ".quote"}, "One Two A B"),
        ({"css": "h1::text"}, " Tea "),
        ({"css": "a::attr(href)", "many": True}, ["/a", "/b"]),
        ({"css": "a", "many": True}, ["A", "B"]),
        ({"css": "h6"}, None),
        ({"css": "h6", "many": True}, []),
        ({"css": "script[type]"}, '{"a": 1}'),
        ({"css": "table > tbody > tr > td"}, "Cell"),
        ({"css": "svg text"}, "Label"),
        ({"css": "body > footer"}, "Late"),
        ({"xpath": "/html/head/title"}, "Shop"),
        ({"xpath": "count(//a)"}, "2.0"),
        ({"xpath": "//a[re:test(@href, 'b$') and (. != 'f(x)')]/@href"}, "/b"),
        ({"xpath": "//div[has-class('quote')]/child::p/text()"}, "One"),
    ],
)
def test_values(field, value):
    assert extract(rule(**field)) == {"x": value}


def test_records():
    links = Field(name="links", css="a", fields=[Field(name="to", xpath="@href")])
    assert extract(rule(css=".quote", fields=[Field(name="text", css="p"), links]))["x"] == [
        {"text": "One", "links": [{"to": "/a"}, {"to": "/b"}]},
        {"text": "Three", "links": []},
    ]


def test_matching_rules_merge_and_the_last_value_found_wins():
    rules = [rule(css="title"), rule("/products/*", css="td"), rule(css="h6")]
    rules += [rule(name="y", css="p"), rule("/blog/*", name="z", css="p")]
    assert extract(*rules) == {"x": "Cell", "y": "One"}


def test_a_rule_applies_only_to_the_urls_that_it_matches():
    extractor = Extractor([rule("/products/*", css="h1")])
    assert extractor.extract(turbohtml.parse(PAGE), URL)
    assert not extractor.extract(turbohtml.parse(PAGE), "https://shop.test/")
    assert not Extractor([]).extract(turbohtml.parse(PAGE), URL)


@pytest.mark.parametrize("html", ["", '{"json": 1}', "<frameset>", "<div>" * 3_000])
def test_odd_pages(html):
    assert extract(rule(css="html"), rule(name="y", css="h1"), html=html)["y"] is None


def nested(depth):
    return Field(name="n", css="p", fields=[nested(depth - 1)] if depth > 1 else [])


@pytest.mark.parametrize(
    ("mistaken", "message"),
    [
        (rule(css="p["), r"fields.x: 'p\[' is not valid CSS"),
        (rule(css="p::nope"), "not valid CSS"),
        (rule(css="p:not(" * 300), "not valid CSS"),
        (rule(css="//p"), "for XPath, write"),
        (rule(xpath="//p["), "fields.x: .* is not valid XPath"),
        (rule(xpath="//a[ends-with(@href, 'x')]"), "no function ends-with"),
        (rule(xpath="//a[@id = $id]"), "no variables"),
        (rule(xpath="re:test('a', '(')"), "not valid XPath"),
        (rule(), "fields.x: give either css or xpath"),
        (rule(css="p", xpath="//p"), "not both"),
        (rule(css="p" * 2001), "longer than"),
        (rule(name="", css="p"), "field name ''"),
        (rule(css="p::text", fields=[nested(1)]), "must select elements"),
        (rule(css="p", fields=[nested(1), nested(1)]), "fields.x.fields.n: the name is used twice"),
        (Rule(), "has no fields"),
        (Rule(fields=[nested(5)]), "4 levels"),
        (Rule(fields=[Field(name=str(n), css="p") for n in range(500)]), "500 fields"),
    ],
)
def test_mistakes_name_the_rule_and_field(mistaken, message):
    with pytest.raises(InvalidInput, match=rf"^rules\[2\].*{message}"):
        check_rules([rule(css="p"), mistaken])


def test_too_many_rules():
    with pytest.raises(InvalidInput, match="the limit is 100"):
        check_rules([rule(css="p")] * 101)


def test_a_rule_that_fails_only_on_a_page_is_named():
    with pytest.raises(InvalidInput, match="the field x failed"):
        extract(rule(xpath="//a[re:test(., '(')]"))


def test_a_page_cannot_multiply_its_size():
    with pytest.raises(OverLimit, match="the field x"):
        extract(rule(css="div", many=True), html="<div>" * 400 + "a" * 100_000)


def test_parsel_is_not_loaded_without_rules():
    code = "import sys, trawline.page.rules as r; r.check_rules([]); print(list(sys.modules))"
    assert b"'parsel'" not in subprocess.check_output([sys.executable, "-c", code])
