"""Trawline's benchmarks. With no subcommand, `crawl` runs."""

import argparse
import resource
import sys

from bench import (
    completeness,
    crawl,
    export,
    features,
    history,
    interfaces,
    link_check,
    markdown,
    politeness,
    render_peers,
    scale,
    script_sites,
    search_exactness,
    search_quality,
    vector_latency,
)
from bench.tools import BenchError
from deploy.stack import StackError

# Each module has `configure(parser)` and `main(options)`, and its docstring is its help.
BENCHMARKS = {
    "crawl": crawl,
    "export": export,
    "features": features,
    "history": history,
    "link-check": link_check,
    "markdown": markdown,
    "interfaces": interfaces,
    "scale": scale,
    "completeness": completeness,
    "politeness": politeness,
    "render-peers": render_peers,
    "script-sites": script_sites,
    "search-exactness": search_exactness,
    "search-quality": search_quality,
    "vector-latency": vector_latency,
}


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    subcommands = parser.add_subparsers(dest="benchmark")
    for name, module in BENCHMARKS.items():
        module.configure(subcommands.add_parser(name, help=module.__doc__))
    if not arguments or arguments[0] not in [*BENCHMARKS, "-h", "--help"]:
        arguments = ["crawl", *arguments]
    options = parser.parse_args(arguments)
    # A broad crawl holds thousands of sockets, and the usual soft limit is 1,024.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    try:
        BENCHMARKS[options.benchmark].main(options)
    except (BenchError, StackError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(sys.argv[1:])
