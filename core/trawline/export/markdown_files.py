"""A folder with one Markdown file a page."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

import orjson

from trawline.crawl.urls import fingerprint, host_of, target_of
from trawline.export.files import output_folder
from trawline.export.rows import row_of, without_controls
from trawline.v1.api_pb2 import Page

_FRONT_MATTER = ("url", "title", "description", "language", "change_time", "aliases", "fields")
# What YAML forbids or takes for a line break, then what would start a tag, link or image in a
# viewer that shows front matter as Markdown. In JSON, all of these occur only inside strings.
_UNSAFE = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|<|(?<=\])\(")
_PAGE_SUFFIX = re.compile(r"\.(?:x?html?|php|aspx?|jsp|md)$", re.IGNORECASE)
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")
# With these, a name stays under 180 characters, out of the 260 that Windows gives a whole path.
_PART_BYTES = 48
_FOLDERS_LENGTH = 60


def write(pages: Iterable[Page], to: str) -> int:
    count = 0
    with output_folder(to) as folder:
        for page in pages:
            if page.removed:
                folder.remove(_file_name(page.url))
            else:
                folder.write(_file_name(page.url), _content(page).encode())
            count += 1
    return count


def _content(page: Page) -> str:
    row = row_of(page)
    lines = "".join(f"{name}: {_yaml(row[name])}\n" for name in _FRONT_MATTER if row[name])
    return f"---\n{lines}---\n\n{without_controls(page.markdown).rstrip()}\n"


def _yaml(value: object) -> str:
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", orjson.dumps(value).decode())


def _file_name(url: str) -> str:
    """Depends on the URL alone, so that a later export replaces or removes the same file.

    The hash keeps apart the URLs whose readable parts are alike.
    """
    path, _, query = target_of(url).partition("?")
    *segments, last = path.split("/")
    folders, length = [_slug(host_of(url), keep="_.") or "host"], 0
    for folder in filter(None, map(_slug, segments)):
        length += len(folder) + 1
        if length > _FOLDERS_LENGTH:
            break
        folders.append(folder)
    stem = _slug(f"{_PAGE_SUFFIX.sub('', last) or 'index'} {query}") or "page"
    return "/".join([*folders, f"{stem}-{fingerprint(url)[:12]}.md"])


@lru_cache(maxsize=64)  # Pages come folder by folder.
def _slug(text: str, keep: str = "_") -> str:
    """Folders get no dots, so none of them can have the name of a file."""
    text = unicodedata.normalize("NFKC", unquote(text)).lower()
    words = "".join(c if c in keep or unicodedata.category(c)[0] in "LMN" else " " for c in text)
    slug = "-".join(words.split()).encode()[:_PART_BYTES].decode(errors="ignore").strip("-.")
    return f"_{slug}" if _WINDOWS_DEVICE.match(slug) else slug
