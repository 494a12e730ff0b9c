"""Websites to crawl, on loopback addresses only: folders under nginx, or generated pages."""

import socket
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from ipaddress import IPv4Address
from pathlib import Path

import psutil
import trustme

from bench.tools import BenchError, Command, Server, go_program, scratch
from deploy.stack import ports, program

FIRST_ADDRESS = IPv4Address("127.1.0.0")

NGINX_CONFIG = """
daemon off;
master_process off;
# With no workers to start, these only have to exist.
user root root;
pid nginx.pid;
events {{ worker_connections 4096; }}
http {{
    types {{
        text/html html htm; application/xhtml+xml xhtml; text/plain txt; text/markdown md;
        application/pdf pdf; application/xml xml; text/css css; text/javascript js;
        image/png png; image/svg+xml svg; application/json json;
    }}
    default_type {default_type};
    log_format timed '$msec $request_time $status $scheme://$http_host$request_uri';
    access_log access.log timed;
    log_not_found off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    scgi_temp_path temp; uwsgi_temp_path temp;
    autoindex on;
    sendfile on;
    tcp_nopush on;
    keepalive_requests 10000000;
    {tls}
    {servers}
}}
"""
NGINX_TLS = "ssl_certificate site.pem; ssl_certificate_key site.pem; gzip on; gzip_static on;"


@dataclass(frozen=True)
class Request:
    start: float  # Seconds since the epoch, to the millisecond.
    status: int
    url: str


@dataclass(frozen=True)
class Sites:
    """Running sites. `seeds` holds the root URL of each."""

    seeds: list[str]
    process: psutil.Process
    folder: Path
    ca_file: Path | None = None

    def settings(self) -> dict[str, str]:
        """Return the environment variables that let Trawline reach these sites."""
        trust = {"TRAWLINE_CA_FILE": str(self.ca_file)} if self.ca_file else {}
        return {"TRAWLINE_ALLOW_NETWORKS": "127.0.0.0/8", **trust}

    def requests(self) -> list[Request]:
        """Return the requests answered since the start, or since `clear_log`."""
        rows = (line.split(" ", 3) for line in self._log.read_text().splitlines())
        return [Request(float(end) - float(took), int(code), url) for end, took, code, url in rows]

    def requests_per_url(self) -> Counter[str]:
        return Counter(request.url for request in self.requests())

    def first_request_time(self) -> float:
        if not (requests := self.requests()):
            raise BenchError("The sites received no request.")
        return min(request.start for request in requests)

    def clear_log(self) -> None:
        self._log.write_bytes(b"")

    @property
    def _log(self) -> Path:
        return self.folder / "access.log"


class GeneratedSites(Sites):
    def words(self) -> list[str]:
        """Return the vocabulary, commonest word first. Frequency falls as 1/rank."""
        return (self.folder / "words.txt").read_text().split()


@contextmanager
def serve_folders(
    folders: Sequence[Path],
    *,
    tls: bool = False,
    default_type: str = "application/octet-stream",
    extra: str = "",
) -> Iterator[Sites]:
    """Serve each folder on an address of its own. TLS comes with gzip, from NAME.gz if present."""
    hosts, port = _addresses(len(folders)), ports.spare()
    servers = "\n".join(
        f'server {{ listen {host}:{port} {"ssl" if tls else ""}; root "{folder.resolve()}"; }}'
        for host, folder in zip(hosts, folders, strict=True)
    )
    with scratch() as home:
        config = home / "nginx.conf"
        config.write_text(
            NGINX_CONFIG.format(
                tls=NGINX_TLS if tls else "", servers=extra + servers, default_type=default_type
            )
        )
        ca_file = _certify(hosts, home) if tls else None
        command: Command = [program("nginx"), "-p", home, "-c", config, "-e", "stderr"]
        with Server(command, home / "server.log") as server:
            server.wait_for(lambda: _is_listening(hosts[-1], port))
            seeds = [f"{'https' if tls else 'http'}://{host}:{port}/" for host in hosts]
            yield Sites(seeds, server.process, home, ca_file)


@contextmanager
def serve_generated(
    *,
    hosts: int = 2000,
    pages_per_host: int = 5,
    latency_ms: int = 100,
    page_bytes: int = 150_000,
    fanout: int = 10,
    back_links: int = 30,
) -> Iterator[GeneratedSites]:
    """Serve made-up pages that are the same on every run.

    A host's pages are `/`, `/p/1.html`, `/p/2.html` and so on. Each links to the next `fanout`
    pages of a tree and to `back_links` earlier ones, and its title ends in `h<host>p<page>`.
    A page holds its links and one paragraph even if they exceed `page_bytes`.
    """
    addresses, port = _addresses(hosts), ports.spare()
    with scratch() as home:
        (home / "hosts.txt").write_text("".join(f"{host}:{port}\n" for host in addresses))
        flags = {
            "hosts": home / "hosts.txt",
            "log": home / "access.log",
            "words": home / "words.txt",
            "pages": pages_per_host,
            "latency": f"{latency_ms}ms",
            "bytes": page_bytes,
            "fanout": fanout,
            "back-links": back_links,
        }
        options = [f"-{name}={value}" for name, value in flags.items()]
        with Server([go_program("generator"), *options], home / "server.log") as server:
            server.wait_for(lambda: _is_listening(addresses[-1], port))
            seeds = [f"http://{host}:{port}/" for host in addresses]
            yield GeneratedSites(seeds, server.process, home)


def _addresses(count: int) -> list[str]:
    # 250 to a block, so that none ends in .0 or .255.
    return [str(FIRST_ADDRESS + number // 250 * 256 + number % 250 + 1) for number in range(count)]


def _certify(hosts: Sequence[str], folder: Path) -> Path:
    authority = trustme.CA()
    certificate = authority.issue_cert(*hosts)
    certificate.private_key_and_cert_chain_pem.write_to_path(folder / "site.pem")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    return folder / "ca.pem"


def _is_listening(host: str, port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0
