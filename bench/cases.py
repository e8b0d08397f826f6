"""covey alone: start-up, latency, TLS, a long conversation and Ctrl+C."""

import argparse
import json
import signal
import subprocess
import time
from collections.abc import Callable

from fan_out import run_covey
from nginx import nginx
from rig import (
    DELTAS,
    LEAST_CPU_SECONDS,
    Cost,
    covey_run,
    percentile_99,
    print_heading,
    print_row,
    require,
    rig,
    summarise,
)

THOUGHT_BYTES = 1000

Figures = dict[str, float]


def start_up(_: int) -> Figures:
    with rig(stream_ms=1) as bench:
        started_us = time.monotonic_ns() / 1000
        cost = bench.measure(*covey_run(1))
        bench.check_results(1)
        delay_ms = (bench.stats()["first_request_us"] - started_us) / 1000
        return {"Start to the first request, ms": delay_ms, "One task, peak MiB": cost.peak_mib}


def latency(scale: int) -> Figures:
    """Each delta holds the time at which the server sent it."""
    tasks = scale // 10
    with (
        rig(workers=tasks, stamps=True) as bench,
        subprocess.Popen(
            covey_run(tasks, "--json"),
            env=bench.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as covey,
    ):
        assert covey.stdout is not None
        lines = [(time.monotonic_ns() / 1000, line) for line in covey.stdout]
        bench.check_all_at_once(tasks)
    events = [(read_us, json.loads(line)) for read_us, line in lines]
    delays_ms = [
        (read_us - int(sent_us)) / 1000
        for read_us, event in events
        if event["type"] == "agent_choice" and "task_id" in event
        for sent_us in event["content"].split()
    ]
    require(len(delays_ms) == tasks * DELTAS, "not every token had its event")
    return {f"A token to its event, {tasks:,} tasks, p99 ms": percentile_99(delays_ms)}


def tls(tasks: int) -> Figures:
    with rig(workers=tasks) as bench, nginx(bench.url) as front:
        bench.environment |= {"BENCH_URL": front.url, "SSL_CERT_FILE": str(front.bundle)}
        cost = bench.measure(*covey_run(tasks))
        bench.check_all_at_once(tasks)
        bench.check_results(tasks)
        connections = front.connections()
    require(all(each.endswith("HTTP/2.0") for each in connections), "it was not all HTTP/2")
    return {
        f"TLS and HTTP/2, {tasks:,} tasks, connections": len(connections),
        "The same, CPU seconds": cost.cpu_seconds,
        "The same over plain HTTP, CPU seconds": run_covey(tasks).cpu_seconds,
    }


def converse(turns: int) -> tuple[Cost, int]:
    """Returns the cost, and the bytes of all requests."""
    with rig(thoughts=turns, thought_bytes=THOUGHT_BYTES, stream_ms=1) as bench:
        cost = bench.measure(*covey_run(1))
        bench.check_results(1)
        return cost, bench.stats()["request_bytes"]


def long_conversation(turns: int) -> Figures:
    short, short_bytes = converse(turns // 10)
    long, long_bytes = converse(turns)
    return {
        f"One task of {turns:,} turns, CPU seconds": long.cpu_seconds,
        f"Growth from {turns // 10:,} turns: bytes sent, times": long_bytes / short_bytes,
        "The same, CPU, times": long.cpu_seconds / max(short.cpu_seconds, LEAST_CPU_SECONDS),
        "The same, peak memory, times": long.peak_mib / short.peak_mib,
    }


def interrupt(scale: int) -> Figures:
    tasks = scale * 10
    with (
        rig(workers=tasks, stream_ms=200_000) as bench,
        subprocess.Popen(
            covey_run(tasks), env=bench.environment, stderr=subprocess.DEVNULL
        ) as covey,
    ):
        while bench.stats()["streams"] < tasks:
            require(covey.poll() is None, "covey ended early")
            time.sleep(0.1)
        time.sleep(scale / 500)  # so that the tasks have some text to store
        started = time.monotonic()
        covey.send_signal(signal.SIGINT)
        covey.wait()
        seconds = time.monotonic() - started
        statuses = [task["status"] for task in bench.ask_covey("tasks", "list")]
        require(statuses == ["stopped"] * (tasks + 1), "not every task was recorded as stopped")
    return {f"Ctrl+C to exit, {tasks:,} tasks, seconds": seconds}


CASES: list[Callable[[int], Figures]] = [start_up, latency, tls, long_conversation, interrupt]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench cases", description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scale", type=int, default=1000, help="sizes are in proportion to it")
    options = parser.parse_args()

    print_heading("Case", f"Median (range) of {options.runs} runs")
    for case in CASES:
        runs = [case(options.scale) for _ in range(options.runs)]
        for name in runs[0]:
            print_row(name, summarise([run[name] for run in runs], 2 if "seconds" in name else 1))


if __name__ == "__main__":
    main()
