"""A copy of a documentation site with broken links in it, and with no link to the internet."""

import random
import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urljoin
from zlib import crc32

from bench.tools import BenchError
from trawline.check.found import links_in_css, links_in_tree
from trawline.page.readers.html import parse

# Anywhere in a file, since a browser also follows one with white space before it.
_OUTWARD = re.compile(rb"""(?:\b[a-z]+://|(?<=["'])//(?=\w)|\bmailto:|(?<=")news:)[^\s"<>]*""")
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
        return (outside_url + name).encode()

    for path in to.rglob("*"):
        if path.suffix == ".html":
            path.write_bytes(_OUTWARD.sub(inward, path.read_bytes()))
        _check_stays_on(outside_url, path)


def _check_stays_on(url: str, path: Path) -> None:
    """Refuses a file with a link to any host but its own and the URL's."""
    if path.suffix == ".html":
        links = links_in_tree(parse(path.read_bytes(), ""), url).urls[:]
    else:
        links = links_in_css(path.read_text(), url).urls[:] if path.suffix == ".css" else []
    if outward := [link for link in links if link and not link.startswith(url)]:
        raise BenchError(f"{path} still links to {outward[0]}")


def plant(folder: Path, root: str, pages: list[str], outside_url: str) -> set[str]:
    """Into some of the pages, which are URLs under `root`. Returns the broken URLs."""
    chance, broken = random.Random(1), set()
    (folder / "planted.png").write_bytes(b"\x89PNG")
    faults = [
        *_FAULTS,
        *[(f'<a href="{outside_url}gone-{{}}">Gone</a>', outside_url + "gone-{}")]
        * bool(outside_url),
    ]
    chosen = [(chance.choice(pages), fault, n) for fault in faults for n in range(_COPIES)]
    chosen += [(page, _FAULTS[1], _COPIES) for page in chance.sample(pages, _PAGES_WITH_FOOTER)]
    for page, (markup, reference), number in chosen:
        path = folder / unquote(page.removeprefix(root))
        planted = markup.format(number).encode()
        path.write_bytes(path.read_bytes().replace(b"</body>", planted + b"</body>"))
        broken.add(urljoin(page, reference.format(number)))
    return broken
