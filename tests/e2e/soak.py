"""Runs thousands of tasks against a model that stalls, breaks off, goes down and writes sloppily.

It passes if each status is the one that the model's behaviour calls for, each task is charged for
what the model did, and the sanitizers find no fault and no leak. scripts/soak builds covey and runs
this.
"""

import argparse
import json
import mmap
import re
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from support.faulty_model import WORKERS_PER_LEAD, FaultyModel, Outages
from support.messages import call
from support.standalone import covey_and_model
from support.teams import crew, solo

IDLE_TIMEOUT = "10s"
DEADLINE_SECONDS = 1800
TOO_MANY_DESCRIPTORS = 200
LONGEST_OUTAGE_SECONDS = 120
LEAST_CHARGED_SHARE = 0.9
MOST_CHARGED_SHARE = 1.5
RIDING_TASKS = 20
TOO_MANY_REQUESTS_IN_AN_OUTAGE = 100


def tokens(event):
    return event["usage"]["input_tokens"] + event["usage"]["output_tokens"]


def check(run, model):
    """Returns the count of each status, and the least share of its tokens that a task paid."""
    names = {start["task_id"]: start["task"] for start in run.events("task_started")}
    ends = run.events("task_finished")
    assert sorted(end["task_id"] for end in ends) == sorted(names)
    shares = []
    for end in ends:
        name = names[end["task_id"]]
        if name in model.must_fail:
            assert end["status"] == "failed", end
        elif not (name in model.may_fail and end["status"] == "failed"):
            assert (end["status"], end["output"]) == ("completed", f"result of {name}"), end
            assert name in model.answered, end
        assert "down for now" not in (end.get("error") or ""), end
        if "estimated_requests" in end["usage"]:
            assert tokens(end) >= LEAST_CHARGED_SHARE * model.handled[name], end
        else:
            assert tokens(end) == model.handled[name], end
        if model.handled[name]:
            shares.append(tokens(end) / model.handled[name])
    total = tokens(run.event("session_finished"))
    assert total == sum(map(tokens, ends))
    assert total <= MOST_CHARGED_SHARE * model.handled.total()
    return Counter(end["status"] for end in ends), min(shares)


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


def soak(covey, server, tasks, seed, outage_seconds):
    # A task makes a little over two requests.
    lengths = {
        tasks // 2: outage_seconds / 8,
        tasks: outage_seconds,
        3 * tasks // 2: outage_seconds / 4,
    }
    model = FaultyModel(seed, Outages(lengths))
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
    run.finish(run.process.returncode)
    statuses, least_share = check(run, model)

    has_failed_lead = run.events("task_finished", agent_name="lead", status="failed")
    for event in run.events("tool_call_response"):
        assert not event["result"].get("isError"), event
        assert "not_found" not in event["response"], event
    assert run.exit_code == (3 if has_failed_lead else 0)
    assert len(model.outages.requests) == len(lengths)

    assert server.rejections == []
    assert not (covey.directory / "ne").exists(), "a call that was cut short has run"
    assert descriptors < TOO_MANY_DESCRIPTORS, f"{descriptors} descriptors were open at once"
    print(f"{statuses.total()} tasks in {time.monotonic() - started:.0f} s: {json.dumps(statuses)}")
    print(f"{len(server.exchanges)} requests, by fault: {json.dumps(model.faults)}")
    for seconds, requests in zip(lengths.values(), model.outages.requests, strict=True):
        print(f"An outage of {seconds:g} s got {requests} requests.")
    share = tokens(run.event("session_finished")) / model.handled.total()
    print(f"Charged {share:.1%} of the tokens handled, and no task less than {least_share:.1%}.")
    print(f"At most {descriptors} descriptors and {mebibytes} MiB. Every status is true.")


def ride_out(covey, server, seconds):
    """The server goes down once every task has had its first reply."""
    outages = Outages({RIDING_TASKS: seconds})

    def play(exchange):
        if outages.refuses(exchange):
            return True
        if len(exchange.request.results) < 2:
            return exchange.reply("Working.", call("think", thought=str(exchange.number)))
        return exchange.reply("Done.")

    server.play(play)
    (covey.directory / "jobs").write_text("".join(f"{n}\n" for n in range(RIDING_TASKS)))
    run = covey.start(solo("think"), "--each=jobs", messages=["{}"])
    watch(run.process)
    assert len(run.finish().events("task_finished", output="Done.")) == RIDING_TASKS
    [requests] = outages.requests
    assert requests < TOO_MANY_REQUESTS_IN_AN_OUTAGE
    print(
        f"{RIDING_TASKS} tasks rode out an outage of {seconds:g} s, which got {requests} requests."
    )


def main():
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--tasks", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--ride-out", type=float, metavar="SECONDS", help="only take 20 tasks through one outage"
    )
    options = parser.parse_args()
    longest = LONGEST_OUTAGE_SECONDS * min(options.tasks / parser.get_default("tasks"), 1)
    with covey_and_model() as (covey, server):
        if options.ride_out:
            ride_out(covey, server, options.ride_out)
        else:
            soak(covey, server, options.tasks, options.seed, longest)


if __name__ == "__main__":
    main()
