"""Measures the terminal UI; scripts/bench terminal builds and runs this."""

import argparse
import contextlib
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rig import TEAM, Rig, percentile_99, print_heading, print_row, require, rig, summarise
from terminal_session import TerminalSession

TASKS = 200
SETTLING_SECONDS = 1
MEASURED_SECONDS = 8
STREAM_SECONDS = 11
IDLE_SECONDS = 3
DELTAS_PER_SECOND = 100
WORKLOAD = {
    "workers": TASKS,
    "stream_ms": STREAM_SECONDS * 1000,
    "deltas": STREAM_SECONDS * DELTAS_PER_SECOND,
}

# The keys that lead to each screen, and end with the focus in the editor.
SCREENS = {"Chat and panels": "", "Inspector on a streaming task": "\t\r\x1b[Z"}
LONG_MESSAGES = {
    "A 10 MB reply": "A paragraph of *forty* bytes, or nearly.\n\n" * 240_000,
    "A line of 100,000 characters": "x" * 100_000 + "\n\n",
}
ECHOING_SCRIPT = 'root: [steps: [{takes: 1s, say: "{{message}}END-OF-{{task_ids}}REPLY"}]]'


class Load(NamedTuple):
    cpu_percent: float
    echoes_ms: list[float]
    idle_bytes: int


@contextlib.contextmanager
def fan_out(*flags: str) -> Iterator[tuple[TerminalSession, Rig]]:
    arguments = [*flags, "--max-parallel", str(TASKS), TEAM, "Go."]
    with (
        rig(**WORKLOAD) as bench,
        contextlib.closing(TerminalSession(arguments, bench.environment)) as session,
    ):
        yield session, bench


def measure_headless() -> float:
    with fan_out("--exec") as (session, bench):
        session.read_for(SETTLING_SECONDS)
        before = session.cpu_seconds()
        session.read_for(MEASURED_SECONDS)
        cpu_percent = (session.cpu_seconds() - before) / MEASURED_SECONDS * 100
        session.read_until("done")
        bench.check_all_at_once(TASKS)
        return cpu_percent


def measure_screen(keys: str) -> Load:
    with fan_out() as (session, bench):
        session.read_for(SETTLING_SECONDS)
        session.write(keys)
        if keys:
            session.read_until("word word")
        echoes_ms = []
        before, began = session.cpu_seconds(), time.monotonic()
        while time.monotonic() - began < MEASURED_SECONDS:
            echoes_ms.append(session.type_key())
        cpu_percent = (session.cpu_seconds() - before) / (time.monotonic() - began) * 100

        session.read_for(STREAM_SECONDS - MEASURED_SECONDS + SETTLING_SECONDS)
        bench.check_all_at_once(TASKS)
        written = len(session.output)
        session.read_for(IDLE_SECONDS)
        return Load(cpu_percent, echoes_ms, len(session.output) - written)


@contextlib.contextmanager
def echoed(message: str) -> Iterator[TerminalSession]:
    """A session whose model repeats the message."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile() as stdin:
        (Path(home) / "script.yaml").write_text(ECHOING_SCRIPT)
        (Path(home) / "team.yaml").write_text("agents: {root: {model: scripted/script.yaml}}")
        stdin.write(message.encode())
        stdin.seek(0)
        session = TerminalSession([f"{home}/team.yaml"], {"HOME": home}, stdin)
        with contextlib.closing(session):
            session.read_until("Enter")
            yield session


def slowest_echo_ms(message: str) -> float:
    with echoed(message + "That is all: ") as session:
        deadline = time.monotonic() + 60
        echoes_ms = [session.type_key()]
        while b"END-OF-REPLY" not in session.output:
            require(time.monotonic() < deadline, "the reply never ended")
            echoes_ms.append(session.type_key())
            session.write("\x0c")  # draws it all again, so that the words come in one piece
        return max(echoes_ms + [session.type_key() for _ in range(10)])


def paste_ms() -> float:
    with echoed("") as session:
        return session.echo_ms("\x1b[200~" + "A line of a log file.\r" * 48_000 + "\x1b[201~")


def print_loads(runs: int) -> None:
    columns = ["Above headless", "Keys", "Echo median, ms", "Echo p99, ms", "Bytes when idle"]
    print_heading("Screen", "CPU, % of a core", *columns)
    headless = [measure_headless() for _ in range(runs)]
    print_row("Headless", summarise(headless, 1), *[""] * len(columns))
    for name, keys in SCREENS.items():
        loads = [measure_screen(keys) for _ in range(runs)]
        cpu = [load.cpu_percent for load in loads]
        require(min(cpu) >= min(headless) / 2, "the process that did the work was not measured")
        echoes = [echo for load in loads for echo in load.echoes_ms]
        cells = [
            summarise(cpu, 1),
            f"{statistics.median(cpu) - statistics.median(headless):.1f}",
            str(len(echoes)),
            f"{statistics.median(echoes):.1f}",
            f"{percentile_99(echoes):.1f}",
            str(sum(load.idle_bytes for load in loads)),
        ]
        print_row(name, *cells)


def print_long_inputs(runs: int) -> None:
    print_heading("Input", "Slowest echo, ms")
    for name, message in LONG_MESSAGES.items():
        print_row(name, summarise([slowest_echo_ms(message) for _ in range(runs)], 0))
    print_row("A 1 MB paste", summarise([paste_ms() for _ in range(runs)], 0))


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench terminal", description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()

    print(f"{TASKS} streaming tasks; median (range) of {options.runs} runs")
    print_loads(options.runs)
    print_long_inputs(options.runs)


if __name__ == "__main__":
    main()
