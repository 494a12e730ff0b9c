import argparse
import logging
import sys
from pathlib import Path

from deploy.stack import Stack, StackError


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m deploy.stack",
        description="Run Kafka, Redis and OpenSearch on loopback, without Docker.",
    )
    parser.add_argument(
        "action",
        choices=["up", "down", "erase"],
        help="start the servers, stop them, or stop them and delete their data",
    )
    parser.add_argument(
        "--folder",
        type=Path,
        default=Path(__file__).parents[2] / ".stack",
        help="where data, logs and settings are kept (default: .stack)",
    )
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("deploy").setLevel(logging.INFO)
    stack = Stack(args.folder)
    try:
        {"up": stack.up, "down": stack.down, "erase": stack.erase}[args.action]()
    except (StackError, OSError) as error:
        sys.exit(str(error))
    if args.action == "up":
        print((stack.folder / "env").read_text(), end="")


if __name__ == "__main__":
    main()
