import subprocess
from collections.abc import Mapping
from pathlib import Path


class StackError(Exception):
    """A program could not be installed, or a server could not be started or stopped."""


def run(
    purpose: str,
    *command: str | Path,
    env: Mapping[str, str] | None = None,
    folder: Path | None = None,
) -> None:
    """Run a set-up command quietly, showing its output only if it fails."""
    result = subprocess.run(
        command, env=env, cwd=folder, capture_output=True, text=True, errors="replace"
    )
    if result.returncode:
        raise StackError(f"Could not {purpose}:\n{last_lines(result.stdout + result.stderr)}")


def last_lines(output: str) -> str:
    return "\n".join(output.splitlines()[-15:])
