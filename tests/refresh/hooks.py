"""Hooks that misbehave on cue."""

import os
from pathlib import Path


def measure(page):
    if "poison" in page.text:
        raise ValueError("cannot digest it")
    if "forget" in page.text:
        return page.text
    page.fields["words"] = page.text.split()
    return page


def unreliable(pages):
    """Fails until the test creates a file."""
    if not Path(os.environ["PAGES_DB"]).with_suffix(".open").exists():
        raise ConnectionError("the warehouse is shut")
    with Path(os.environ["PAGES_DB"]).with_suffix(".late").open("a") as received:
        print(*(page.url for page in pages), file=received)
