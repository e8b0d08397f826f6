"""covey, the floor and the peers side by side on the fan-out workload."""

import argparse
import shutil
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

from plot import draw_costs
from rig import (
    DELTAS,
    LEAST_CPU_SECONDS,
    ROOT,
    Cost,
    covey_run,
    print_heading,
    print_row,
    require,
    rig,
    summarise,
)

PEERS = {"AI SDK": "ai-sdk", "LangGraph": "langgraph", "OpenAI Agents": "openai-agents"}
MOST_PEER_TASKS = 1000  # at 10,000 they take many minutes and gigabytes

Costs = dict[str, dict[int, list[Cost]]]


def run_covey(tasks: int, flags: tuple[str, ...] = ()) -> Cost:
    with rig(workers=tasks) as bench:
        cost = bench.measure(*covey_run(tasks, *flags))
        bench.check_all_at_once(tasks)
        bench.check_results(tasks)
        return cost


def run_floor(tasks: int) -> Cost:
    with rig(workers=tasks) as bench:
        program = str(ROOT / "build/bench-floor")
        cost = bench.measure(program, str(tasks), f"{bench.url}/v1/chat/completions")
        require(bench.stats()["workers_finished"] == tasks, "the floor left streams unfinished")
        return cost


def run_peer(tasks: int, name: str) -> Cost:
    with rig(workers=tasks) as bench:
        script = str(ROOT / f"build-peers/{name}.mjs")
        cost = bench.measure(shutil.which("node") or "node", script, f"{bench.url}/v1")
        is_whole = int(bench.output.read_text()) == len(" word") * DELTAS * tasks
        require(is_whole and bench.stats()["workers_finished"] == tasks, f"{name} lost text")
        return cost


def programs_for(tasks: int, has_peers: bool) -> dict[str, Callable[[int], Cost]]:
    programs: dict[str, Callable[[int], Cost]] = {
        "floor": run_floor,
        "covey": run_covey,
        "covey --json": partial(run_covey, flags=("--json",)),
    }
    if has_peers and tasks <= MOST_PEER_TASKS:
        programs |= {title: partial(run_peer, name=name) for title, name in PEERS.items()}
    return programs


def measure(counts: list[int], runs: int, has_peers: bool) -> Costs:
    """The programs take turns, so that a change in the machine's load reaches them all."""
    costs: Costs = {}
    print_heading("Tasks", "Program", "CPU seconds", "Peak MiB", "Wall seconds")
    for tasks in counts:
        programs = programs_for(tasks, has_peers)
        rounds = [[program(tasks) for program in programs.values()] for _ in range(runs)]
        for name, own in zip(programs, zip(*rounds, strict=True), strict=True):
            costs.setdefault(name, {})[tasks] = list(own)
            cpu, memory, wall = zip(*own, strict=True)
            print_row(
                f"{tasks:,}", name, summarise(cpu, 2), summarise(memory, 0), summarise(wall, 2)
            )
    return costs


def divide(above: Cost, below: Cost) -> tuple[float, float, float]:
    return (
        above.cpu_seconds / max(below.cpu_seconds, LEAST_CPU_SECONDS),
        above.peak_mib / below.peak_mib,
        above.wall_seconds / below.wall_seconds,
    )


def print_ratio(title: str, above: list[Cost], below: list[Cost]) -> None:
    ratios = map(divide, above, below)
    print_row(title, *(summarise(column, 2) for column in zip(*ratios, strict=True)))


def best_peer(costs: Costs, tasks: int) -> list[Cost]:
    """For each figure, the runs of the peer that does best on it."""
    runs = [costs[name][tasks] for name in PEERS]
    columns = [
        min(([cost[field] for cost in own] for own in runs), key=statistics.median)
        for field in range(len(Cost._fields))
    ]
    return [Cost(*figures) for figures in zip(*columns, strict=True)]


def print_ratios(costs: Costs, counts: list[int]) -> None:
    covey = costs["covey"]
    print_heading("Ratio", "CPU", "Memory", "Wall time")
    for tasks in counts[-2:]:
        print_ratio(f"covey to the floor, {tasks:,} tasks", covey[tasks], costs["floor"][tasks])
    for tasks in list(costs.get("AI SDK", {}))[-1:]:
        print_ratio(f"Best peer to covey, {tasks:,} tasks", best_peer(costs, tasks), covey[tasks])
    if len(counts) > 1:
        fewer, more = counts[-2:]
        print_ratio(f"covey, {more:,} tasks to {fewer:,}", covey[more], covey[fewer])


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--tasks", type=int, nargs="+", default=[1, 100, 1000, 10000])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--peers", action="store_true", help="also run the three Node peers")
    parser.add_argument("--plot", type=Path, help="draw cost against tasks in this SVG file")
    options = parser.parse_args()

    print(f"Median (range) of {options.runs} runs")
    costs = measure(options.tasks, options.runs, options.peers)
    print_ratios(costs, options.tasks)
    if options.plot:
        del costs["covey --json"]
        options.plot.write_text(draw_costs(costs))


if __name__ == "__main__":
    main()
