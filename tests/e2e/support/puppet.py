"""An MCP server that a test plays, for what no real server does on demand.

It answers the handshake and lists its tools by itself. Any other message waits for the test:

    run.root.send(call("probe"))
    puppet.next("tools/call").answer("pong")
"""

import contextlib
import json
import queue
import socket
import sys
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import StreamRequestHandler

from . import PATIENCE_SECONDS
from .descriptors import has_hung_up

MODERN = "2026-07-28"
RELAY = Path(__file__).with_name("relay.py")


def tool(name, is_read_only=True, **fields):
    annotations = {"readOnlyHint": is_read_only}
    return {"name": name, "inputSchema": {"type": "object"}, "annotations": annotations, **fields}


class Incoming:
    """A message from covey, and the way back."""

    def __init__(self, message, peer):
        self.message = message
        self.parameters = message.get("params", {})
        self.peer = peer

    def reply(self, **fields):
        # With the ID last, as the TypeScript SDK has it.
        self.peer.deliver(json.dumps({**fields, "jsonrpc": "2.0", "id": self.message["id"]}))

    def answer(self, text):
        self.reply(result={"content": [{"type": "text", "text": text}]})

    def notify(self, method, **fields):
        self.peer.push(json.dumps({"jsonrpc": "2.0", "method": method, **fields}))


class Puppet(ThreadingHTTPServer):
    """`transport` is "stdio", or the form of its streamable HTTP replies: "json" or "events"."""

    def __init__(self, transport):
        super().__init__(("127.0.0.1", 0), _Pipe if transport == "stdio" else _Post)
        self.transport = transport
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        self.tools = [tool("probe")]
        self.is_modern = False
        self.held = set()  # methods that wait for the test, though it could answer them
        self.methods = []  # of every message so far
        self.peers = []
        self._inboxes = defaultdict(queue.SimpleQueue)
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def toolset(self, **keys):
        local = {"command": sys.executable, "args": [str(RELAY), str(self.server_port)]}
        source = local if self.transport == "stdio" else {"remote": {"url": self.url}}
        return {"type": "mcp", **source, **keys}

    def next(self, method):
        """Waits for a message. The method of a reply is None, and of a session's end DELETE."""
        return self._inbox(method).get(timeout=PATIENCE_SECONDS)

    def receive(self, incoming):
        method = incoming.message.get("method")
        self.methods.append(method)
        if method in self.held or method not in {"server/discover", "initialize", "tools/list"}:
            self._inbox(method).put(incoming)
        elif method == "tools/list":
            incoming.reply(result=self._page(incoming.parameters.get("cursor")))
        elif self.is_modern == (method == "server/discover"):
            incoming.reply(result=self._greeting())
        else:
            incoming.reply(error={"code": -32601, "message": "Method not found"})

    def close(self):
        self.shutdown()
        for peer in self.peers:
            peer.hang_up()
        self.server_close()

    def _inbox(self, method):
        with self._lock:
            return self._inboxes[method]

    def _greeting(self):
        legacy = {"protocolVersion": "2025-06-18"}
        version = {"supportedVersions": [MODERN]} if self.is_modern else legacy
        return {**version, "capabilities": {"tools": {"listChanged": True}}}

    def _page(self, cursor):
        """One tool a page. The first cursor is empty, which is a cursor all the same."""
        index = 0 if cursor is None else len(cursor) + 1
        more = {"nextCursor": "x" * index} if index + 1 < len(self.tools) else {}
        return {"tools": self.tools[index : index + 1], **more}


class _Peer:
    def write(self, text):
        with contextlib.suppress(OSError):
            self.connection.sendall(text.encode(errors="surrogateescape"))

    def hang_up(self):
        with contextlib.suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)

    def await_hang_up(self):
        assert has_hung_up(self.connection, PATIENCE_SECONDS), "covey did not hang up"


class _Pipe(_Peer, StreamRequestHandler):
    """One launch of the relay."""

    def handle(self):
        self.server.peers.append(self)
        with contextlib.suppress(ConnectionError):
            for line in self.rfile:
                self.server.receive(Incoming(json.loads(line), self))

    def push(self, text):
        self.write(f"{text}\n")

    deliver = push


class _Post(_Peer, BaseHTTPRequestHandler):
    """One HTTP request, on a connection of its own."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.send_error(405)

    def do_DELETE(self):
        self.server.receive(Incoming({"method": "DELETE"}, self))
        self.refuse(200)

    def do_POST(self):
        self._ended = threading.Event()
        self._has_begun = False
        self.server.peers.append(self)
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "id" not in message or "method" not in message:
            self.refuse(202)
        self.server.receive(Incoming(message, self))
        self._ended.wait()

    def push(self, text):
        self._begin("text/event-stream")
        self.write(f"event: message\r\ndata: {text}\r\n\r\n")

    def deliver(self, text):
        if self.server.transport == "json":
            self._begin("application/json")
            self.write(text)
        else:
            self.push(text)
        self.hang_up()

    def refuse(self, status, header="Content-Type: text/plain"):
        self.write(f"HTTP/1.0 {status} Mock\r\n{header}\r\n\r\n")
        self.hang_up()

    def hang_up(self):
        super().hang_up()
        if self.command == "POST":
            self._ended.set()

    def _begin(self, content_type):
        session = "" if self.server.is_modern else "Mcp-Session-Id: session-1\r\n"
        if not self._has_begun:
            self.write(f"HTTP/1.0 200 OK\r\nContent-Type: {content_type}\r\n{session}\r\n")
        self._has_begun = True
