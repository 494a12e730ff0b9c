"""Finds the browser that renders pages, or says what to install."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from trawline.errors import WrongState, quoted
from trawline.runtime.extras import install_command
from trawline.settings import Settings

# The headless shells come first, since they take less CPU for each page.
_PROGRAMS = (
    *("chromium-headless-shell", "chrome-headless-shell", "chromium", "chromium-browser"),
    *("google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
)
_GET_CHROMIUM = (
    "`apt install chromium-headless-shell` or `playwright install --only-shell chromium`"
)
NO_SANDBOX_REMEDY = "or set TRAWLINE_RENDER_UNSANDBOXED=true if you trust every site you crawl"


def find_chromium(settings: Settings) -> str:
    """The program's path. Raises WrongState if pages cannot be rendered here."""
    program = shutil.which(settings.chromium) if settings.chromium else _installed()
    if not find_spec("graphql"):
        also = "" if program else f", then {_GET_CHROMIUM}"
        raise WrongState(f"rendering needs an extra: `{install_command('render')}`{also}")
    if settings.chromium and not program:
        raise WrongState(f"TRAWLINE_CHROMIUM: there is no program {quoted(settings.chromium)}")
    if not program:
        raise WrongState(f"rendering needs Chromium: {_GET_CHROMIUM}")
    if os.geteuid() == 0 and not settings.render_unsandboxed:
        raise WrongState(
            f"Chromium has no sandbox as root: run Trawline as another user, {NO_SANDBOX_REMEDY}"
        )
    return program


def describe_chromium(settings: Settings) -> str:
    """For `trawline doctor`."""
    try:
        program = find_chromium(settings)
    except WrongState as error:
        return f"off: {error}"
    return f"{program}, with no sandbox" if settings.render_unsandboxed else program


def _installed() -> str | None:
    return next(filter(None, map(shutil.which, _PROGRAMS)), None) or _downloaded_by_playwright()


def _downloaded_by_playwright() -> str | None:
    default = platformdirs.user_cache_path("ms-playwright")
    folder = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or default)
    patterns = ("chromium_headless_shell-*/*/*headless?shell", "chromium-*/*/chrome")
    newest = (max(map(str, folder.glob(pattern)), default="") for pattern in patterns)
    return next(filter(None, newest), None)
