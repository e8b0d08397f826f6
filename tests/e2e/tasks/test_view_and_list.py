"""What an agent can see of its tasks."""

import re

from support import and_remote, both_apis
from support.teams import crew

pytestmark = and_remote(both_apis)


def output_of(view):
    return view.partition("\n--- Output ---\n")[2]


def test_view_shows_a_running_tasks_text_so_far(covey):
    run = covey.start(crew())
    worker = run.root.spawn("worker", "job")
    worker.arrive()
    assert output_of(run.root.view(worker)) == "<no output yet — still running>"

    worker.begin("첫 번째, ")
    view = run.root.view(worker)
    assert re.match(
        f"Task ID: {worker.id}\nAgent:   worker\nStatus:  running\nRuntime: \\d+s\n", view
    )
    assert output_of(view) == "첫 번째, \n\n[still running...]"

    worker.begin("then more")
    assert output_of(run.root.view(worker)) == "첫 번째, then more\n\n[still running...]"
    assert "[No new output since last check — poll #2]" in run.root.view(worker)


def test_view_of_a_completed_task_gives_its_last_message_and_receipt(covey):
    run = covey.start(crew("think"))
    worker = run.root.spawn("worker", "job")
    worker.begin("Let me think.")
    worker.call("think", thought="Hmm.")
    assert "Let me think." in run.root.view(worker)
    worker.say("The answer.")
    assert worker.outcome["output"] == "The answer."

    view = run.root.view(worker)
    assert "Status:  completed" in view
    assert output_of(view).startswith("The answer.\n\n--- Receipt ---\n")
    run.conclude()


def test_a_task_that_says_nothing_has_no_output(covey):
    run = covey.start(crew("think"))
    worker = run.root.spawn("worker", "job")
    worker.call("think", thought="This is work, so the task completes after one reminder.")
    worker.say("")
    assert run.root.collect(worker, "")["status"] == "completed"
    assert output_of(run.root.view(worker)).startswith("<no output>")
    run.conclude()


def test_list_gives_tasks_in_start_order_with_their_true_status(covey):
    run = covey.start(crew(), "--max-parallel", "1")
    assert run.root.list() == "Background Agent Tasks:\n\nNo background agent tasks found.\n"
    tasks = run.root.spawn_all("worker", ["succeeds", "fails", "goes on", "has no slot"])
    tasks[0].say("done")
    tasks[1].fail()
    tasks[2].begin("working")
    assert tasks[1].outcome["status"] == "failed"

    listing = run.root.list()
    entry = r"ID: (\S+)\n  Agent:   worker\n  Status:  (\w+)\n  Runtime: \d+s\n  Task: +(.+)\n"
    statuses = ["completed", "failed", "running", "queued"]
    assert re.findall(entry, listing) == [
        (task.id, status, task.subject) for task, status in zip(tasks, statuses, strict=True)
    ]
    assert listing.count("Tokens:") == listing.count("Cost:") == len(tasks)


def test_runtime_stops_counting_when_a_task_ends(covey):
    run = covey.start(crew())
    ended, running = run.root.spawn_all("worker", ["ended", "running"])
    run.root.collect(ended, "done")
    before = run.root.view(ended)
    assert run.root.wait(running, timeout=2)["timed_out"]

    assert run.root.view(ended) == before
    assert "Runtime: 0s" not in run.root.view(running)


def test_an_agent_sees_and_controls_only_its_descendants(covey):
    run = covey.start(crew())
    lead, rival = run.root.spawn_all("lead", ["ours", "theirs"])
    own, foreign = lead.spawn("worker", "our job"), rival.spawn("worker", "their job")
    own.arrive()
    foreign.begin("private")

    assert re.findall(r"ID: (\S+)", lead.list()) == [own.id]
    for other in (lead, rival, foreign):
        assert lead.view(other) == lead.stop(other) == f"task not found: {other.id}"
        assert lead.wait(other)["tasks"][0]["status"] == "not_found"
    listing = run.root.list()
    assert re.findall(r"ID: (\S+)", listing) == [lead.id, rival.id, own.id, foreign.id]
    assert listing.count("Status:  running") == 4
    assert "private" in run.root.view(foreign)


def test_a_grandparents_view_does_not_rob_the_parent_of_its_notice(covey):
    run = covey.start(crew())
    lead = run.root.spawn("lead", "organise")
    worker = lead.spawn("worker", "job")
    worker.say("for the lead")
    assert worker.outcome["status"] == "completed"
    assert "for the lead" in run.root.view(worker)

    lead.say("Any news?")
    assert [task["output"] for task in lead.request.noticed] == ["for the lead"]
