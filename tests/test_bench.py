"""The benchmarks are too slow to run here, but they borrow from the tests and the services."""

import pytest

from bench.__main__ import BENCHMARKS, main


def test_every_benchmark_can_be_loaded(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--help"])
    listed = capsys.readouterr().out
    assert [name for name in BENCHMARKS if name not in listed] == []
