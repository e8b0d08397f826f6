"""A loopback server that speaks the providers' APIs and is as strict as they are."""

import contextlib
import json
import queue
import re
import socket
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from . import anthropic, chat, gemini, openai_spec, responses
from .exchange import Exchange
from .messages import InvalidRequestError, Request, Usage, require

WIRES = {"messages": anthropic, "responses": responses}
# Where Ollama and Docker Model Runner take a POST that is no prompt.
PAGE_ENDINGS = ("/api/generate", "/_configure")


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.exchanges = []
        self.rejections = []
        # What a local server says about itself: from "GET /path" to JSON, or a function for it.
        # JSON with an "error" is sent as a 404.
        self.pages = {}
        self.page_requests = []  # each is "GET /path" with its body
        self._inboxes = defaultdict(queue.SimpleQueue)
        self._refusals = {}
        self._player = None
        self._lock = threading.Lock()
        self._start()

    def _start(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @contextlib.contextmanager
    def unplugged(self):
        """Refuses new connections meanwhile, and keeps its port."""
        self.shutdown()
        self.socket.close()
        self.socket = socket.socket()
        self.server_bind()
        try:
            yield
        finally:
            self.server_activate()
            self._start()

    def inbox(self, subject):
        """The queue of one conversation's exchanges."""
        with self._lock:
            return self._inboxes[subject]

    def admit(self, connection, wire, request):
        with self._lock:
            exchange = Exchange(connection, wire, request, len(self.exchanges))
            self.exchanges.append(exchange)
            inbox = self._inboxes[request.subject]
        if request.subject in self._refusals:
            exchange.refuse(*self._refusals[request.subject])
        elif not (self._player and self._player(exchange)):
            inbox.put(exchange)
        return exchange

    def refuse_all(self, subject, *refusal):
        """Answers every request of a conversation as Exchange.refuse would, however many come."""
        self._refusals[subject] = refusal

    def play(self, player):
        """Offers each request to `player` first, which returns true if it has answered."""
        self._player = player

    def requests(self, subject=None):
        return [exchange.request for exchange in self._about(subject)]

    def ledger(self, subject=None):
        """The usage reported to one conversation, or to all."""
        return sum((exchange.reported_usage for exchange in self._about(subject)), Usage())

    def unanswered(self):
        return [each.request.subject for each in self.exchanges if not each.answered.is_set()]

    def drop_unanswered(self):
        with self._lock:
            self._inboxes.clear()
        for exchange in self.exchanges:
            exchange.answered.set()

    def close(self):
        self.shutdown()
        self.server_close()
        for exchange in self.exchanges:
            exchange.answered.set()

    def _about(self, subject):
        return [each for each in self.exchanges if subject in (None, each.request.subject)]


def _wire_for(path):
    if gemini.model_in(path):
        return gemini
    last_part = path.partition("?")[0].rpartition("/")[2]
    return WIRES.get(last_part, chat)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def _serve_page(self, body):
        name = f"{self.command} {self.path}"
        self.server.page_requests.append((name, body))
        page = self.server.pages.get(name)
        exchange = Exchange(self.connection, chat, None, 0)
        if page is None:
            exchange.respond(404, "404 page not found", "text/plain")
        else:
            content = page() if callable(page) else page
            status = 404 if "error" in content else 200
            exchange.respond(status, json.dumps(content), "application/json")

    def do_GET(self):
        self._serve_page(None)

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        content = self.rfile.read(length)
        if len(content) < length:
            return  # stopped while it was being sent
        if self.path.endswith(PAGE_ENDINGS):
            self._serve_page(json.loads(content))
            return
        wire = _wire_for(self.path)
        try:
            request = self._read_request(wire, content)
        except (InvalidRequestError, LookupError, TypeError, ValueError) as error:
            self.server.rejections.append(repr(error))
            exchange = Exchange(self.connection, wire, None, 0)
            exchange.refuse(400, str(error), "invalid_request_error")
        else:
            self.server.admit(self.connection, wire, request).answered.wait()
            self.close_connection |= self.connection.fileno() < 0  # after Exchange.reset

    def _read_request(self, wire, content):
        body = json.loads(content.decode())
        if wire is gemini:
            require("model" not in body, "unknown field")
            body["model"] = gemini.model_in(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        wire.validate(body)
        # The coding CLIs answer for their own requests. Codex's name begins with its client's.
        if wire in (chat, responses) and re.fullmatch(r"covey/\S+", headers.get("user-agent", "")):
            openai_spec.validate(body)
        return Request(self.path, headers, body, *wire.read(body))
