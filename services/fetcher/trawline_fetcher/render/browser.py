"""A Chromium process that can reach no network, and that never outlives the fetcher."""

import asyncio
import os
import signal
import tempfile
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from typing import Self

from trawline.runtime.chromium import NO_SANDBOX_REMEDY
from trawline_fetcher.render.devtools import DevTools
from trawline_fetcher.render.errors import NoBrowser, TabLost

# Whatever the fetcher does not answer itself goes to a proxy that cannot be found. The rule for
# names covers numeric addresses too.
_NO_NETWORK = (
    "--proxy-server=http://proxy.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
)
# The first three would give each page a new frame or process, and so an empty script cache.
_UNUSED_FEATURES = (
    *("BackForwardCache", "RenderDocument", "ProactivelySwapBrowsingInstance"),
    *("SpareRendererForSitePerProcess", "PaintHolding", "Prerender2", "HttpsUpgrades"),
    # A script that is compiled on another thread would run after its request has ended.
    "ScriptStreaming",
    *("MediaRouter", "WebRtcHideLocalIpsWithMdns", "Translate", "OptimizationHints"),
)
_FLAGS = (
    *_NO_NETWORK,
    f"--disable-features={','.join(_UNUSED_FEATURES)}",
    # If it had a process of its own, that one's end would fail a page's requests with no sign.
    "--enable-features=NetworkServiceInProcess,NetworkServiceInProcess2",
    *("--headless", "--remote-debugging-pipe", "--no-first-run", "--no-startup-window"),
    *("--disable-gpu", "--disable-3d-apis", "--disable-dev-shm-usage", "--disable-breakpad"),
    *("--disable-extensions", "--disable-sync", "--password-store=basic", "--use-mock-keychain"),
    *("--disable-renderer-backgrounding", "--disable-background-timer-throttling"),
    *("--block-new-web-contents", "--mute-audio", "--log-level=2", "--window-size=1280,900"),
    "--blink-settings=imagesEnabled=false",
    "--js-flags=--max-old-space-size=1024",
)
# Chromium takes commands on descriptors 3 and 4, and exits when they close, as they do however
# the fetcher ends. The shell then removes its files.
_WRAPPER = 'exec 3<&0 4>&1 </dev/null >&2; "$@"; rm -rf "$0"'
# The fetcher's other variables hold secrets.
_INHERITED = ("PATH", "LANG", "LD_LIBRARY_PATH", "FONTCONFIG_PATH", "CHROME_DEVEL_SANDBOX")
# Chromium puts a socket in it, and a socket's whole path may have about 100 characters.
_LONGEST_TEMPORARY_PATH = 55
_LONGEST_MESSAGE = 400 << 20
_START_SECONDS = 60
# One that is killed as it starts looks like one that cannot start.
_START_ATTEMPTS = 5
_EXIT_SECONDS = 5


class Browser:
    def __init__(self, process: Process) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._process, self._commands = process, process.stdin
        self._complaints = asyncio.create_task(_first_lines(process.stderr))
        self.devtools = DevTools(process.stdout, process.stdin)

    @classmethod
    async def start(cls, program: str, sandboxed: bool) -> Self:
        for _ in range(_START_ATTEMPTS):
            browser = cls(await _spawn(program, sandboxed))
            try:
                async with asyncio.timeout(_START_SECONDS):
                    await browser.devtools.call("", "Browser.getVersion")
                return browser
            except (TabLost, TimeoutError) as error:
                await browser.close()
                if isinstance(error, TimeoutError):
                    break
            except asyncio.CancelledError:
                browser._commands.close()
                raise
        raise NoBrowser(_why_not_started(await browser._complaints, sandboxed))

    async def close(self) -> None:
        self._commands.close()
        for overdue in (signal.SIGTERM, signal.SIGKILL):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), _EXIT_SECONDS)
                return
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, overdue)


async def _spawn(program: str, sandboxed: bool) -> Process:
    folder = tempfile.mkdtemp(prefix="trawline-browser-")
    flags = (*_FLAGS, f"--user-data-dir={folder}", *(() if sandboxed else ("--no-sandbox",)))
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    temporary = folder if len(folder) <= _LONGEST_TEMPORARY_PATH else "/tmp"
    return await asyncio.create_subprocess_exec(
        *("/bin/sh", "-c", _WRAPPER, folder, program, *flags),
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        env=inherited | {"HOME": folder, "TMPDIR": temporary},
        limit=_LONGEST_MESSAGE,
        start_new_session=True,
    )


async def _first_lines(stream: asyncio.StreamReader) -> str:
    """Reads to the end, so that the browser never blocks on a full pipe."""
    kept = b""
    while chunk := await stream.read(1 << 16):
        kept = (kept + chunk)[:4096]
    return kept.decode(errors="replace")


def _why_not_started(complaints: str, sandboxed: bool) -> str:
    if sandboxed and any(word in complaints.lower() for word in ("sandbox", "namespace")):
        return (
            f"Chromium's sandbox cannot start here: allow it user namespaces, {NO_SANDBOX_REMEDY}"
        )
    return f"Chromium did not start: {' '.join(complaints.split())[-300:] or 'it gave no reason'}"
