"""What every benchmark stands on: a fresh model server, a home for covey, and a stopwatch."""

import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
COVEY = str(ROOT / "build/covey")
TEAM = str(ROOT / "bench/team.yaml")
DELTAS = 200  # in a text, unless the server is told otherwise
LEAST_CPU_SECONDS = 0.01  # the resolution of GNU time


class Cost(NamedTuple):
    cpu_seconds: float
    peak_mib: float
    wall_seconds: float


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        sys.exit(f"the run does not count, as {otherwise}")


class Rig:
    def __init__(self, url: str, home: Path) -> None:
        self.url = url
        self.home = home
        self.environment = {"BENCH_URL": url, "HOME": str(home)}
        self.output = home / "output"

    def stats(self) -> dict[str, int]:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.url}/stats") as reply:
            return dict(json.load(reply))

    def measure(self, *command: str) -> Cost:
        """Through GNU time, since a child's peak memory starts from that of its parent."""
        figures, log = self.home / "figures", self.home / "log"
        timed = ["/usr/bin/time", "--output", str(figures), "--format", "%U %S %M", *command]
        started = time.monotonic()
        with self.output.open("w") as stdout, log.open("w") as stderr:
            status = subprocess.call(
                timed, env=self.environment, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            )
        wall_seconds = time.monotonic() - started
        require(status == 0, f"{command[0]} failed:\n{log.read_text()[-2000:]}")
        user, system, peak_kib = map(float, figures.read_text().split())
        return Cost(user + system, peak_kib / 1024, wall_seconds)

    def ask_covey(self, *arguments: str) -> list[Any]:
        lines = subprocess.check_output(
            [COVEY, *arguments, "--json"], env=self.environment, stderr=subprocess.DEVNULL
        )
        return [json.loads(line) for line in lines.splitlines()]

    def check_results(self, tasks: int) -> None:
        outputs = [task["output"] for task in self.ask_covey("tasks", "wait")]
        require(outputs == [" word" * DELTAS] * tasks + ["done"], "not every result is whole")

    def check_all_at_once(self, tasks: int) -> None:
        stats = self.stats()
        at_once = stats["peak_concurrent_streams"] >= 0.9 * tasks
        require(
            stats["workers_finished"] == tasks and at_once, f"too few streamed at once: {stats}"
        )


@contextlib.contextmanager
def rig(**server_options: int | bool) -> Iterator[Rig]:
    """The options are the flags of bench-model-server, with _ for -."""
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in server_options.items()
    ]
    program = [str(ROOT / "build/bench-model-server"), *flags]
    # Beside the build, as the temporary folder may be in memory, where a sync costs nothing.
    with (
        subprocess.Popen(program, stdout=subprocess.PIPE, text=True) as server,
        tempfile.TemporaryDirectory(dir=ROOT / "build") as home,
    ):
        try:
            assert server.stdout is not None
            yield Rig(f"http://127.0.0.1:{server.stdout.readline().strip()}", Path(home))
        finally:
            server.terminate()


def covey_run(tasks: int, *flags: str) -> list[str]:
    limits = ["--max-parallel", str(tasks), "--max-tasks", str(tasks)]
    return [COVEY, "run", "--exec", *limits, *flags, TEAM, "Go."]


def summarise(values: Sequence[float], digits: int) -> str:
    median, low, high = statistics.median(values), min(values), max(values)
    return f"{median:,.{digits}f} ({low:,.{digits}f}-{high:,.{digits}f})"


def percentile_99(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=100)[98]


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")
