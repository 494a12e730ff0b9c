"""`llms.txt` and `llms-full.txt`."""

import pytest
from markdown_it import MarkdownIt

from tests.export.pages import failing_after, page, removed, write
from trawline.errors import Unavailable
from trawline.export.formats import format_for

ROOT = "https://example.com/docs/"
PAGES = [
    page(ROOT + "guide/b", title="Second", description="About tides.", markdown="No heading.\n"),
    page(ROOT + "alone/", title="", markdown=""),
    removed(ROOT + "gone"),
    page(ROOT, title="Tides", description="About tides.", markdown="# Welcome\n\nHello.\n"),
    page(ROOT + "guide/a", title="First", description="Start here.", markdown="# First\n"),
]
INDEX = f"""# Tides

> About tides.

## Pages

- [Tides]({ROOT})
- [{ROOT}alone/]({ROOT}alone/)

## guide

- [First]({ROOT}guide/a): Start here.
- [Second]({ROOT}guide/b)
"""


@pytest.mark.parametrize("name", ["", "llms.txt", "llms-full.txt"])
def test_both_files_go_in_a_folder_or_side_by_side(tmp_path, name):
    assert write(PAGES, "llms-txt", tmp_path / "new" / name) == 4
    assert (tmp_path / "new/llms.txt").read_text() == INDEX
    full = (tmp_path / "new/llms-full.txt").read_text().split("\n---\n\n")
    assert full[:2] == ["# Tides\n\n> About tides.\n", f"# Welcome\n\nSource: {ROOT}\n\nHello.\n"]
    assert full[4:] == [f"# Second\n\nSource: {ROOT}guide/b\n\nNo heading.\n"]


def test_standard_output_gets_the_index_and_a_name_chooses_the_format(capfd):
    write(PAGES, "llms-txt", "-")
    assert capfd.readouterr().out == INDEX
    assert list(map(format_for, ["a/llms.txt", "llms-full.txt"])) == ["llms-txt", "llms-full-txt"]


def test_a_markdown_file_or_a_folder_gets_markdown(tmp_path):
    names = ["docs.md", "out/", str(tmp_path)]
    assert list(map(format_for, names)) == ["llms-full-txt", "markdown", "markdown"]


def test_what_a_page_calls_itself_stays_text(tmp_path):
    odd = "# a](javascript:x)\n\n<img src=x> ![b](c) \x1b["
    write(
        [page(f"{ROOT}{name}", title=odd, description=odd) for name in ("(", ")")],
        "llms-txt",
        tmp_path,
    )
    html = MarkdownIt().render((tmp_path / "llms.txt").read_text())
    assert [html.count(tag) for tag in ("<h1>", "<li>", "<a ", "<img", "\x1b")] == [1, 2, 2, 0, 0]


def test_a_failure_leaves_the_old_files(tmp_path):
    write(PAGES, "llms-txt", tmp_path)
    with pytest.raises(Unavailable):
        write(failing_after(3), "llms-txt", tmp_path)
    assert (tmp_path / "llms.txt").read_text() == INDEX
