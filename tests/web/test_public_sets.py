"""The web-platform-tests URL cases and the html5lib encoding cases."""

import json
import re

from tests.web.public_sets import public_set
from trawline.crawl.urls import join
from trawline.page.markup import parse_markup


def test_web_platform_urls():
    data = json.loads((public_set("wpt-url") / "urltestdata.json").read_text())
    cases = [case for case in data if isinstance(case, dict)]
    wanted = [c["href"] if c.get("protocol") in ("http:", "https:") else None for c in cases]
    assert (len(cases), sum(map(bool, wanted))) == (888, 244)
    given = [join(case["base"], case["input"]) for case in cases]
    assert [
        (c["input"], g, w) for c, g, w in zip(cases, given, wanted, strict=True) if g != w
    ] == []


def test_html5lib_encodings():
    data = b"".join(path.read_bytes() for path in public_set("html5lib-encoding").glob("*.dat"))
    cases = re.findall(rb"#data\n(.*?)\n#encoding\n(\S+)", data, re.DOTALL)
    assert len(cases) == 82
    given = [parse_markup(body, "text/html", "text/html").encoding.lower() for body, _ in cases]
    assert given == [label.decode().lower() for _, label in cases]
