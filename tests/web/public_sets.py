"""Public test sets, which are kept beside the repository."""

from pathlib import Path

import pytest


def public_set(name):
    folder = Path(__file__).resolve().parents[3] / "shared" / "data" / name
    if not folder.is_dir():
        pytest.skip(f"the {name} test set is absent")
    return folder
