"""Pages of very many tiny elements."""

import subprocess
import sys

import pytest

from tests.content.reading import Read
from trawline.page.model import own_text
from trawline.page.readers import markdown, tag_limit

MEASURE = """
from tests.content.reading import Read
from trawline.page.readers.html import parse
from trawline.page.saved_copy import saved_copy_of_html
body = b"<p>first" + b"<br>" * 400_000 + b"<p>last"
page = Read(body)
for text in page.content.text, page.markdown(), saved_copy_of_html(parse(body, ""), lambda _: ()):
    assert "first" in text and "last" in text
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")
def test_megabytes_of_line_breaks_are_read_and_exported_in_bounded_memory():
    run = subprocess.run(
        [sys.executable, "-c", MEASURE], capture_output=True, text=True, check=True
    )
    assert int(run.stdout) < 190_000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "part", ["<br>é{} ", "<p>é{}", "<div><b title='>'>é{}</b></div>", "</p>é{}", "<h2>é{}</h2>"]
)
def test_past_the_tag_limit_a_page_keeps_its_text_links_and_frame(monkeypatch, part, encoding):
    monkeypatch.setattr(tag_limit, "MAX_TAGS", 50)
    words = [f"é{number}" for number in range(500)]
    html = f"""<div><main>{"".join(map(part.format, range(500)))}<script>"<p>code"</script>
        <p><a href=/late>late</a></main></div><footer>Foot</footer>"""
    page = Read(html.encode(encoding))
    assert own_text(page.content).split() == [*words, "late"]
    assert page.reading.links == ["https://site.example/late"]


def test_long_markdown_is_cut_between_blocks_and_keeps_its_links(monkeypatch):
    source = "# Part\n\nSee [the moon].\n\n```\na\n\n# b\n```\n\n" * 40 + "[the moon]: /moon\n"
    whole = Read(source, "text/markdown")
    monkeypatch.setattr(markdown, "_LONGEST_PIECE", 100)
    assert Read(source, "text/markdown").markdown() == whole.markdown()
