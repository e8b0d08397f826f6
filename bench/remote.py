"""What a task costs through the queue, how workers add up, and how soon a dead one is replaced."""

import argparse
import contextlib
import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rig import COVEY, TEAM, Rig, print_heading, print_row, require, rig, summarise

NATS_SERVER = shutil.which("nats-server") or "/usr/sbin/nats-server"
SLOTS = 16
PACED_MS = 400


class Figures(NamedTuple):
    wall_ms: float  # this and the CPU are for each task
    session_cpu_ms: float
    worker_cpu_ms: float
    server_cpu_ms: float
    session_mib: float


class Daemon(NamedTuple):
    process: subprocess.Popen[bytes]
    log: Path

    def await_line(self, pattern: str) -> re.Match[str]:
        while not (found := re.search(pattern, self.log.read_text())):
            require(self.process.poll() is None, f"it ended early:\n{self.log.read_text()}")
            time.sleep(0.01)
        return found

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        user_ticks, system_ticks = int(fields[11]), int(fields[12])
        return (user_ticks + system_ticks) / os.sysconf("SC_CLK_TCK")


@contextlib.contextmanager
def daemon(bench: Rig, name: str, *command: str) -> Iterator[Daemon]:
    log = bench.home / f"{name}.log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=bench.environment, stdout=output, stderr=output) as process,
    ):
        try:
            yield Daemon(process, log)
        finally:
            process.send_signal(signal.SIGINT)


class Fleet:
    """A server on a free loopback port, and workers that are ready."""

    def __init__(self, stack: contextlib.ExitStack, bench: Rig, workers: int, slots: int) -> None:
        place = ["-a", "127.0.0.1", "-p", "-1", "-sd", str(bench.home)]
        self.server = stack.enter_context(daemon(bench, "server", NATS_SERVER, "-js", *place))
        address = self.server.await_line(r"client connections on (\S+)\n")[1]
        self.flags = ["--queue", f"nats://{address}"]
        command = [COVEY, "worker", *self.flags, "--max-parallel", str(slots), TEAM]
        self.workers = [
            stack.enter_context(daemon(bench, f"worker{index}", *command, "--name", str(index)))
            for index in range(workers)
        ]
        for worker in self.workers:
            worker.await_line(" is ready at ")


def session(tasks: int, *flags: str) -> list[str]:
    """A session waits for workers for ever, and so has a limit in case they die."""
    limits = ["--max-tasks", str(tasks), *flags]
    return ["/usr/bin/timeout", "--foreground", "5m", COVEY, "run", "--exec", *limits, TEAM, "Go."]


def measure(tasks: int, workers: int, slots: int, stream_ms: int) -> Figures:
    """With no workers, the session runs the tasks itself."""
    with rig(workers=tasks, stream_ms=stream_ms) as bench, contextlib.ExitStack() as stack:
        fleet = Fleet(stack, bench, workers, slots) if workers else None
        flags = fleet.flags if fleet else ["--max-parallel", str(slots)]
        cost = bench.measure(*session(tasks, *flags))
        seconds = [
            cost.wall_seconds,
            cost.cpu_seconds,
            sum(worker.cpu_seconds() for worker in fleet.workers) if fleet else 0,
            fleet.server.cpu_seconds() if fleet else 0,
        ]
        bench.check_results(tasks)
        require(bench.stats()["workers_finished"] == tasks, "a task ran twice")
    wall, own, of_workers, of_server = (each * 1000 / tasks for each in seconds)
    return Figures(wall, own, of_workers, of_server, cost.peak_mib)


def print_figures(name: str, runs: list[Figures]) -> None:
    medians = Figures(*(statistics.median(column) for column in zip(*runs, strict=True)))
    cpu = [medians.session_cpu_ms, medians.worker_cpu_ms, medians.server_cpu_ms]
    print_row(
        name,
        summarise([run.wall_ms for run in runs], 2),
        summarise([1000 / run.wall_ms for run in runs], 0),
        *(f"{each:.2f}" if each else "" for each in cpu),
        f"{medians.session_mib:.0f}",
    )


def compare(
    title: str, tasks: int, runs: int, *, slots: int, stream_ms: int, fleets: list[int]
) -> None:
    cpu = ["Session CPU, ms", "Workers' CPU, ms", "Server CPU, ms"]
    print_heading(title, "Wall, ms a task", "Tasks a second", *cpu, "Session MiB")
    for workers in fleets:
        name = f"{workers} worker{'s' * (workers > 1)}" if workers else "No queue"
        print_figures(name, [measure(tasks, workers, slots, stream_ms) for _ in range(runs)])


def failover_seconds() -> float:
    """From SIGKILL of a task's worker until the other has begun it, with the default lease."""
    with rig(stream_ms=60_000) as bench, contextlib.ExitStack() as stack:
        fleet = Fleet(stack, bench, workers=2, slots=SLOTS)
        run = stack.enter_context(daemon(bench, "run", *session(1, "--json", *fleet.flags)))
        first = json.loads(run.await_line(r'\{"type":"task_attempt".*\n')[0])
        run.await_line('"agent_choice"')
        fleet.workers[int(first["worker"])].process.kill()
        killed = time.monotonic()
        run.await_line('"attempt":2')
        seconds = time.monotonic() - killed
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench remote", description=__doc__)
    parser.add_argument("--tasks", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    tasks, runs = options.tasks, options.runs

    print(f"{tasks} tasks; median (range) of {runs} runs")
    compare("One at a time", tasks, runs, slots=1, stream_ms=1, fleets=[0, 1])
    title = f"{SLOTS} slots each"
    compare(f"{title}, instant", tasks, runs, slots=SLOTS, stream_ms=1, fleets=[0, 1, 2, 4])
    compare(
        f"{title}, {PACED_MS} ms", tasks, runs, slots=SLOTS, stream_ms=PACED_MS, fleets=[1, 2, 4]
    )
    failovers = [failover_seconds() for _ in range(runs)]
    print(f"\nFrom a worker's death to the next attempt: {summarise(failovers, 1)} s")


if __name__ == "__main__":
    main()
