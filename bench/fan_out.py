"""Measures covey on the fan-out workload; scripts/bench builds and runs this."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
WORKER_TEXT = " word" * 200


class Measurement(NamedTuple):
    cpu_seconds: float
    peak_mib: float
    wall_seconds: float


def run_covey(url: str, tasks: int, flags: list[str], output: Path) -> Measurement:
    limits = ["--max-parallel", str(tasks), "--max-tasks", str(tasks)]
    command = [str(ROOT / "build/covey"), "run", "--exec", *limits, *flags]
    started = time.monotonic()
    with output.open("w") as stdout, output.with_suffix(".log").open("w") as stderr:
        process = subprocess.Popen(
            [*command, str(ROOT / "bench/team.yaml"), "Go."],
            env={"BENCH_URL": url},
            stdout=stdout,
            stderr=stderr,
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"covey failed:\n{output.with_suffix('.log').read_text()[-2000:]}")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Measurement(cpu_seconds, usage.ru_maxrss / 1024, time.monotonic() - started)


def check_server(url: str, tasks: int) -> None:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url + "/stats") as reply:
        stats = json.load(reply)
    if stats["workers_finished"] != tasks or stats["peak_concurrent_streams"] < 0.9 * tasks:
        sys.exit(f"the run does not count, as the tasks did not all stream at once: {stats}")


def check_events(output: Path, tasks: int) -> None:
    """What the lead's wait returned must hold every worker's whole text."""
    with output.open() as lines:
        waits = [json.loads(line) for line in lines if '\\"all_done\\"' in line]
    results = [
        task.get("output") for wait in waits for task in json.loads(wait["response"])["tasks"]
    ]
    if results != [WORKER_TEXT] * tasks:
        sys.exit("the run does not count, as the lead did not get every result whole")


def check_log(log: Path, tasks: int) -> None:
    if f"({tasks} completed)" not in log.read_text():
        sys.exit("the run does not count, as not every task completed")


def measure(tasks: int, flags: list[str]) -> Measurement:
    program = [str(ROOT / "build/bench-model-server"), str(tasks)]
    with (
        subprocess.Popen(program, stdout=subprocess.PIPE, text=True) as server,
        tempfile.TemporaryDirectory() as directory,
    ):
        try:
            assert server.stdout is not None
            url = f"http://127.0.0.1:{server.stdout.readline().strip()}"
            output = Path(directory) / "output"
            measurement = run_covey(url, tasks, flags, output)
            check_server(url, tasks)
            check_log(output.with_suffix(".log"), tasks)
            if "--json" in flags:
                check_events(output, tasks)
            return measurement
        finally:
            server.terminate()


def summarise(values: list[float], digits: int) -> str:
    median, low, high = statistics.median(values), min(values), max(values)
    return f"{median:.{digits}f} ({low:.{digits}f}-{high:.{digits}f})"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--tasks", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()

    print(f"{options.tasks} tasks; median (range) of {options.runs} runs\n")
    print("| Output | CPU seconds | Peak MiB | Wall seconds |\n|---|---|---|---|")
    # Plain first: a child's peak memory starts from this process's, which reading events raises.
    outputs: dict[str, list[str]] = {"plain": [], "`--json`": ["--json"]}
    for name, flags in outputs.items():
        runs = [measure(options.tasks, flags) for _ in range(options.runs)]
        cpu = summarise([run.cpu_seconds for run in runs], 2)
        memory = summarise([run.peak_mib for run in runs], 0)
        wall = summarise([run.wall_seconds for run in runs], 2)
        print(f"| {name} | {cpu} | {memory} | {wall} |")


if __name__ == "__main__":
    main()
