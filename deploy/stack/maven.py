"""Downloads from Maven Central: Kafka's jars, as pom.xml lists them, and OpenSearch's plugins."""

import hashlib
import os
import shutil
import ssl
import tempfile
import warnings
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, pkcs12

from deploy.stack.errors import run
from deploy.stack.programs import cached, java_home, program

POM = Path(__file__).with_name("pom.xml")
DEPENDENCY_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1"
# Java wants a password on a trust store, although it holds only public certificates.
TRUST_PASSWORD = "changeit"


def kafka_jars() -> Path:
    """Return the folder of jars, downloading them first if need be."""
    return cached(f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}", _download_kafka)


def _download_kafka(folder: Path) -> None:
    options = (f"--file={shutil.copy(POM, folder)}", "-DincludeScope=runtime")
    _download("Kafka", folder, *options, f"{DEPENDENCY_PLUGIN}:copy-dependencies")


def unzip_artifact(artifact: str, folder: Path) -> None:
    """Unpack `group:name:version:zip` into the folder."""
    with tempfile.TemporaryDirectory() as scratch:
        _download(artifact, Path(scratch), f"-Dartifact={artifact}", f"{DEPENDENCY_PLUGIN}:copy")
        shutil.unpack_archive(next(Path(scratch).glob("*.zip")), folder)


def _download(what: str, folder: Path, *arguments: str) -> None:
    env = dict(os.environ)
    # The machine's own Maven comes first, since it has the machine's mirrors and certificates.
    own_maven = shutil.which("mvn")
    if not own_maven:
        env["JAVA_HOME"] = str(java_home("mvn"))
    bundle = ssl.get_default_verify_paths().cafile
    if bundle and (not own_maven or "SSL_CERT_FILE" in env):
        trust = _trust_options(Path(bundle), folder / "trust.p12")
    else:
        trust = []
    run(
        f"download {what}",
        own_maven or program("mvn"),
        "--batch-mode",
        "--quiet",
        "--strict-checksums",
        f"-DoutputDirectory={folder}",
        *trust,
        *arguments,
        env=env,
    )


def _trust_options(bundle: Path, store: Path) -> list[str]:
    """Make Java, which cannot read PEM files, trust the certificates in one."""
    # Common bundles hold old roots with a serial number of zero, which draws a warning.
    with warnings.catch_warnings(action="ignore"):
        roots = x509.load_pem_x509_certificates(bundle.read_bytes())
    entries = [pkcs12.PKCS12Certificate(root, b"%d" % n) for n, root in enumerate(roots)]
    encryption = BestAvailableEncryption(TRUST_PASSWORD.encode())
    store.write_bytes(pkcs12.serialize_java_truststore(entries, encryption))
    return [
        f"-Djavax.net.ssl.trustStore={store}",
        f"-Djavax.net.ssl.trustStorePassword={TRUST_PASSWORD}",
    ]
