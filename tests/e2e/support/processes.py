"""A shell command whose processes escape in every usual way, and a watch on each of them."""

import contextlib
import os
import signal

from . import PATIENCE_SECONDS
from .descriptors import is_readable

# Each member ends by itself if a test is killed before it can clean up.
MEMBER = """sh -c 'echo $$ > pids; exec sleep 300'"""
ESCAPES = [
    f"{MEMBER} &",
    f"setsid {MEMBER} &",
    f"(setsid {MEMBER} > /dev/null 2>&1 &)",
    f"nohup {MEMBER} > /dev/null 2>&1 &",
]
IGNORES_SIGTERM = f"(trap '' TERM; setsid {MEMBER} &)"


class ProcessTree:
    def __init__(self, directory):
        self._reports = _open_fifo(directory / "pids")
        self._release = _open_fifo(directory / "release")
        self._expected = 0
        self._handles = {}

    def command(self, ignores_sigterm=False):
        """A command line that runs until release()."""
        lines = [*ESCAPES, "echo $$ > pids", "echo $PPID > pids"]  # the shell and its keeper too
        if ignores_sigterm:
            lines.append(IGNORES_SIGTERM)
        self._expected += len(lines)
        return "\n".join([*lines, "timeout 300 head -n 1 release & wait $!"])

    def await_start(self):
        while len(self._handles) < self._expected:
            assert is_readable(self._reports, PATIENCE_SECONDS), "the command did not start"
            for pid in map(int, os.read(self._reports, 4096).split()):
                self._handles[pid] = os.pidfd_open(pid)
        assert len(self.survivors()) == self._expected

    def release(self):
        os.write(self._release, b"released\n")

    def survivors(self, after_seconds=0):
        handles = self._handles.items()
        return [pid for pid, handle in handles if not is_readable(handle, after_seconds)]

    def close(self):
        for handle in self._handles.values():
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(handle, signal.SIGKILL)
        for descriptor in [self._reports, self._release, *self._handles.values()]:
            os.close(descriptor)


def _open_fifo(path):
    os.mkfifo(path)
    return os.open(path, os.O_RDWR)
