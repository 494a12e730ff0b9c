import shlex
import sys
import tomllib
from pathlib import Path

import pytest

from trawline.runtime.extras import install_command

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]


@pytest.mark.parametrize("extra", ["render", "s3", "semantic"])
@pytest.mark.parametrize("has_pip", [True, False])
def test_an_extra_is_installed_into_this_python_with_no_clone(extra, has_pip, monkeypatch):
    if not has_pip:
        monkeypatch.setitem(sys.modules, "pip", None)
    words, packages = shlex.split(install_command(extra)), PROJECT["optional-dependencies"][extra]
    assert sorted(words[-len(packages) :]) == sorted(packages)
    assert sys.executable in words
    assert has_pip or words[0] == "uv"
