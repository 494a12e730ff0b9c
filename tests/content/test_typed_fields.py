"""Numbers, dates and URLs in extraction rules."""

import json
import random
from datetime import date, timedelta
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_currency

from tests.content.reading import Read
from trawline.crawl.written_rules import read_rules
from trawline.errors import InvalidInput
from trawline.page.rules import check_rules


def read(html, lang="", processor=None, **fields):
    page = f"<html lang='{lang}'><title>Shop</title><body>{html}"
    return Read(page, rules=read_rules({"fields": fields}), processor=processor).content


def outcome(html, type, lang="", css="#x", **settings):
    """The value, or why it does not fit."""
    html = html if "id=x" in html else f"<p id=x>{html}</p>"
    content = read(html, lang, x={"css": css, "type": type, **settings})
    value = json.loads(content.fields_json)["x"]
    if content.field_errors:
        assert value is None
        return content.field_errors[0].problem
    return value


PRICES = {
    **{"$1,299.00": 1299, "1.299,00 €": 1299, "1&#8239;299,50&nbsp;zł": 1299.5, "£51.77": 51.77},
    **{"CHF 1’299.–": 1299, "€ 19,-": 19, "₹1,29,999": 129999, "Rs. 1,299": 1299, "$.99": 0.99},
    **{"$1,299": 1299, "¥12,800": 12800, "Rp 15.000": 15000, "1.234.567 ₫": 1234567},
    **{"R$ 2.499,90": 2499.9, "From US$5": 5, "−$5.50": -5.5, "Sale - $5": 5, "0,299": 0.299},
    **{"19€99": 19.99, "$19<sup>99</sup>": 19.99, "$1,299<sup>.50</sup>": 1299.5, "１２８円": 128},
    **{"19,99 € inkl. 19% MwSt.": 19.99, "£2.50 / 100g": 2.5, "In stock (22 available)": 22},
    "<span>1.299</span><sup>95</sup> €": 1299.95,
    **{"1.299,- Kč": 1299, "SKU-123": 123, "$-5": -5, "١٬٢٩٩٫٥٠": 1299.5},
    "$ <b>19</b>\n <sup>99</sup>": 19.99,
    "<b>19</b>\n <sup>,99</sup> €": 19.99,
    "<s>$30</s> $25": 25,
    "<del>$20</del> <span>Original price was: $20.</span><ins>$15</ins>": 15,
    "<b>$19.99</b><i><b>$</b><b>19<b>.</b></b><b>99</b></i>": 19.99,
    "<b id=x itemprop=price content=1299.00>1,299</b>": 1299,
    "<meta id=x itemprop=price content=4.5>": 4.5,
    **{"− 5": -5, "‑5": -5, "(22)": 22, "5 m": 5, "<input id=x value=5>": 5},
    "<b id=x content=4.6>5 stars</b>": 4.6,
    "<time id=x datetime=PT1H>60 minutes</time>": 60,
    "": None,
}


def test_prices_are_read_as_shops_write_them():
    assert {html: outcome(html, "number") for html in PRICES} == PRICES


@pytest.mark.parametrize(
    ("html", "why"),
    [
        *[("1,299", "ambiguous"), ("1.299 €", "ambiguous"), ("Call us", "no number")],
        *[("$10 – $20", "several"), ("4.5 out of 5", "several"), ("10<sup>3</sup>", "several")],
        *[("1.2k", "thousands"), ("$3 million", "millions"), ("99¢", "cents"), ("1½", "fraction")],
        *[("($1,234.50)", "negative"), ("5.00-", "negative"), ("- $5", "negative")],
        *[("£2.5m", "millions"), ("<b id=x lang=pl>5 tys. zł</b>", "thousands")],
        *[("12<br>345", "several"), ("<b>4</b> <b>120</b>", "several"), ("&lt; 5", "limit")],
        *[("<s>$30</s> Sold out", "no number"), ("<b id=x content=1999>$19.99</b>", "differs")],
        ("<meta id=x lang=de content=4.125>", "ambiguous"),
        *[("1.2.3", "marks"), ("1,23,4.5", "marks"), ("1" * 17, "too many digits")],
    ],
)
def test_a_number_that_is_in_doubt_is_reported(html, why):
    assert why in outcome(html, "number")


def test_the_page_or_the_rule_says_how_to_read_a_number():
    assert [outcome("1,299", "number", lang) for lang in ("en", "de", "es-MX")] == [
        1299,
        1.299,
        1299,
    ]
    assert outcome("<p lang=de><b id=x>1.299 €</b>", "number", "en") == 1299
    assert outcome("1,299", "number", "en", decimal=",") == 1.299
    assert outcome("1.299", "number", "en", locale="pt-BR") == 1299
    assert outcome("19.99", "number", "de") == 19.99
    assert "decimal mark ','" in outcome("19.99", "number", locale="de")
    assert "ambiguous" in outcome("1,299", "number", "es")
    assert "ambiguous" in outcome("1.299 €", "number", "en")
    assert "ambiguous" in outcome("<b id=x title=4.125>", "number", "de", "#x::attr(title)")


def test_integers_and_parts_of_a_text():
    assert outcome("1,204 reviews", "integer", "en") == 1204
    assert outcome("4.5", "integer") == "is not a whole number"
    assert outcome("4.5 out of 5", "number", regex=r"(\S+) out of") == 4.5
    assert outcome("SKU: A-7", "text", regex=r"[A-Z]-\d") == "A-7"
    assert outcome("none", "number", regex=r"\d") is None
    eighth = {"xpath": "9 div 8", "type": "number"}
    assert json.loads(read("", "de", x=eighth).fields_json) == {"x": 1.125}


