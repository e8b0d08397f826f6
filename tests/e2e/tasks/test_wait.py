"""wait_background_agents: which tasks it covers and when it returns."""

import json

from support import and_remote, both_apis
from support.messages import call
from support.teams import crew

pytestmark = and_remote(both_apis)


def statuses(report):
    return [(task["task_id"], task["status"], task["done"]) for task in report["tasks"]]


def test_with_no_tasks_it_returns_at_once(covey):
    run = covey.start(crew())
    assert run.root.wait() == {"all_done": True, "tasks": []}
    run.conclude()


def test_it_covers_the_given_ids_in_their_order_and_no_others(covey):
    run = covey.start(crew())
    first, second, _ = run.root.spawn_all("worker", ["first", "second", "still going"])
    first.say("one")
    second.say("two")

    report = run.root.wait(second, first)
    assert report["all_done"] is True
    assert [task["output"] for task in report["tasks"]] == ["two", "one"]


def test_mode_any_returns_when_one_task_has_ended(covey):
    run = covey.start(crew())
    slow, quick = run.root.spawn_all("worker", ["slow", "quick"])
    slow.arrive()
    run.root.send(call("wait_background_agents", mode="any"))
    quick.say("first past the post")

    report = json.loads(run.root.results()[0])
    assert report["all_done"] is False
    assert statuses(report) == [(slow.id, "running", False), (quick.id, "completed", True)]
    slow.say("second")
    assert statuses(run.root.wait()) == [(slow.id, "completed", True)]
    run.conclude()


def test_no_request_is_made_during_a_wait(covey, model):
    run = covey.start(crew())
    workers = run.root.spawn_all("worker", ["one", "two", "three"])
    run.root.send(call("wait_background_agents"))
    for worker in workers:
        assert len(model.requests(run.root.subject)) == 2
        worker.say("done")
        assert worker.outcome["status"] == "completed"
    assert len(json.loads(run.root.results()[0])["tasks"]) == 3
    run.conclude()
    assert len(model.requests(run.root.subject)) == 3


def test_a_timeout_leaves_the_task_running(covey):
    run = covey.start(crew())
    worker = run.root.spawn("worker", "job")
    worker.arrive()

    report = run.root.wait(timeout=1)
    assert (report["all_done"], report["timed_out"]) == (False, True)
    assert statuses(report) == [(worker.id, "running", False)]
    assert run.root.collect(worker, "late")["output"] == "late"
    run.conclude()


def test_bad_ids_and_modes_are_named(covey):
    run = covey.start(crew())
    unknown = run.root.call("wait_background_agents", task_ids=["nobody"])
    repeated = run.root.call("wait_background_agents", task_ids=["twin", "twin"])

    assert json.loads(unknown)["all_done"] is False
    assert statuses(json.loads(unknown)) == [("nobody", "not_found", False)]
    assert repeated == "duplicate task ID: twin"
    assert "mode must be" in run.root.call("wait_background_agents", mode="most")
    errors = [event["result"]["isError"] for event in run.conclude().events("tool_call_response")]
    assert errors == [True, True, True]


def test_two_waits_in_one_reply_give_a_result_once(covey):
    run = covey.start(crew())
    worker = run.root.spawn("worker", "job")
    run.root.send(call("wait_background_agents"), call("wait_background_agents"))
    worker.say("the only answer")

    assert "".join(run.root.results()).count("the only answer") == 1
    run.conclude()
