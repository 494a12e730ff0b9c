"""Streamlit's page with the dashboard's scripts in it, so that they run before any input."""

from importlib.resources import files

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from trawline_ui.app import STATIC

_STATIC_PATH = "/trawline/static"
_SCRIPTS = ("address.js", "place.js")


def routes() -> list[BaseRoute]:
    scripts = "".join(f'<script type="module" src="{_STATIC_PATH}/{n}"></script>' for n in _SCRIPTS)
    page = files("streamlit").joinpath("static/index.html").read_text()
    page = page.replace("<head>", f"<head>{scripts}", 1)

    async def send_page(_: Request) -> Response:
        return HTMLResponse(page, headers={"Cache-Control": "no-store"})

    static = Mount(_STATIC_PATH, StaticFiles(directory=STATIC))
    return [static, Route("/", send_page), Route("/{view}", send_page)]
