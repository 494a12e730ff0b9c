"""The dashboard's process: serves the app on a socket that `launch` has opened."""

import os
import socket
import sys
import threading

import streamlit as st
import uvicorn
from starlette.routing import Route
from streamlit.web.bootstrap import load_config_options

from trawline.net.listening import is_loopback
from trawline.settings import Settings
from trawline_ui import box_preview, shell
from trawline_ui.app import main
from trawline_ui.download import DOWNLOAD_PATH, send_download
from trawline_ui.gate import Gate

_OPTIONS = {
    "browser.gatherUsageStats": False,
    "client.allowedOrigins": [],
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "minimal",
    "global.developmentMode": False,
    "logger.level": "error",
    "runner.postScriptGC": False,
    "server.baseUrlPath": "",
    "server.enableAgentApi": False,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "theme.baseRadius": "6px",
    "theme.headingFontSizes": ["1.75rem", "1.25rem", "1.05rem"],
    "theme.light.primaryColor": "#0b6a8f",
    "theme.dark.primaryColor": "#2389b0",
}


def serve(listener: socket.socket) -> None:
    password = Settings.from_environment().ui_password
    own = [Route(DOWNLOAD_PATH, send_download), *box_preview.routes()]
    app = st.App(main, routes=[*own, *shell.routes(bool(password))])
    load_config_options(_OPTIONS)
    gate = Gate(app, password, loopback_only=is_loopback(listener.getsockname()[0]))
    config = uvicorn.Config(gate, log_level="error", timeout_graceful_shutdown=1)
    uvicorn.Server(config).run([listener])


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    serve(socket.socket(fileno=int(sys.argv[1])))
