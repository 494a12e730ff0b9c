"""Streamlit's page with the dashboard's scripts in it, so that they run before any input."""

from importlib.resources import files

from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse
from starlette.routing import Route

from trawline_ui.app import STATIC
from trawline_ui.gate import SIGN_OUT_PATH

_SCRIPTS = ("address.js", "place.js", "connection.js", "saved_copy.js")
_SIGN_OUT = (
    f'<form class="sign-out" method="post" action="{SIGN_OUT_PATH}" hidden>'
    "<button>Sign out</button></form>"
)


def routes(has_password: bool) -> list[Route]:
    page = _page(has_password)

    def send_page(_: Request) -> HTMLResponse:
        return HTMLResponse(page, headers={"Cache-Control": "no-store"})

    # A POST is a sign-in form that was still open when another tab signed in.
    views = [Route(path, send_page, methods=["GET", "POST"]) for path in ("/", "/{view}")]
    return [*map(_script, _SCRIPTS), *views]


def _page(has_password: bool) -> str:
    scripts = "".join(f'<script type="module" src="/trawline/{n}"></script>' for n in _SCRIPTS)
    page = files("streamlit").joinpath("static/index.html").read_text()
    page = page.replace("<head>", f"<head>{scripts}", 1)
    return page.replace("</body>", f"{_SIGN_OUT}</body>") if has_password else page


def _script(name: str) -> Route:
    headers = {"Cache-Control": "no-cache"}
    return Route(f"/trawline/{name}", lambda _: FileResponse(STATIC / name, headers=headers))