@pytest.mark.parametrize(
    ("html", "lang", "settings"),
    [
        *[("2026-03-04T23:30:00-05:00", "", {}), ("Posted March 4th, 2026 · 5 min read", "", {})],
        *[("Wed, 04 Mar 2026 10:00:00 GMT", "de", {}), ("Mittwoch, 4. März 2026", "de", {})],
        *[("4 de marzo de 2026", "es", {}), ("2026年3月4日", "", {}), ("04.03.2026", "de", {})],
        *[("03/04/2026", "en-US", {}), ("04/03/2026", "en-GB", {})],
        *[("04/03/2026", "en-US", {"locale": "fr"}), ("4/3/26", "", {"format": "%d/%m/%y"})],
        ("<time id=x datetime=2026-03-04>yesterday</time>", "", {}),
        ("Posted <time datetime=2026-03-04>2 days ago</time>", "", {}),
    ],
)
def test_dates(html, lang, settings):
    assert outcome(html, "date", lang, **settings) == "2026-03-04"


@pytest.mark.parametrize(
    ("html", "lang", "why"),
    [
        *[("03/04/2026", "", "ambiguous"), ("03/04/2026", "en", "ambiguous")],
        *[("4/3/26", "de", "two digits"), ("31/02/2026", "fr", "calendar")],
        *[("March 2026", "en", "no date"), ("2 days ago", "en", "no date")],
        *[("04.03.2026", "en-US", "ambiguous"), ("4 มีนาคม 2569", "th", "another calendar")],
        ("3. bis 5. März 2026", "de", "several"),
        *[("3–5 March 2026", "en", "several"), ("2026-01-01 to 2026-02-01", "", "several")],
    ],
)
def test_a_date_that_is_in_doubt_is_reported(html, lang, why):
    assert why in outcome(html, "date", lang)


def test_what_a_locale_writes_is_read_back_or_reported_and_never_misread():
    rng, given = random.Random(7), []
    for locale in ["en_US", "en_IN", "de_DE", "de_CH", "fr_FR", "pt_BR", "pl_PL", "ru_RU", "hu_HU"]:
        for _ in range(3):
            price = Decimal(rng.randrange(10 ** rng.randint(1, 9))) / 100
            day = date(2000, 1, 1) + timedelta(rng.randrange(12_000))
            money = format_currency(price, rng.choice(["EUR", "USD", "GBP"]), locale=locale)
            written = format_date(day, rng.choice(["medium", "long", "full"]), locale)
            assert outcome(money, "number", locale) == float(price), money
            assert outcome(written, "date", locale) == day.isoformat(), written
            given.append((outcome(written, "date"), day.isoformat()))
    assert all(read == right or not read[0].isdigit() for read, right in given)


def test_urls_are_made_absolute():
    link = "<base href=/shop/><p id=x><a href='tea pot?a=1#top'>Buy</a></p>"
    expected = "https://site.example/shop/tea%20pot?a=1#top"
    assert outcome(link, "url") == outcome(link, "url", css="a::attr(href)") == expected
    assert outcome("<img id=x src=//cdn.example/a.png>", "url") == "https://cdn.example/a.png"
    assert "not a web" in outcome("<a id=x href='javascript:buy()'>Buy</a>", "url")
    assert "not a URL" in outcome("Buy now", "url")
    assert "not a URL" in outcome("Not available", "url", css="#x::text")


@pytest.mark.parametrize(
    "html",
    [
        "<img src=blank.gif data-src=/pot>",
        "<img srcset='/small 1x, /pot 2x'>",
        "<meta itemprop=position content=1><svg><use href=#icon /></svg><a href=/pot>Pot</a>",
    ],
)
def test_a_url_is_not_a_placeholder_or_an_icon(html):
    assert outcome(html, "url") == "https://site.example/pot"


def test_a_value_that_does_not_fit_is_named_by_its_place():
    offers = {"css": "li", "fields": {"price": {"css": "b", "type": "number"}}}
    content = read("<li><b>$5</b><li><b>Ask us</b>", offers=offers)
    assert json.loads(content.fields_json) == {"offers": [{"price": 5}, {"price": None}]}
    assert [(e.field, e.text) for e in content.field_errors] == [("offers[2].price", "Ask us")]


def test_a_report_does_not_quote_what_a_processor_took_out():
    def redact(page):
        page.text = page.text.replace("ann@shop.example", "[hidden]")
        return page

    prices = {"css": "b", "type": "number", "many": True}
    content = read("<p><b>Ask ann@shop.example</b> <b>Free</b>", "", redact, prices=prices)
    assert [error.text for error in content.field_errors] == ["", "Free"]
    assert b"ann@" not in content.SerializeToString()


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ({"type": "money"}, "one of text, number, integer, date, url"),
        ({"type": "number", "locale": "klingon"}, "locale 'klingon' is unknown"),
        ({"type": "number", "decimal": ";"}, "decimal is"),
        ({"type": "date", "format": "DD/MM/YYYY"}, "a day, month and year"),
        ({"locale": "de"}, "locale needs the type"),
        ({"regex": "("}, "not a valid regular expression"),
        ({"type": "url", "fields": {"a": "b"}}, "give them to its fields"),
    ],
)
def test_a_mistake_in_a_type_is_named(field, message):
    with pytest.raises(InvalidInput, match=f"fields.x.*{message}"):
        check_rules(read_rules({"fields": {"x": {"css": "p"} | field}}))
