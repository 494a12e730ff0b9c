"""A real nginx on loopback."""

from contextlib import contextmanager

from deploy.stack import ports, program
from tests.deploy.tools import running

_CONFIG = """
daemon off; master_process off; user root root; pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    scgi_temp_path temp; uwsgi_temp_path temp;
    server {{
        listen {address}{ssl};
        {directives}
    }}
}}
"""


@contextmanager
def nginx(folder, directives, tls=False):
    """Yields the address of one server that has these directives."""
    port = ports.spare()
    address, ssl = f"127.0.0.1:{port}", " ssl" if tls else ""
    config = _CONFIG.format(address=address, ssl=ssl, directives=directives)
    (folder / "nginx.conf").write_text(config)
    command = [program("nginx"), "-p", folder, "-c", folder / "nginx.conf", "-e", "stderr"]
    with running(command, folder / "nginx.log", ready=lambda: not ports.is_free(port)):
        yield address
