"""Exports to a real S3 server: SeaweedFS on loopback."""

import json
import os
import socket
from contextlib import suppress
from pathlib import Path

import pyarrow.parquet
import pytest
from s3fs import S3FileSystem

from deploy.stack import ports, program
from deploy.stack.process import Daemon, Launch
from tests.export.pages import FILE_FORMATS, failing_after, many_pages, page, removed, write
from trawline.errors import InvalidInput, Unavailable

LOGIN = {"AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "tester-secret"}


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weed")
    numbers = set()
    while len(numbers) < 8:
        numbers.add(ports.spare())
    servers = ("master", "volume", "filer", "s3")
    names = [f"{server}.port{kind}" for server in servers for kind in ("", ".grpc")]
    chosen = dict(zip(names, numbers, strict=True))
    options = chosen | {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "s3.ip.bind": "127.0.0.1",
        "s3.port.iceberg": 0,
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 50,
        "volume.minFreeSpace": 0,
        "filer.localSocket": "filer.sock",
        "s3.localSocket": "s3.sock",
    }
    command = [program("weed"), "server", "-s3", *(f"-{k}={v}" for k, v in options.items())]
    daemon = Daemon("weed", folder)

    def ready():
        with suppress(OSError), socket.create_connection(("127.0.0.1", chosen["s3.port"])):
            return True
        return False

    try:
        daemon.start(Launch(command, folder, LOGIN), ready)
        yield f"http://127.0.0.1:{chosen['s3.port']}"
    finally:
        daemon.kill()
        for server in servers:  # These sockets have no option that moves them.
            port = chosen[f"{server}.port.grpc"]
            Path(f"/tmp/seaweedfs-{server}-grpc-{port}.sock").unlink(missing_ok=True)


@pytest.fixture
def store(endpoint, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    settings = LOGIN | {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_MAX_ATTEMPTS": "1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    store = S3FileSystem(skip_instance_cache=True, use_listings_cache=False)
    store.makedirs("exports", exist_ok=True)
    return store


@pytest.mark.parametrize("format", FILE_FORMATS)
def test_each_file_format(store, format):
    assert write([page()], format, f"s3://exports/{format}") == 1
    assert (b"PAR1" if format == "parquet" else b"intro.html") in store.cat(f"exports/{format}")


def test_an_object_of_several_parts(store):
    write(many_pages(40, 500_000), "parquet", "s3://exports/large")
    assert store.size("exports/large") > 16 << 20
    assert pyarrow.parquet.read_table("exports/large", filesystem=store).num_rows == 40


@pytest.mark.parametrize("size", [100, 500_000])
def test_a_failed_export_keeps_the_old_object_and_leaves_no_upload(store, size):
    write([page()], "jsonl", "s3://exports/kept")
    with pytest.raises(Unavailable, match="index is down"):
        write(failing_after(20, size), "jsonl", "s3://exports/kept")
    assert json.loads(store.cat("exports/kept"))["title"] == "Café"
    assert not store.list_multipart_uploads("exports")


def test_markdown_files_are_added_and_removed(store):
    write([page(), page("https://example.com/old")], "markdown", "s3://exports/md")
    write(
        [removed("https://example.com/old"), removed("https://a.test/")],
        "markdown",
        "s3://exports/md/",
    )
    (name,) = store.find("exports/md")
    assert name.startswith("exports/md/example.com/docs/intro-")


def test_a_wrong_key(store, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(InvalidInput, match=r"cannot write 's3://exports/out'.*signature"):
        write([page()], "jsonl", "s3://exports/out")


@pytest.mark.parametrize("format", ["jsonl", "markdown"])
def test_an_unreachable_store(store, monkeypatch, format):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(Unavailable, match="cannot write 's3://exports/out': Could not connect"):
            write([page()], format, "s3://exports/out")
