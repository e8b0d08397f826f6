"""One HTTP request to the model, held open until a test has written its response."""

import contextlib
import json
import os
import socket
import struct
import threading
import time

from .descriptors import has_hung_up
from .messages import Usage

# Goes out as a byte that UTF-8 never has.
INVALID_BYTE = "<invalid byte>"
_CHUNKED = {"Transfer-Encoding": "chunked"}


class Exchange:
    def __init__(self, connection, wire, request, number):
        self.request = request
        self.number = number
        self.arrived_at = time.monotonic()
        self.answered = threading.Event()
        # No two counts are alike, so that a figure added to the wrong sum shows.
        self.usage = Usage(1000 + 13 * number, 400 + 7 * number, 200 + 3 * number, 50 + number)
        self.headers = {}  # further ones for the reply
        self._connection = connection
        self._wire = wire
        self._stream = None

    @property
    def stream(self):
        """The reply, which begins on first use."""
        if not self._stream:
            self._send_head(200, {"Content-Type": "text/event-stream", **_CHUNKED, **self.headers})
            self._stream = self._wire.Stream(self.send_chunk, self.request.body, self.usage)
        return self._stream

    @property
    def reported_usage(self):
        return (self._stream and self._stream.reported) or Usage()

    def send_chunk(self, text):
        data = text.encode().replace(INVALID_BYTE.encode(), b"\xff")
        self._send(b"%x\r\n%s\r\n" % (len(data), data))

    def finish(self, ending="natural"):
        """Completes the reply. `ending` is natural, cap or refusal."""
        self.stream.finish(ending)
        self.end_body()

    def reply(self, text="", *calls):
        """Gives a whole reply at once, and returns true."""
        if text:
            self.stream.text(text)
        for index, each in enumerate(calls):
            self.stream.call(f"call_{self.number}_{index}", each.name, [each.arguments])
        self.finish()
        return True

    def end_body(self):
        """Ends the HTTP response properly, whether or not the reply in it is complete."""
        self.send_chunk("")
        self.answered.set()

    def hang_up(self):
        self._connection.shutdown(socket.SHUT_RDWR)
        self.answered.set()

    def reset(self):
        """Drops the connection with a TCP reset."""
        self._connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        os.close(self._connection.detach())
        self.answered.set()

    def abandon(self):
        """Sends no more, and leaves it to covey to hang up."""
        self.answered.set()

    def respond(self, status, text, content_type, headers=None):
        self._send_head(status, {"Content-Type": content_type, **_CHUNKED, **(headers or {})})
        self.send_chunk(text)
        self.end_body()

    def refuse(self, status, message, kind="api_error", headers=None):
        body = json.dumps(self._wire.error_body(kind, message))
        self.respond(status, body, "application/json", headers)

    def is_disconnected(self, within_seconds=0):
        """Whether covey has closed the connection of a reply that is not complete."""
        return has_hung_up(self._connection, within_seconds)

    def _send_head(self, status, headers):
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self._send(f"HTTP/1.1 {status} Mock\r\n{lines}\r\n".encode())

    def _send(self, data):
        # covey may hang up as soon as it has seen enough.
        with contextlib.suppress(ConnectionError):
            self._connection.sendall(data)
