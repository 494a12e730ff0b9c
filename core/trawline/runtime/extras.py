"""Says how to add an extra to this installation."""

import shlex
import sys
from importlib.util import find_spec


def install_command(extra: str) -> str:
    """It names the extra's own packages and this Python, so it needs no clone and works anywhere.

    `trawline[extra]` would not do: a registry's package of that name is not this project.
    """
    from importlib.metadata import requires  # Slow to import.

    needs = (line.partition(";") for line in requires("trawline") or ())
    packages = [package for package, _, marker in needs if f"extra == '{extra}'" in marker]
    if find_spec("pip"):
        return shlex.join([sys.executable, "-m", "pip", "install", *packages])
    return shlex.join(["uv", "pip", "install", "--python", sys.executable, *packages])
