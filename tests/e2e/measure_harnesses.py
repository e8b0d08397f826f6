"""What covey adds to each real CLI: a benchmark, which borrows the loopback model of the tests."""

import argparse
import contextlib
import statistics
import subprocess
import threading
import time
from pathlib import Path

from support.children import children_of
from support.harnesses import HARNESSES, JOB, harness_agent, harness_team, install
from support.standalone import children_cpu_ms, covey_and_model

# How a script would run each without covey. The model's name follows, and the task is on stdin.
DIRECT = {
    "claude-code": "claude -p --verbose --output-format stream-json --model",
    "codex": "codex exec --json --skip-git-repo-check -m",
    "opencode": "opencode run --format json --title direct --pure -m",
    "pi": "pi -p --mode json --no-extensions --model",
}
HELD_TASKS = 3
COLUMNS = [
    "CLI",
    "Directly, ms",
    "Added, ms (quartiles)",
    "Directly, CPU ms",
    "Added, CPU ms (quartiles)",
    "Added, KiB a task",
]


@contextlib.contextmanager
def workplace(cli):
    with covey_and_model() as (covey, model):
        install(covey, model, cli)
        yield covey, model


def answer_once(model):
    model.inbox(JOB).get(timeout=120).reply("Done.")


def time_ms(command, covey, model):
    """The elapsed and CPU time of one turn of one reply, from the process's start to its end."""
    answering = threading.Thread(target=answer_once, args=(model,))
    answering.start()
    cpu_before = children_cpu_ms()
    started = time.perf_counter()
    subprocess.run(
        command,
        input=JOB.encode(),
        cwd=covey.directory,
        env={**covey.environment, "PWD": str(covey.directory)},
        capture_output=True,
        check=True,
    )
    elapsed = time.perf_counter() - started
    answering.join()
    return {"elapsed": elapsed * 1000, "cpu": children_cpu_ms() - cpu_before}


def measure_time(cli, runs):
    with workplace(cli) as (covey, model):
        direct = [*DIRECT[cli.type].split(), cli.options["model"]]
        team = covey.save({"agents": {"root": harness_agent(cli)}})
        commands = [direct, [covey.binary, "run", "--exec", team]]
        pairs = [[time_ms(each, covey, model) for each in commands] for _ in range(runs + 1)]
    return pairs[1:]  # the first pair fills the CLI's caches


def own_memory_kib(pid):
    """The memory, mapped files apart, of covey and its keepers, which are its only children."""
    rollups = [Path(f"/proc/{each}/smaps_rollup").read_text() for each in [pid, *children_of(pid)]]
    return sum(int(rollup.split("\nAnonymous:")[1].split()[0]) for rollup in rollups)


def measure_memory_kib(cli):
    with workplace(cli) as (covey, _):
        run = covey.start(harness_team(cli))
        run.root.arrive()
        before = own_memory_kib(run.process.pid)
        for number in range(HELD_TASKS):
            run.root.spawn("coder", f"[job {number}]").arrive()
        return (own_memory_kib(run.process.pid) - before) / HELD_TASKS


def compare(pairs, clock):
    """Two cells: the CLI's median alone, and what covey adds, with its quartiles."""
    direct = statistics.median(alone[clock] for alone, _ in pairs)
    low, added, high = statistics.quantiles(under[clock] - alone[clock] for alone, under in pairs)
    return [f"{direct:.0f}", f"{added:+.0f} ({low:+.0f} to {high:+.0f})"]


def print_row(cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench harnesses", description=__doc__)
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--only", choices=DIRECT)
    options = parser.parse_args()
    if options.runs < 2:
        parser.error("--runs must be at least 2, to give quartiles")

    print_row(COLUMNS)
    print_row(["---"] * len(COLUMNS))
    for cli in HARNESSES:
        if options.only not in (None, cli.type):
            continue
        pairs = measure_time(cli, options.runs)
        memory = f"{measure_memory_kib(cli):.0f}"
        print_row([cli.type, *compare(pairs, "elapsed"), *compare(pairs, "cpu"), memory])


if __name__ == "__main__":
    main()
