import socket
import subprocess
import sys
import threading
from contextlib import suppress

import psutil
import pytest
from playwright.sync_api import expect

from tests.dashboard.running import trawline
from tests.deployment import wait_until
from trawline.errors import InvalidInput, WrongState
from trawline.settings import Settings
from trawline_cli.sample_site import SAMPLE_QUERY
from trawline_ui.launch import dashboard


@pytest.fixture
def unused_address():
    """Held, so that nothing else can answer there."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"


def server_on(url, parent):
    port = int(url.split(":")[2].partition("/")[0])
    for child in psutil.Process(parent).children():
        with suppress(psutil.Error):
            if any(connection.laddr.port == port for connection in child.net_connections()):
                return child
    raise AssertionError(f"no child serves {url}")


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_listening_beyond_loopback_needs_a_password(unused_address):
    starting = dashboard(Settings(ui_listen="0.0.0.0:0"), unused_address)
    with pytest.raises(InvalidInput, match="TRAWLINE_UI_PASSWORD"), starting:
        pass


def test_a_port_in_use_is_named(unused_address):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        settings = Settings(ui_listen=f"127.0.0.1:{taken.getsockname()[1]}")
        with pytest.raises(WrongState, match="in use"), dashboard(settings, unused_address):
            pass


def test_importing_the_launcher_leaves_streamlit_alone():
    code = "import sys, trawline_ui.launch; sys.exit('streamlit' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_missing_api_is_explained_and_a_death_is_reported(browser, unused_address):
    died = threading.Event()
    with dashboard(Settings(ui_listen="127.0.0.1:0"), unused_address, died.set) as url:
        with browser.new_page() as tab:
            tab.goto(url)
            expect(tab.get_by_role("alert")).to_contain_text("trawline up")
        assert not died.is_set()
        server_on(url, None).kill()
        assert died.wait(30)


def test_the_demo_needs_no_settings_and_its_dashboard_ends_with_it(tmp_path):
    with trawline("demo", tmp_path) as demo:
        assert "16 indexed, 2 skipped, 1 failed" in demo.log.read_text()
        assert demo.url.endswith(f"/?q={SAMPLE_QUERY}")
        server = server_on(demo.url, demo.process.pid)
        demo.process.kill()
        wait_until(lambda: has_ended(server), "the dashboard to end")
