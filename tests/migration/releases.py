"""The code of earlier releases, from the repository's history."""

import compileall
import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
# The release that wrote format 1.
FORMAT_1 = "ad18ce5"


def unpack_format_1(folder):
    """Returns the setting that makes `trawline` run that release's code."""
    folder.mkdir(exist_ok=True)
    archive = subprocess.run(["git", "archive", FORMAT_1], cwd=ROOT, capture_output=True)
    assert archive.returncode == 0, "this test needs the history: run `git fetch --unshallow`"
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    compileall.compile_dir(folder, quiet=1, rx=re.compile("/(tests|bench|ui)/"))
    packages = [folder / "core", folder / "cli", *folder.glob("services/*"), folder]
    return {"PYTHONPATH": os.pathsep.join(map(str, packages))}
