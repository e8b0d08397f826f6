"""Runs thousands of tasks against a model that stalls, resets, throttles and sends garbage.

It passes if each status is the one that the model's behaviour calls for, the totals add up, and
the sanitizers find no fault and no leak. scripts/soak builds covey and runs this.
"""

import argparse
import json
import mmap
import random
import re
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

from support.messages import Usage, call, shell
from support.standalone import covey_and_model
from support.teams import crew

WORKERS_PER_LEAD = 9
TRIES = 5
TOKENS_PER_REPLY = 1000
IDLE_TIMEOUT = "10s"
DEADLINE_SECONDS = 1800
TOO_MANY_DESCRIPTORS = 200


def stall(exchange, _chance):
    exchange.stream.text("Let me see")
    exchange.abandon()


def reset(exchange, _chance):
    exchange.stream.text("Let me see")
    exchange.reset()


def cut(exchange, _chance):
    exchange.stream.call("call_cut", "shell", ['{"cmd": "touch ne'])
    exchange.end_body()


def garbage(exchange, chance):
    exchange.stream.text("Let me see")
    exchange.send_chunk(f"data: {{{chance.randbytes(200).decode('latin-1')}\n\n")
    exchange.end_body()


def outage(exchange, _chance):
    exchange.respond(502, "<html><title>Bad gateway</title></html>", "text/html")


def throttle(exchange, _chance):
    exchange.refuse(429, "slow down", "rate_limit_error", {"retry-after-ms": "20"})


def refuse(exchange, _chance):
    exchange.refuse(400, "unwell", "invalid_request_error")


# The share of requests that each gets.
FAULTS = {
    stall: 0.005,
    reset: 0.03,
    cut: 0.03,
    garbage: 0.03,
    outage: 0.03,
    throttle: 0.003,
    refuse: 0.01,
}
DOOMED_SHARE = 0.005  # of tasks, whose every request is reset


class Model:
    def __init__(self, seed):
        self.faults = Counter()
        self.must_fail = set()
        self.answered = set()
        self.replies = Counter()
        self._seed = seed
        self._tries = defaultdict(int)
        self._requests = Counter()
        self._lock = threading.Lock()

    def __call__(self, exchange):
        name = exchange.request.subject
        with self._lock:
            self._requests[name] += 1
            chance = random.Random(f"{self._seed} {name} {self._requests[name]}")
            fault = self._choose_fault(name, chance)
            self._foresee(name, fault)
        exchange.usage = Usage(fresh_input=TOKENS_PER_REPLY - 100, output=100)
        if fault:
            fault(exchange, chance)
        else:
            self._reply(exchange, name, chance)
        return True

    def _choose_fault(self, name, chance):
        if random.Random(f"{self._seed} {name}").random() < DOOMED_SHARE:
            return reset
        return chance.choices([*FAULTS, None], [*FAULTS.values(), 1 - sum(FAULTS.values())])[0]

    def _foresee(self, name, fault):
        """Follows covey's rule for retries, in which being throttled uses up no try."""
        self.faults[fault.__name__ if fault else "none"] += 1
        if fault is None:
            self.replies[name] += 1
            self._tries[name] = 0
        elif fault is not throttle:
            self._tries[name] += 1
        if fault is refuse or self._tries[name] == TRIES:
            self.must_fail.add(name)

    def _reply(self, exchange, name, chance):
        if exchange.request.results:
            self.answered.add(name)
            exchange.reply(f"result of {name}")
        elif "/" in name:
            work = shell("echo done") if chance.random() < 0.1 else call("think", thought="so")
            exchange.reply("Working.", work)
        else:
            tasks = [f"{name}/{number}" for number in range(WORKERS_PER_LEAD)]
            spawns = [call("run_background_agent", agent="worker", task=task) for task in tasks]
            exchange.reply("Starting.", *spawns, call("wait_background_agents"))


def tokens(event):
    return event["usage"]["input_tokens"] + event["usage"]["output_tokens"]


def check(run, model):
    names = {start["task_id"]: start["task"] for start in run.events("task_started")}
    ends = run.events("task_finished")
    assert sorted(end["task_id"] for end in ends) == sorted(names)
    for end in ends:
        name = names[end["task_id"]]
        if name in model.must_fail:
            assert end["status"] == "failed", end
        else:
            assert (end["status"], end["output"]) == ("completed", f"result of {name}"), end
            assert name in model.answered, end
        assert tokens(end) == TOKENS_PER_REPLY * model.replies[name], end
    assert tokens(run.event("session_finished")) == sum(map(tokens, ends))
    return Counter(end["status"] for end in ends)


def excuse_glib(reports):
    """GLib drops its table of interned strings on purpose, each time that it grows by 16 KiB."""
    for report in reports.iterdir():
        leak = re.search(r"SUMMARY: \w+: (\d+) byte\(s\) leaked in (\d+) ", report.read_text())
        if leak and int(leak[1]) == 16384 * sum(range(int(leak[2]) + 1)):
            report.unlink()


def watch(process):
    """Waits for its end. Returns the most descriptors and resident MiB that it was seen to have."""
    descriptors = mebibytes = 0
    deadline = time.monotonic() + DEADLINE_SECONDS
    while process.poll() is None:
        assert time.monotonic() < deadline, "the run is stuck"
        with suppress(OSError):
            folder = Path(f"/proc/{process.pid}")
            descriptors = max(descriptors, len(list((folder / "fd").iterdir())))
            resident_pages = int((folder / "statm").read_text().split()[1])
            mebibytes = max(mebibytes, resident_pages * mmap.PAGESIZE // 2**20)
        time.sleep(0.2)
    return descriptors, mebibytes


def soak(covey, server, tasks, seed):
    model = Model(seed)
    server.play(model)
    # Some leads fail before they start their workers.
    leads = round(tasks / (WORKERS_PER_LEAD + 1) * 1.03)
    (covey.directory / "leads").write_text("".join(f"{number}\n" for number in range(leads)))
    flags = ["--agent=lead", "--each=leads", "--yolo", f"--max-tasks={2 * tasks}"]
    covey.environment["LSAN_OPTIONS"] = "exitcode=0"  # its report is what counts
    started = time.monotonic()
    run = covey.start(
        crew("think", "shell"), *flags, f"--idle-timeout={IDLE_TIMEOUT}", messages=["{}"]
    )
    descriptors, mebibytes = watch(run.process)
    excuse_glib(covey.sanitizer_reports)
    has_failed_lead = any("/" not in name for name in model.must_fail)
    statuses = check(run.finish(3 if has_failed_lead else 0), model)

    assert server.rejections == []
    assert not (covey.directory / "ne").exists(), "a call that was cut short has run"
    assert descriptors < TOO_MANY_DESCRIPTORS, f"{descriptors} descriptors were open at once"
    print(f"{statuses.total()} tasks in {time.monotonic() - started:.0f} s: {json.dumps(statuses)}")
    print(f"{model.faults.total()} requests, by fault: {json.dumps(model.faults)}")
    print(f"At most {descriptors} descriptors and {mebibytes} MiB. Every status is true.")


def main():
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--tasks", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with covey_and_model() as (covey, server):
        soak(covey, server, options.tasks, options.seed)


if __name__ == "__main__":
    main()
