"""Every command and option."""

import argparse
from functools import partial
from typing import NoReturn

from trawline import __version__
from trawline_cli.arguments.crawling import add_crawling
from trawline_cli.arguments.managing import add_held, add_jobs, add_keys, add_running
from trawline_cli.arguments.pages import add_pages
from trawline_cli.arguments.shared import (
    add_command,
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"trawline: {message} (see `{self.prog} --help`)\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="trawline",
        description="Turns websites into a search index, and accounts for every URL on the way.",
        epilog="Start with `trawline demo`, or `trawline crawl example.com`.",
    )
    parser.add_argument("--version", action="version", version=f"trawline {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    command = partial(add_command, commands)
    add_crawling(command)
    add_pages(command)
    add_jobs(command)
    add_held(command)
    add_keys(commands)
    add_running(command)
    return parser
