"""The entry point. A command's module is imported only when it runs, so that starting is quick."""

import os
import sys
from importlib import import_module

from trawline.errors import InvalidInput, TrawlineError
from trawline_cli.arguments import build_parser

INTERRUPTED = 130


def main() -> None:
    parser = build_parser()
    arguments = parser.parse_args()
    if not arguments.command:
        parser.print_help()
        return
    if any(not word.isascii() and not _is_text(word) for word in sys.argv):
        parser.error("an argument is not valid UTF-8")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # Its errors reach the user as ours.
    module, function = arguments.run.split(":")
    try:
        from trawline.settings import Settings

        command = getattr(import_module(f"trawline_cli.commands.{module}"), function)
        status = command(arguments, Settings.from_environment()) or 0
        sys.stdout.flush()
    except TrawlineError as error:
        from trawline_cli.output import note

        note(f"trawline: {error}")
        status = 2 if isinstance(error, InvalidInput) else 1
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    sys.exit(status)


def _is_text(word: str) -> bool:
    return not any("\ud800" <= character <= "\udfff" for character in word)
