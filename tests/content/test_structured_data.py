"""JSON-LD, microdata and Open Graph."""

import json

import pytest

from tests.content.reading import Read
from trawline.page.structured_data import structured_data_json

PRODUCT = """<title>Pot</title>
<meta name=title property="og:title" content="Tea pot">
<meta property="og:image" content="a.png?v=1">
<meta property="og:image" content="b.png"><meta property="product:price:amount" content="11.00">
<script type="application/ld+json">{"@context": "https://schema.org", "@graph": [
 {"@type": "Product", "offers": {"price": 22, "priceValidUntil": "2027-01-02"}},
 {"@type": "Organization", "email": "ann@shop.example"}]}</script>
<main itemscope itemtype="https://schema.org/Product"><h1 itemprop=name> Tea
 pot</h1><img itemprop=image src=/a.png><img itemprop=image src=b.png>
<p itemprop=offers itemscope itemtype="http://schema.org/Offer"><meta itemprop=price content=33>
</main>
<footer itemscope itemtype="https://schema.org/WPFooter"><i itemprop=name>Monday</i></footer>"""


def data_of(html, **options):
    return json.loads(structured_data_json(Read(html, **options).content.metadata) or "null")


def json_ld(source):
    return data_of(f"<script type='application/ld+json'>{source}</script><p>Text")["json_ld"]


def test_all_three_come_parsed_with_no_rule():
    data = data_of(PRODUCT)
    assert [(thing["@context"], thing["@type"]) for thing in data["json_ld"]] == [
        ("https://schema.org", "Product"),
        ("https://schema.org", "Organization"),
    ]
    assert data["microdata"][0] == {
        "@type": "Product",
        "name": "Tea pot",
        "image": ["https://site.example/a.png", "https://site.example/docs/b.png"],
        "offers": {"@type": "Offer", "price": "33"},
    }
    assert data["open_graph"] == {
        "og:title": "Tea pot",
        "og:image": ["a.png?v=1", "b.png"],
        "product:price:amount": "11.00",
    }


@pytest.mark.parametrize(
    "source",
    [
        '[{"name": "a ,} b"}]',
        '{"name": "a ,}\n\tb",\n};',
        '//<![CDATA[\n{"name": "a ,} b"}\n//]]>',
        '/* <![CDATA[ */ {"name": "a ,} b"} /* ]]> */',
        '<!-- {"name": "a ,} b"} -->',
    ],
)
def test_json_ld_is_read_as_sites_write_it(source):
    assert json_ld(source) == [{"name": "a ,} b"}]


def test_what_cannot_be_given_as_json_is_left_out_and_the_page_is_kept():
    assert json_ld("{broken") == json_ld("7") == json_ld('{"a":' * 300 + "1" + "}" * 300) == []
    assert data_of("<p itemscope>" + "<b itemprop=a itemscope>" * 200 + "Text")["microdata"] == []


def test_nothing_is_kept_that_a_processor_has_not_seen():
    assert b"ann@" not in Read(PRODUCT, processor=lambda page: page).content.SerializeToString()
    assert data_of(PRODUCT, processor=lambda page: page) is None


@pytest.mark.parametrize(
    ("old", "new", "is_change"),
    [
        *[("11.00", "12.00", True), ("22", "23", True), ("33", "34", True)],
        *[("2027-01-02", "2027-01-03", False), ("v=1", "v=2", False), ("Monday", "Friday", False)],
    ],
)
def test_a_new_price_is_a_change_and_a_new_date_is_not(old, new, is_change):
    assert (Read(PRODUCT).hash != Read(PRODUCT.replace(old, new)).hash) == is_change
