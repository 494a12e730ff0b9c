"""A Redis and an OpenSearch that want TLS and a password."""

from base64 import b64encode
from contextlib import contextmanager
from hashlib import sha1
from urllib.parse import quote

import trustme

from deploy.stack import ports, program, redis
from tests.deploy.nginx import nginx
from tests.deploy.tools import running

# The characters that a URL needs escaped.
PASSWORD = "s3cret/p@ss:word"
IN_URL = quote(PASSWORD, safe="")

NGINX_DIRECTIVES = """
ssl_certificate server.pem; ssl_certificate_key server.pem;
auth_basic opensearch; auth_basic_user_file users;
location / {{ proxy_pass {upstream}; proxy_set_header Authorization ""; }}
"""


def certify(folder):
    """Write ca.pem, and server.pem with a key and certificate for 127.0.0.1."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1")
    certificate.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")


@contextmanager
def secured_redis(folder):
    port = ports.spare()
    command = [
        *(program("redis-server"), *redis.OPTIONS, "--requirepass", PASSWORD),
        *("--bind", "127.0.0.1", "--port", "0", "--tls-port", str(port)),
        *("--tls-cert-file", "server.pem", "--tls-key-file", "server.pem"),
        *("--tls-auth-clients", "no"),
    ]
    with running(command, folder / "redis.log", ready=lambda: not ports.is_free(port)):
        yield f"rediss://:{IN_URL}@127.0.0.1:{port}?ssl_ca_certs={quote(str(folder / 'ca.pem'))}"


@contextmanager
def secured_opensearch(folder, upstream):
    """nginx stands in for the security plugin, in front of the real server."""
    digest = b64encode(sha1(PASSWORD.encode()).digest()).decode()
    (folder / "users").write_text(f"trawline:{{SHA}}{digest}\n")
    with nginx(folder, NGINX_DIRECTIVES.format(upstream=upstream), tls=True) as address:
        yield f"https://trawline:{IN_URL}@{address}"
