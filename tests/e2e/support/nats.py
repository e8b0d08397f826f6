"""A real nats-server on a free loopback port, and ways to speak to it and to cut a client off."""

import contextlib
import json
import random
import re
import shutil
import socket
import subprocess
import threading

from . import PATIENCE_SECONDS

PROGRAM = shutil.which("nats-server") or "/usr/sbin/nats-server"
# Below the ports that the kernel hands out, so that nothing takes it while the server restarts.
PORTS = range(20000, 32000)


class NatsServer:
    def __init__(self, folder):
        self._folder = folder
        self._process = None
        self._flags = ()
        self.port = None

    @property
    def url(self):
        return f"nats://127.0.0.1:{self.port}"

    def start(self, *flags, jetstream=True):
        self._flags = (*flags, *(["-js", "-sd", self._folder] if jetstream else []))
        for self.port in random.sample(PORTS, 20):
            if self._launch():
                return self
        raise AssertionError("nats-server did not start")

    def _launch(self):
        command = [PROGRAM, "-a", "127.0.0.1", "-p", str(self.port), *map(str, self._flags)]
        self._process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        if not any("Server is ready" in line for line in self._process.stderr):
            self.close()
            return False
        threading.Thread(target=_drain, args=(self._process.stderr,), daemon=True).start()
        return True

    def restart(self, loses_its_disk=False):
        self.close()
        if loses_its_disk:
            shutil.rmtree(self._folder)
        assert self._launch()

    def close(self):
        if self._process:
            self._process.kill()
            self._process.wait()


def _drain(stream):
    with stream:
        stream.read()


class Client:
    """Just enough of the protocol to play a peer that misbehaves."""

    def __init__(self, server):
        self._socket = socket.create_connection(("127.0.0.1", server.port), PATIENCE_SECONDS)
        self._lines = self._socket.makefile("rb")
        self._socket.sendall(b'CONNECT {"verbose":false}\r\n')

    def subscribe(self, subject):
        self._socket.sendall(f"SUB {subject} {subject}\r\nPING\r\n".encode())
        while (line := self._lines.readline()) != b"PONG\r\n":
            assert line, "the server hung up"

    def publish(self, subject, content, times=1):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self._socket.sendall((f"PUB {subject} {len(data)}\r\n".encode() + data + b"\r\n") * times)

    def receive(self):
        """Returns the subject, the subject for a reply or None, and the bytes."""
        while not (line := self._lines.readline()).startswith(b"MSG "):
            assert line, "the server hung up"
            if line == b"PING\r\n":
                self._socket.sendall(b"PONG\r\n")
        _, subject, _, *reply, length = line.decode().split()
        content = self._lines.read(int(length) + 2).removesuffix(b"\r\n")
        return subject, reply[0] if reply else None, content

    def close(self):
        self._lines.close()
        self._socket.close()


class Cable:
    """Passes connections on to a server, unless it is unplugged."""

    def __init__(self, server):
        self._server = server
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self._lock = threading.Lock()
        self._is_plugged = True
        self.signatures_to_lose = 0  # so many logins arrive without theirs
        self.url = f"nats://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                self._join(self._listener.accept()[0])

    def _join(self, near):
        with self._lock:
            if not self._is_plugged:
                near.close()
                return
            far = socket.create_connection(("127.0.0.1", self._server.port))
            self._sockets += [near, far]
        for pair in [(near, far), (far, near)]:
            threading.Thread(target=self._pump, args=pair, daemon=True).start()

    def _pump(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if self.signatures_to_lose and data.startswith(b"CONNECT "):
                    self.signatures_to_lose -= 1
                    data = re.sub(rb'"sig":"[^"]*",', b"", data)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def unplug(self):
        with self._lock:
            self._is_plugged = False
            for each in self._sockets:
                with contextlib.suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)
                each.close()
            self._sockets.clear()

    def plug(self):
        self._is_plugged = True

    def close(self):
        self.unplug()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
