"""Builds pages with real site generators, and compares their Markdown with what is expected.

The sources are in bench/generators. The tests keep the built pages, and the Markdown beside them.
"""

import argparse
import difflib
import shutil
import sys
from contextlib import chdir
from pathlib import Path

from bench.tools import SOURCES, WORK, Command, output, own_python
from trawline.page.markdown.convert import html_to_markdown
from trawline.page.readers.html import parse

SAMPLES = SOURCES.parent / "tests" / "content" / "samples"
URL = "https://site.example/"
_HOME = WORK / "generators"


def install() -> Path:
    """Returns the folder of the programs that pip installs."""
    shutil.copytree(SOURCES / "generators", _HOME / "node", dirs_exist_ok=True)
    output(["npm", "install", "--ignore-scripts", "--no-audit", "--prefix", _HOME / "node"])
    return own_python("generators/python", SOURCES / "generators" / "requirements.txt").parent


def build(programs: Path) -> dict[str, Path]:
    """Each sample's name, and its page."""
    source, built = _HOME / "node", _HOME / "built"
    docusaurus = source / "node_modules" / ".bin" / "docusaurus"
    commands: dict[str, Command] = {
        "sphinx": [programs / "sphinx-build", source / "sphinx"],
        "mkdocs": [programs / "mkdocs", "build", "-f", source / "mkdocs" / "mkdocs.yml", "-d"],
        "hugo": [programs / "hugo", "--source", source / "hugo", "--destination"],
        "docusaurus": [docusaurus, "build", source / "docusaurus", "--no-minify", "--out-dir"],
    }
    for name, command in commands.items():
        with chdir(_HOME):  # Generators keep caches in the current folder.
            output([*command, built / name], {"NO_UPDATE_NOTIFIER": "1"})
    output(["node", source / "formulas.cjs", built])
    pages = {name: built / name / "index.html" for name in commands}
    return pages | {page.stem: page for page in sorted(built.glob("*.html"))}


def differences(name: str, page: Path) -> str:
    expected = SAMPLES / f"{name}.md"
    wanted = expected.read_text() if expected.exists() else ""
    found = html_to_markdown(parse(page.read_bytes(), "charset=utf-8"), URL)
    return "".join(difflib.unified_diff(wanted.splitlines(True), found.splitlines(True)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", action="store_true", help="copy the built pages to the tests")
    keep, failed = parser.parse_args().keep, False
    for name, page in build(install()).items():
        if keep:
            shutil.copyfile(page, SAMPLES / f"{name}.html")
        found = differences(name, page)
        print(f"{name}: differs\n{found}" if found else f"{name}: as expected")
        failed = failed or bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
