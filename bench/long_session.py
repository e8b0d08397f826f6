"""Whether a session's memory and descriptors grow with its finished tasks, of 100 KB each."""

import argparse
import contextlib
import os
import re
import socket
import struct
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from rig import COVEY, DELTAS, TEAM, Rig, print_heading, print_row, require, rig

WAVE = 50
WORDS_PER_DELTA = 100
IDLE_SECONDS = 11  # covey closes a connection that has been idle for ten


@contextlib.contextmanager
def held_session(bench: Rig, tasks: int) -> Iterator[int]:
    """Gives the process ID of a detached session, which stays because a client attends it."""
    flags = ["--detach", "--flavor=waves", f"--max-tasks={tasks}", f"--max-parallel={WAVE}"]
    [detached] = bench.ask_covey("run", *flags, TEAM, "Stand by")
    folder = os.open(bench.home / ".local/state/covey/sessions" / detached["session_id"], os.O_PATH)
    with socket.socket(socket.AF_UNIX) as control:
        control.connect(f"/proc/self/fd/{folder}/control")
        control.sendall(b'{"watch": true, "attends": true}\n')
        credentials = control.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        os.close(folder)
        with subprocess.Popen(["cat"], stdin=control.fileno(), stdout=subprocess.DEVNULL) as reader:
            try:
                yield struct.unpack("3i", credentials)[0]
            finally:
                reader.terminate()


def run_waves(bench: Rig, tasks: int) -> None:
    for _ in range(tasks // WAVE):
        bench.ask_covey("tasks", "message", "root", "Go.")
        while bench.ask_covey("tasks", "list")[0]["status"] != "completed":
            time.sleep(0.2)


def sample(process_id: int) -> tuple[float, int]:
    """Resident MiB and descriptors, at rest."""
    time.sleep(IDLE_SECONDS)
    resident = re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{process_id}/status").read_text())
    return int(resident[0]) / 1024, len(os.listdir(f"/proc/{process_id}/fd"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench long-session", description=__doc__)
    parser.add_argument("--tasks", type=int, default=2000)
    tasks = parser.parse_args().tasks
    if tasks % (10 * WAVE):
        parser.error(f"--tasks must be a multiple of {10 * WAVE}, so that a tenth is whole waves")
    early = tasks // 10

    print_heading("Finished tasks", "Resident MiB", "Descriptors")
    with (
        rig(workers=WAVE, words=WORDS_PER_DELTA, stream_ms=400) as bench,
        held_session(bench, tasks) as process_id,
    ):
        for finished, more in [(0, 0), (early, early), (tasks, tasks - early)]:
            run_waves(bench, more)
            memory, descriptors = sample(process_id)
            print_row(f"{finished:,}", f"{memory:.1f}", str(descriptors))
        statuses = [task["status"] for task in bench.ask_covey("tasks", "list")]
        require(statuses == ["completed"] * (tasks + 1), "not every task completed")
        first = subprocess.check_output(
            [COVEY, "tasks", "view", "1"], env=bench.environment, stderr=subprocess.DEVNULL
        )
        require(first == b" word" * WORDS_PER_DELTA * DELTAS + b"\n", "the first result is lost")


if __name__ == "__main__":
    main()
