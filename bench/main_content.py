"""Score main-content Markdown on articles and on reference pages.

    python -m bench.main_content --articles DIR

DIR holds Zyte's article-extraction-benchmark: `ground-truth.json` and `html/ID.html.gz`.
The reference pages come from Debian's documentation packages, where installed.
"""

import argparse
import gzip
import json
import random
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from statistics import mean, median

import turbohtml
from markdown_it import MarkdownIt

from trawline.page.markdown.convert import html_to_markdown

WORD = re.compile(r"\w+")
READER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
BLOCKS = "p,div,li,dt,dd,td,th,pre,br,h1,h2,h3,h4,h5,h6,caption,section,blockquote,table,ul,ol,dl"


@dataclass(frozen=True)
class Site:
    """Where a site is installed, and selectors for its content area and its navigation."""

    folder: str
    content: str
    navigation: str


SITES = {
    "python3.11-doc": Site("python3.11/html", "[role=main]", ""),
    "postgresql-doc-15": Site("postgresql-doc-15/html", "body", ".navheader, .navfooter"),
    "openjdk-17-doc": Site("openjdk-17-jre-headless/api", "main", ""),
    "debian-handbook": Site("debian-handbook/html", "body", "#banner, body > #title, .docnav"),
}


@dataclass(frozen=True)
class Article:
    name: str
    truth: str
    markdown: str
    seconds: float


def convert(html: str | bytes, url: str) -> tuple[str, float]:
    """The Markdown, and the CPU seconds that parsing and converting took."""
    start = time.process_time()
    markdown = html_to_markdown(turbohtml.parse(html), url)
    return markdown, time.process_time() - start


def text_of(node: turbohtml.Node) -> str:
    node.remove("script, style, noscript")
    for block in node.select(BLOCKS):
        block.insert_before(turbohtml.Text(" "))
        block.insert_after(turbohtml.Text(" "))
    return node.text


def rendered_text(markdown: str) -> str:
    return text_of(turbohtml.parse(READER.render(markdown)))


def without_headline(markdown: str) -> str:
    """The benchmark's labels leave the headline out."""
    return rendered_text(re.sub(r"\A# .*", "", markdown))


def without_link_targets(markdown: str) -> str:
    return re.sub(r"\]\([^)]*\)", "]", markdown)


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = WORD.findall(text)
    starts = range(max(1, len(words) - 3)) if words else ()
    return Counter(tuple(words[start : start + 4]) for start in starts)


def score(pairs: Iterable[tuple[str, str]]) -> tuple[float, float, float]:
    """The benchmark's F1, precision and recall for (true, extracted) texts."""
    precisions, recalls = [], []
    for truth, extracted in pairs:
        wanted, found = shingles(truth), shingles(extracted)
        shared = (wanted & found).total()
        if found:
            precisions.append(shared / found.total())
        if wanted:
            recalls.append(shared / wanted.total())
    precision, recall = mean(precisions or [0]), mean(recalls or [0])
    return 2 * precision * recall / (precision + recall or 1), precision, recall


def without_names(html: str) -> str:
    """The page with each class and id replaced by a meaningless one, equal where they were."""
    document = turbohtml.parse(html)
    for element in document.select("[class], [id]"):
        for attribute in ("class", "id"):
            if names := element.attr(attribute):
                element.attrs[attribute] = " ".join(map(_meaningless, names.split()))
    return document.html


def _meaningless(name: str) -> str:
    return "".join(random.Random(name).choices("gjkqwxz", k=9))


def is_held_out(name: str) -> bool:
    """Look only at the other pages' failures, so that these say how well a change generalises."""
    return sha256(f"split{name}".encode()).digest()[0] % 2 == 0


def convert_articles(folder: Path, prepare: Callable[[str], str] = str) -> Iterator[Article]:
    for name, page in sorted(json.loads((folder / "ground-truth.json").read_bytes()).items()):
        html = gzip.decompress((folder / "html" / f"{name}.html.gz").read_bytes()).decode()
        yield Article(name, page["articleBody"], *convert(prepare(html), page["url"]))


def report_articles(folder: Path) -> None:
    articles = list(convert_articles(folder))
    held_out = [page for page in articles if is_held_out(page.name)]
    nameless = [page for page in convert_articles(folder, without_names) if is_held_out(page.name)]
    for name, pages, read in [
        ("all, rendered", articles, rendered_text),
        ("all, link targets stripped", articles, without_link_targets),
        ("held out", held_out, rendered_text),
        ("held out, no headline", held_out, without_headline),
        ("held out, names scrambled", nameless, rendered_text),
    ]:
        f1, precision, recall = score((page.truth, read(page.markdown)) for page in pages)
        print(f"{name:27} {len(pages):4} pages  F1 {f1:.3f}  P {precision:.3f}  R {recall:.3f}")
    print(timing([article.seconds for article in articles]))


def content_words(html: bytes, site: Site) -> Counter[str]:
    area = turbohtml.parse(html).select_one(site.content)
    if area is None:
        return Counter()
    if site.navigation:
        area.remove(site.navigation)
    return Counter(WORD.findall(text_of(area)))


def report_site(name: str, site: Site, paths: list[Path]) -> None:
    """`outside` is the share of the output's words that the content area does not have."""
    wanted = kept = written = whole_pages = 0
    seconds = []
    for path in paths:
        html = path.read_bytes()
        if not (words := content_words(html, site)):
            continue
        markdown, elapsed = convert(html, f"https://docs.example/{path.name}")
        found = Counter(WORD.findall(rendered_text(markdown)))
        shared = (words & found).total()
        wanted, kept, written = wanted + words.total(), kept + shared, written + found.total()
        whole_pages += shared >= 0.98 * words.total()
        seconds.append(elapsed)
    print(
        f"{name:18} {len(seconds):5} pages  kept {kept / wanted:.2%}"
        f"  outside {1 - kept / written:.2%}"
        f"  pages keeping 98% {whole_pages / len(seconds):.1%}  {timing(seconds)}"
    )


def timing(seconds: list[float]) -> str:
    return f"CPU ms a page: median {median(seconds) * 1000:.1f}, mean {mean(seconds) * 1000:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description="Score main-content Markdown.")
    parser.add_argument("--articles", type=Path, help="the article benchmark's folder")
    parser.add_argument("--docs", type=Path, default=Path("/usr/share/doc"))
    parser.add_argument("--sample", type=int, default=300, help="pages a site; 0 for all")
    options = parser.parse_args()
    if options.articles:
        report_articles(options.articles)
    for name, site in SITES.items():
        paths = sorted((options.docs / site.folder).rglob("*.html"))
        random.Random(0).shuffle(paths)
        if paths:
            report_site(name, site, paths[: options.sample or None])
        else:
            print(f"{name:18} not installed")


if __name__ == "__main__":
    main()
