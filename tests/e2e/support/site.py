"""A web server on loopback, for the tools that make requests."""

import contextlib
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from . import PATIENCE_SECONDS


@dataclass
class Visit:
    method: str
    target: str
    headers: object
    body: bytes


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.url_by_name = f"http://localhost:{self.server_port}"
        self.pages = {}
        self.visits = []
        self.connections = 0
        self.is_stalling = threading.Event()
        self.was_left = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def serve(self, path, body="", content_type="text/html", status=200, headers=None):
        """Returns the page's URL. With the body None, a request for it is never answered."""
        content = body.encode() if isinstance(body, str) else body
        self.pages[path] = (status, {"Content-Type": content_type, **(headers or {})}, content)
        return self.url + path

    def redirect(self, path, location, status=302):
        return self.serve(path, status=status, headers={"Location": location})

    def verify_request(self, _request, _address):
        self.connections += 1
        return True

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    timeout = PATIENCE_SECONDS

    def answer(self):
        site = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site.visits.append(Visit(self.command, self.path, self.headers, body))
        status, headers, content = site.pages.get(self.path, (404, {}, b"no such page"))
        if content is None:
            site.is_stalling.set()
            self.rfile.read()
            site.was_left.set()
            return
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        with contextlib.suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_arguments):
        pass
