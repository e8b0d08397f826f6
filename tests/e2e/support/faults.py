"""Kills covey, or fills its disk, at an exact change of a folder. faults.c does the counting.

A change is a rename, a link, a removal or a new folder, by covey or by a git that it runs.
"""

import fcntl
import os
import signal
import struct
import subprocess
from enum import IntEnum
from pathlib import Path

from . import PATIENCE_SECONDS

LAYOUT = struct.Struct("4i256s")


class Fault(IntEnum):
    KILL_COVEY = 1
    KILL_BOTH = 2
    NO_SPACE = 3
    NO_SPACE_FROM_NOW = 4


def build_library(folder):
    library = folder / "faults.so"
    source = Path(__file__).with_suffix(".c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


class Faults:
    def __init__(self, covey, library):
        self._covey = covey
        self._file = covey.home / "fault-control"
        self._file.write_bytes(bytes(LAYOUT.size))
        covey.environment |= {"LD_PRELOAD": str(library), "FAULT_CONTROL": str(self._file)}
        covey.environment["ASAN_OPTIONS"] += ":verify_asan_link_order=0"

    def arm(self, fault, number, containing="", run=None):
        """At that change of a path with that text. With no `run`, covey is the next process."""
        pid = run.process.pid if run else 0
        with self._file.open("r+b") as file:
            file.write(LAYOUT.pack(0, number, fault, pid, os.fsencode(containing)))

    def disarm(self):
        """Returns whether the fault came."""
        changes, goal, *_ = LAYOUT.unpack(self._file.read_bytes())
        self.arm(0, 0)
        return changes >= goal

    def outlast(self, run):
        """Waits for a run, however it ends, and for all that it started."""
        run.finish(run.process.wait(PATIENCE_SECONDS))
        if run.exit_code == -signal.SIGKILL:
            await_keepers(self._covey)
        return run

    def run(self, *arguments):
        return self.outlast(self._covey.launch(*arguments))


def await_keepers(covey):
    """They hold the second byte of their session's lock file."""
    for lock in covey.sessions.glob("*/lock"):
        with lock.open("r+") as file:
            fcntl.lockf(file, fcntl.LOCK_EX, 1, 1)
