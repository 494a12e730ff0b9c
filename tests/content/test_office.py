"""Office documents and EPUB, as real programs save them."""

import random
import zipfile
from io import BytesIO
from pathlib import Path

import pytest

from tests.content.reading import URL, Read
from trawline.page import signatures
from trawline.page.markup import parse_markup
from trawline.page.media_types import readable_type
from trawline.page.model import frame_text, own_text, sections
from trawline.page.readers.office import grid, number_formats, package
from trawline.page.saved_copy import saved_copy_of_html
from trawline_parser.processing import Refusal

SAMPLES = Path(__file__).parent / "office"
READABLE = "report.docx report.odt report.epub fees.xlsx fees.ods talk.pptx talk.odp".split()  # noqa: SIM905


def sample(name):
    return (SAMPLES / name).read_bytes()


def read(body):
    return Read(body, readable_type("application/octet-stream", f"{URL}.docx", body))


def zipped(parts):
    with zipfile.ZipFile(packed := BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        for name, data in parts.items():
            file.writestr(name, data)
    return packed.getvalue()


def parts_of(name):
    with zipfile.ZipFile(SAMPLES / name) as file:
        return {part: file.read(part) for part in file.namelist()}


def edited(name, part, old, new):
    parts = parts_of(name)
    assert old in parts[part]
    return zipped(parts | {part: parts[part].replace(old, new)})


def refusal(body):
    with pytest.raises(Refusal) as raised:
        read(body)
    return f"{raised.value.reason}: {raised.value.detail}"


@pytest.mark.parametrize("name", READABLE)
def test_a_document_is_recognised_whatever_it_is_called(name):
    body, kind = sample(name), getattr(signatures, name.partition(".")[2].upper())
    assert signatures.starts_like_document(body[: signatures.START_BYTES])
    for declared in ("", "text/html", "application/zip", "application/msword", signatures.PDF):
        assert readable_type(declared, "https://site.example/get.pdf", body) == kind


def test_another_zip_is_not_read():
    body = zipped({"app/main.py": "print()", "notes.docx": sample("report.docx")})
    assert not signatures.starts_like_document(body)
    assert readable_type("text/html", URL, body) is None


@pytest.mark.parametrize("name", ["report.docx", "report.odt", "report.epub"])
def test_a_text_has_its_headings_tables_notes_and_links(name):
    page = read(sample(name))
    content, markdown = page.content, page.markdown()
    assert (content.title, content.description) == ("Harbour report", "Tides and fees for the year")
    assert (page.reading.language, frame_text(content)) == ("en", "")
    assert [(section.headings, section.anchor) for section in sections(content)][-3:] == [
        (("Tides",), "#tides"),
        (("Tides", "Neap tides"), "#neap-tides"),
        (("Fees",), "#fees"),
    ]
    for part in ("**bold**", "| North quay | 12.50 |", "10^3 tonnes of H₂O", "1. Measured at the"):
        assert part in markdown
    assert ("$\\pi r^" in markdown, "<script>" in markdown) == (True, False)
    assert set(page.reading.links) - {URL} == {"https://harbour.example/tides"}
    copy = saved_copy_of_html(parse_markup(page.body, page.media_type, ""), lambda text: [])
    assert ("Café pontoon" in copy, "<table" in copy, "<script" in copy) == (True, True, False)


@pytest.mark.parametrize("name", ["fees.xlsx", "fees.ods"])
def test_a_workbook_has_a_section_for_each_shown_sheet(name):
    page = read(sample(name))
    assert [(section.headings, section.anchor) for section in sections(page.content)] == [
        (("Berth fees",), "#sheet=Berth%20fees"),
        (("Staff",), "#sheet=Staff"),
    ]
    assert "| North quay | 12.5 | 15% | 2026-03-04 |\n| Twice | 25 |" in page.markdown()
    assert "Unpublished" not in page.content.text


def test_a_lone_sheet_has_its_name():
    body = edited("fees.xlsx", "xl/workbook.xml", b'"3" state="visible"', b'"3" state="hidden"')
    assert list(read(body).content.headings) == ["Berth fees"]


def test_a_sheet_too_large_for_a_table_keeps_a_line_for_each_row(monkeypatch):
    monkeypatch.setattr(grid, "MAX_TABLE_CELLS", 10)
    markdown = read(sample("fees.xlsx")).markdown()
    assert "\nNorth quay | 12.5 | 15% | 2026-03-04\n" in markdown
    assert "| Pilot | 2 |" in markdown


@pytest.mark.parametrize("name", ["talk.pptx", "talk.odp"])
def test_a_presentation_has_a_section_for_each_shown_slide(name):
    page = read(sample(name))
    slides = {section.anchor: section for section in sections(page.content)}
    assert [(anchor, *slide.headings) for anchor, slide in slides.items()] == [
        *[("#slide=1", "Harbour talk"), ("#slide=2", "Moorings"), ("#slide=3", "Slide 3")],
        *[("#slide=4", "Fees"), ("#slide=6", "Thanks")],
    ]
    assert slides["#slide=2"].text.endswith("Mention the waiting list.")
    assert slides["#slide=3"].text == "A slide with no title, and 10^3 boats."
    assert (page.content.title, "Not ready" in page.content.text) == ("Harbour talk", False)


@pytest.mark.parametrize("name", ["policy.docx", "policy.odt"])
def test_a_text_is_read_as_it_is_shown(name):
    content = read(sample(name)).content
    assert own_text(content).replace("‑", "-").split("\n\n") == [
        "Dosing",
        "Use 10^3 ml for 5-7 days, at 5 μg each. Agreed ✓",
    ]
    assert frame_text(content) == "Policy HR-114"


@pytest.mark.parametrize("name", ["chart.pptx", "chart.odp"])
def test_a_slide_has_its_charts_numbers_and_not_its_hidden_shapes(name):
    markdown = read(sample(name)).markdown()
    assert markdown.endswith("| East | 19.2 |\n| West | 21.4 |\n")
    assert "Draft" not in markdown


@pytest.mark.parametrize("name", ["stock.xlsx", "stock.ods"])
def test_a_sheet_has_its_filtered_rows_links_and_text_boxes(name, monkeypatch):
    monkeypatch.setattr(number_formats, "_BATCH", 2)
    page = read(sample(name))
    assert page.markdown().startswith(
        "## Stock\n\nStock in March\n\n| Item | Price | Share |\n| --- | --- | --- |\n"
        "| [Pot](https://shop.example/pot) | $1,234.50 | 7.5% |\n"
        "| Filtered | $2.00 | 50.0% |\n| Grouped | 0.3 | TRUE |\n"
    )
    assert ("Counted by hand" in page.content.text, "Far away" in page.content.text) == (True, True)
    assert "Secret" not in page.content.text


def test_a_long_sheet_is_read_whole():
    rows = "".join(f"<row><c><v>{n}</v></c></row>" for n in range(9_000))
    sheet = f"<worksheet xmlns='x'><sheetData>{rows}</sheetData></worksheet>"
    text = read(zipped(parts_of("fees.xlsx") | {"xl/worksheets/sheet1.xml": sheet})).content.text
    assert text.split()[2:9_002] == list(map(str, range(9_000)))


def test_hidden_words_are_left_out():
    body = edited("report.docx", "word/document.xml", b"<w:b />", b"<w:vanish />")
    assert "with , italic" in read(body).content.text


def test_a_protected_document_says_so():
    for name in ("locked.docx", "locked.odt"):
        assert refusal(sample(name)) == "encrypted: the document is protected by a password"
    listed = '<encryption><CipherReference URI="EPUB/{}"/></encryption>'.format
    book, name = parts_of("report.epub"), "META-INF/encryption.xml"
    assert refusal(zipped(book | {name: listed("text/ch002.xhtml")})).endswith("by DRM")
    assert read(zipped(book | {name: listed("font.otf")})).content.title == "Harbour report"


def test_a_damaged_document_says_so():
    body = sample("report.docx")
    assert "damaged: it is cut short" in refusal(body[:5000])
    assert "damaged" in refusal(edited("report.docx", "word/document.xml", b"</w:body>", b"<"))
    assert refusal(b"<p>Sign in").endswith("but is not one")


def test_any_damage_gives_a_reason_or_a_page():
    rng = random.Random(3)
    for name in READABLE * 4:
        body = bytearray(sample(name))
        for _ in range(3):
            body[rng.randrange(len(body))] = rng.randrange(256)
        try:
            assert read(bytes(body)).content.text
        except Refusal as error:
            assert error.detail.startswith(("the document", "it is named"))


def test_a_document_past_a_limit_is_refused(monkeypatch):
    parts = parts_of("report.docx")
    monkeypatch.setattr(package, "MAX_TAGS", 10_000)
    many_tags = {"word/more.xml": b"<a/>" * 10_000}
    monkeypatch.setattr(package, "MAX_STREAMED_BYTES", 1_000)
    assert "sheets that unpack to more" in refusal(sample("fees.xlsx"))
    assert refusal(zipped(parts | many_tags)).startswith("unpack_limit: the document has more")
    monkeypatch.setattr(package, "MAX_UNPACKED_BYTES", 1_000_000)
    large = bytes(1_000_000)
    assert "the limit is 1,000,000" in refusal(zipped(parts | {"word/more.xml": large}))
    assert read(zipped(parts | {"word/media/scan.bmp": large})).content.title == "Harbour report"
    monkeypatch.setattr(package, "MAX_PARTS", 5)
    assert "parts; the limit is 5" in refusal(sample("report.epub"))


def test_a_small_file_cannot_repeat_itself_into_a_huge_one():
    repeated = b'<table:table-row table:number-rows-repeated="2000000" '
    assert "tables of over" in refusal(
        edited("chart.odp", "Object 1/content.xml", b"<table:table-row>", repeated + b">")
    )
    assert "than 4,000,000 cells" in refusal(
        edited("fees.ods", "content.xml", b"<table:table-row ", repeated)
    )
    parts, cells = parts_of("fees.xlsx"), b'<row><c t="s"><v>0</v></c></row>' * 600
    parts["xl/sharedStrings.xml"] = b"<sst xmlns='x'><si><t>%s</t></si></sst>" % (b"a" * 100_000)
    parts["xl/worksheets/sheet1.xml"] = b"<sheetData xmlns='x'>%s</sheetData>" % cells
    assert "characters in cells" in refusal(zipped(parts))


def test_a_false_size_does_not_get_round_the_limit():
    with zipfile.ZipFile(packed := BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("word/document.xml", bytes(1_000_000))
        file.getinfo("word/document.xml").file_size = 10
    assert "damaged: Bad CRC" in refusal(packed.getvalue())


def test_a_document_cannot_read_a_local_file(tmp_path):
    (secret := tmp_path / "secret").write_text("classified")
    declared = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{secret.as_uri()}">]><a><title>A &e;</title></a>'
    body = zipped(parts_of("report.epub") | {"EPUB/content.opf": declared})
    assert b"classified" not in read(body).content.SerializeToString()
