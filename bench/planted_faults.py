"""A copy of a documentation site with broken links in it, and with no link to the internet."""

import random
import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urljoin
from zlib import crc32

_OUTWARD = re.compile(
    rb"""(\b(?:href|src|action|content|data|cite)=["']|url\(["']?)(?:[a-z]+://|//|mailto:|news:)[^"')]*"""
)
# Each is the markup, and the reference in it that is broken. `{}` is a number.
_FAULTS = (
    ('<a href="missing-{}.html">A page</a>', "missing-{}.html"),
    ('<a rel="nofollow" href="/unfollowed-{}.html">Not followed</a>', "/unfollowed-{}.html"),
    ('<a href="/index.html#no-place-{}">A place</a>', "/index.html#no-place-{}"),
    ('<a href="#no-place-here-{}">A place here</a>', "#no-place-here-{}"),
    ('<img src="missing-{}.png" alt="A picture">', "missing-{}.png"),
    ('<img src="/planted.png" srcset="/planted.png 1x, /large-{}.png 2x">', "/large-{}.png"),
    ('<script src="/missing-{}.js"></script>', "/missing-{}.js"),
    ('<link rel="stylesheet" href="/missing-{}.css">', "/missing-{}.css"),
    ('<iframe src="/framed-{}.html"></iframe>', "/framed-{}.html"),
    ('<video poster="/poster-{}.jpg"></video>', "/poster-{}.jpg"),
    ('<p style="background: url(/back-{}.png)">Styled</p>', "/back-{}.png"),
)
_COPIES = 3
_PAGES_WITH_FOOTER = 17


def copy_site(source: Path, to: Path, outside: Path, outside_url: str) -> None:
    """Every link to another site leads to a page of its own in `outside` instead."""
    shutil.copytree(source, to, dirs_exist_ok=True)

    def inward(match: re.Match[bytes]) -> bytes:
        name = f"{crc32(match[0].partition(b'#')[0]):x}.html"
        (outside / name).write_text("<p>Another site</p>")
        return match[1] + (outside_url + name).encode()

    for path in to.rglob("*"):
        if path.suffix in (".html", ".css", ".svg", ".xml"):
            path.write_bytes(_OUTWARD.sub(inward, path.read_bytes()))


def plant(folder: Path, root: str, pages: list[str], outside_url: str) -> set[str]:
    """Into some of the pages, which are URLs under `root`. Returns the broken URLs."""
    chance, broken = random.Random(1), set()
    (folder / "planted.png").write_bytes(b"\x89PNG")
    faults = [*_FAULTS, *[(f'<a href="{outside_url}gone-{{}}">Gone</a>', outside_url + "gone-{}")] * bool(outside_url)]
    chosen = [(chance.choice(pages), fault, n) for fault in faults for n in range(_COPIES)]
    chosen += [(page, _FAULTS[1], _COPIES) for page in chance.sample(pages, _PAGES_WITH_FOOTER)]
    for page, (markup, reference), number in chosen:
        path = folder / unquote(page.removeprefix(root))
        planted = markup.format(number).encode()
        path.write_bytes(path.read_bytes().replace(b"</body>", planted + b"</body>"))
        broken.add(urljoin(page, reference.format(number)))
    return broken
