"""Pages as real generators build them. `python -m bench.faithful_content` builds them again."""

from pathlib import Path

import pytest

from tests.content.reading import Read
from trawline.page.model import own_text

SAMPLES = Path(__file__).parent / "samples"


def read(name):
    return Read((SAMPLES / f"{name}.html").read_bytes(), url="https://site.example/")


@pytest.mark.parametrize("name", sorted(path.stem for path in SAMPLES.glob("*.html")))
def test_markdown_keeps_what_the_source_said(name):
    assert read(name).markdown() == (SAMPLES / f"{name}.md").read_text()


@pytest.mark.parametrize("name", ["sphinx", "mkdocs", "docusaurus", "hugo"])
def test_searchable_text_keeps_values_and_code_without_line_numbers(name):
    content = read(name).content
    assert "10^3 tonnes of H₂O, and $\\frac{1}{2}$ of it" in own_text(content)
    assert "\nif tide:\n    rise(2)" in own_text(content)
    assert "1\n2" not in content.text
    assert sorted(content.headings) == ["Code", "Terms", "Tide tables"]
