"""Kinds of argument that several commands take."""

import argparse
from collections.abc import Callable
from typing import Any


class _Collection(argparse.Action):
    """The positional and the option both set `collection`."""

    def __call__(self, parser: Any, namespace: Any, name: Any, option: str | None = None) -> None:
        if name and namespace.collection not in ("", name):
            parser.error(f"name one collection, not {namespace.collection!r} and {name!r}")
        namespace.collection = name or namespace.collection


def positive(kind: type, unlimited: str = "") -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        if unlimited and text == unlimited:
            return -1
        try:
            if 0 < (value := kind(text)) < 2**31:
                return value
        except ValueError:
            pass
        wanted = "a whole number from 1 up" if kind is int else "a number above 0"
        alternative = f", or {unlimited}" if unlimited else ""
        raise argparse.ArgumentTypeError(f"must be {wanted}{alternative}, not {text!r}")

    return convert


def _pattern(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("the pattern is empty")
    return text


COUNT = {"type": positive(int), "metavar": "N"}


FLAG = {"action": "store_true"}


GLOBS = {"action": "append", "type": _pattern, "metavar": "GLOB"}


def add_command(commands: Any, name: str, run: str, about: str, prints_data: bool = True) -> Any:
    own = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
    own.set_defaults(run=run)
    if prints_data:
        own.add_argument("--json", help="print JSON", **FLAG)
    return own.add_argument


def add_collection(add: Any, about: str) -> None:
    add("named", nargs="?", action=_Collection, metavar="COLLECTION", help=about)
    add("--collection", action=_Collection, metavar="NAME", default="", help="the same")


def add_publishing(add: Any) -> None:
    add("--publish-signed-in", **FLAG, help="let search keys find pages fetched signed in")
