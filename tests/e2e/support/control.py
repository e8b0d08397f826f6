"""A bare connection to a live session's control socket, and a hold on the process behind it."""

import json
import os
import signal
import socket
import struct

from . import PATIENCE_SECONDS
from .descriptors import is_readable


class Control:
    def __init__(self, folder):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE_SECONDS)
        # By way of a descriptor, since the whole path may be too long for a socket's address.
        place = os.open(folder, os.O_PATH)
        try:
            self.socket.connect(f"/proc/self/fd/{place}/control")
            credentials = self.socket.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            self._process = os.pidfd_open(struct.unpack("3i", credentials)[0])
        except OSError:
            self.socket.close()
            raise
        finally:
            os.close(place)
        self._lines = self.socket.makefile("rb")

    def ask(self, line):
        self.socket.sendall(line + b"\n")
        return json.loads(self._lines.readline())

    def signal(self, number):
        signal.pidfd_send_signal(self._process, number)

    def await_exit(self):
        assert is_readable(self._process, PATIENCE_SECONDS), "it still runs"

    def close(self):
        self._lines.close()
        self.socket.close()
        os.close(self._process)
