"""The children of a process, and a watch on their end."""

import contextlib
import os
import signal
import subprocess

from . import PATIENCE_SECONDS
from .descriptors import is_readable


def children_of(pid):
    found = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True)
    return [int(child) for child in found.stdout.split()]


def only_child_of(pid):
    [child] = children_of(pid)
    return child


@contextlib.contextmanager
def children_ending(pid, complaint):
    """After the block, waits for the children that `pid` had before it, and leaves none."""
    handles = []
    for child in children_of(pid):
        with contextlib.suppress(ProcessLookupError):
            handles.append(os.pidfd_open(child))
    try:
        yield
        for handle in handles:
            assert is_readable(handle, PATIENCE_SECONDS), complaint
    finally:
        for handle in handles:
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(handle, signal.SIGKILL)
            os.close(handle)
