"""A single OpenSearch node, run as `nobody` when the caller is root, whom it refuses."""

import json
import os
import pwd
import stat
import tempfile
from collections.abc import Sequence
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlsplit

from deploy.stack.errors import run
from deploy.stack.maven import unzip_artifact
from deploy.stack.process import Launch
from deploy.stack.programs import PACKAGES, cache, cached, install, label_of

# Its version must be the server's.
KNN_PLUGIN = "org.opensearch.plugin:opensearch-knn:3.5.0.0:zip"

_HOME = Path("libexec", "opensearch")

SETTINGS = {
    "discovery.type": "single-node",
    "cluster.routing.allocation.disk.threshold_enabled": "false",
    # Counts uncollected garbage as memory in use, which only suits a concurrent collector.
    "indices.breaker.total.use_real_memory": "false",
}

JVM_OPTIONS = [
    "-Xms2g",
    "-Xmx2g",
    # Has no background threads to compete with the crawler, unlike G1, the default.
    "-XX:+UseSerialGC",
    "-XX:-AlwaysPreTouch",
    "-XX:+UseCompactObjectHeaders",
    "-XX:+ExitOnOutOfMemoryError",
    # The rest is what OpenSearch's own jvm.options sets on this JDK.
    "-Djava.io.tmpdir=${OPENSEARCH_TMPDIR}",
    "--add-modules=jdk.incubator.vector",
    "-javaagent:agent/opensearch-agent.jar",
    "-Dorg.apache.lucene.store.MMapDirectory.sharedArenaMaxPermits=1",
]

LOGGING = """\
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = [%d{ISO8601}][%-5p][%c{1.}] [%node_name] %m%n
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
"""


def prepare(home: Path, ports: Sequence[int]) -> Launch:
    prefix = cached(f"{label_of('opensearch')}_knn", _install_with_knn)
    user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
    # The start script splits its JVM options at spaces, so the temporary folder cannot have any.
    unusable = " " in str(home) or (user and not _is_open_to_all(home.parent))
    if unusable and not home.exists():
        _link_into_cache(home)
    home = home.resolve()
    _configure(home, ports)
    if user:
        # Root's umask may have closed the install to other users.
        run("open OpenSearch's install", "chmod", "a+rX", cache())
        run("open OpenSearch's install", "chmod", "-R", "a+rX", prefix)
        run("hand over OpenSearch's data", "chown", "-hR", f"{user.pw_uid}:{user.pw_gid}", home)
    env = {
        "OPENSEARCH_JAVA_HOME": str(prefix / "lib" / "jvm"),
        "OPENSEARCH_PATH_CONF": str(home / "config"),
        "OPENSEARCH_TMPDIR": str(home / "tmp"),
    }
    return Launch([prefix / _HOME / "bin" / "opensearch"], home, env, user)


def _install_with_knn(prefix: Path) -> None:
    install(PACKAGES["opensearch"], prefix)
    unzip_artifact(KNN_PLUGIN, prefix / _HOME / "plugins" / "opensearch-knn")


def is_ready(address: str) -> bool:
    return _get(address, "/_cluster/health?wait_for_status=yellow&timeout=1s") is not None


def is_outdated(address: str) -> bool:
    """Whether it answers, but was started without the plugin."""
    plugins = _get(address, "/_cat/plugins?h=component")
    return plugins is not None and b"opensearch-knn" not in plugins.split()


def _get(address: str, path: str) -> bytes | None:
    connection = HTTPConnection(urlsplit(address).netloc, timeout=5)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.read() if response.status == HTTPStatus.OK else None
    except (OSError, HTTPException):
        return None
    finally:
        connection.close()


def _configure(home: Path, ports: Sequence[int]) -> None:
    config = home / "config"
    for folder in (config, home / "tmp"):
        folder.mkdir(parents=True, exist_ok=True)
    settings = SETTINGS | {
        "network.host": "127.0.0.1",
        "http.port": ports[0],
        "transport.port": ports[1],
        "path.data": str(home / "data"),
        "path.logs": str(home / "logs"),
    }
    # JSON is valid YAML, and quotes any path correctly.
    (config / "opensearch.yml").write_text(json.dumps(settings, indent=2))
    (config / "jvm.options").write_text("\n".join(JVM_OPTIONS))
    (config / "log4j2.properties").write_text(LOGGING)


def _is_open_to_all(folder: Path) -> bool:
    return all(step.stat().st_mode & stat.S_IXOTH for step in (folder, *folder.parents))


def _link_into_cache(home: Path) -> None:
    """Keep the node's files where it can use them, with a link in the usual place."""
    home.unlink(missing_ok=True)
    home.symlink_to(tempfile.mkdtemp(prefix="opensearch-node-", dir=cache()))
