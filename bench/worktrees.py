"""How soon the first of many worktree tasks runs, and how soon Ctrl+C ends them as they start."""

import argparse
import os
import signal
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from rig import COVEY, TEAM, Rig, print_heading, print_row, require, rig, summarise

DEFAULT_MAX_PARALLEL = 32
FILES_PER_FOLDER = 20
PATIENCE_SECONDS = 300


class Times(NamedTuple):
    first_request: float
    interrupt: float


def git(bench: Rig, *arguments: str) -> str:
    command = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", *arguments]
    return subprocess.check_output(
        command, cwd=bench.home / "repository", env=bench.environment, text=True
    )


def make_repository(bench: Rig, files: int) -> Path:
    top = bench.home / "repository"
    for number in range(files):
        path = top / f"part{number // FILES_PER_FOLDER}" / f"file{number}.c"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"int value_{number};\n" * 200)
    git(bench, "init", "--quiet")
    git(bench, "add", "--all")
    git(bench, "commit", "--quiet", "--message", "First")
    return top


def await_streams(bench: Rig, covey: subprocess.Popen[bytes], count: int) -> float:
    """Returns the time at which that many tasks were streaming."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while bench.stats()["streams"] < count:
        require(covey.poll() is None, "covey ended early")
        require(time.monotonic() < deadline, "too few tasks began")
        time.sleep(0.01)
    return time.monotonic()


def measure(options: argparse.Namespace, is_batch: bool, streams: int) -> Times:
    """Interrupts the run once `streams` tasks have made their requests."""
    with rig(workers=options.tasks, thoughts=0, stream_ms=600_000) as bench:
        bench.environment["PATH"] = os.environ["PATH"]
        top = make_repository(bench, options.files)
        lines = bench.home / "lines"
        lines.write_text("".join(f"{number}\n" for number in range(options.tasks)))
        batch = ["--agent", "worker", "--each", str(lines)] if is_batch else []
        command = [COVEY, "run", "--exec", "--flavor", "worktrees", *batch, TEAM, "Go."]
        started = time.monotonic()
        with subprocess.Popen(
            command,
            cwd=top,
            env=bench.environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as covey:
            try:
                first = await_streams(bench, covey, 1)
                interrupted = await_streams(bench, covey, streams)
            finally:
                covey.send_signal(signal.SIGINT)
        ended = time.monotonic()
        require(covey.returncode == 128 + signal.SIGINT, "covey did not end as interrupted")
        left = git(bench, "worktree", "list").splitlines() + git(bench, "branch").splitlines()
        require(left[2:] == [], "a worktree or a branch was left behind")
    return Times(first - started, ended - interrupted)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench worktrees", description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--tasks", type=int, default=100)
    parser.add_argument("--files", type=int, default=1000, help="in the repository")
    options = parser.parse_args()
    full = min(options.tasks, DEFAULT_MAX_PARALLEL)

    print_heading("Started by", "First request, s", "Ctrl+C then, s", f"Ctrl+C once {full} run, s")
    for name, is_batch in (("`--each`", True), ("A lead's spawns", False)):
        early = [measure(options, is_batch, 1) for _ in range(options.runs)]
        late = [measure(options, is_batch, full) for _ in range(options.runs)]
        print_row(
            name,
            summarise([run.first_request for run in early + late], 2),
            summarise([run.interrupt for run in early], 2),
            summarise([run.interrupt for run in late], 2),
        )


if __name__ == "__main__":
    main()
