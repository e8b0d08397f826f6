"""A real nginx on loopback that puts TLS and HTTP/2 in front of a plain server."""

import contextlib
import getpass
import shutil
import socket
import ssl
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

UNPACKED = Path(__file__).resolve().parent.parent / "build-nginx/usr/sbin/nginx"

CONFIGURATION = """
daemon off;
user {user};
pid nginx.pid;
worker_rlimit_nofile 8192;
events {{ worker_connections 4096; }}
http {{
    log_format connections '$connection $server_protocol';
    access_log connections.log connections;
    client_body_temp_path .;
    proxy_temp_path .;
    fastcgi_temp_path .;
    uwsgi_temp_path .;
    scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port} ssl http2;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        ssl_protocols TLSv1.3;
        http2_max_concurrent_streams 100;
        client_max_body_size 0;
        location / {{
            proxy_pass {upstream};
            proxy_http_version 1.1;
            proxy_buffering off;
        }}
    }}
}}
"""


class Front(NamedTuple):
    url: str
    folder: Path

    @property
    def bundle(self) -> Path:
        """The system's certificates and this server's, so that loading it costs what is usual."""
        return self.folder / "bundle.pem"

    def connections(self) -> set[str]:
        """Those that have carried a whole request, each as its number and protocol."""
        return set((self.folder / "connections.log").read_text().splitlines())


def make_certificate(folder: Path) -> None:
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem"]
    name = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    command = ["openssl", "req", "-x509", "-days", "1", *key, *name, "-out", "certificate.pem"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    usual = Path(ssl.get_default_verify_paths().openssl_cafile).read_bytes()
    (folder / "bundle.pem").write_bytes(usual + (folder / "certificate.pem").read_bytes())


@contextlib.contextmanager
def nginx(upstream: str) -> Iterator[Front]:
    """It inherits a socket that is listening already, so there is nothing to wait for."""
    program = str(UNPACKED) if UNPACKED.exists() else shutil.which("nginx") or "nginx"
    with (
        tempfile.TemporaryDirectory() as name,
        socket.create_server(("127.0.0.1", 0), backlog=4096) as listener,
    ):
        folder, port = Path(name), listener.getsockname()[1]
        listener.setblocking(False)
        make_certificate(folder)
        (folder / "nginx.conf").write_text(
            CONFIGURATION.format(port=port, upstream=upstream, user=getpass.getuser())
        )
        with subprocess.Popen(
            [program, "-p", name, "-c", "nginx.conf", "-e", "errors.log"],
            env={"NGINX": f"{listener.fileno()};"},
            pass_fds=[listener.fileno()],
        ) as server:
            try:
                yield Front(f"https://localhost:{port}", folder)
            finally:
                server.terminate()
