"""A task that hits a limit has failed, whatever its model says."""

import pytest
from support import both_apis
from support.messages import Call, call, write
from support.teams import crew, solo

pytestmark = both_apis

SAME_THOUGHT = call("think", thought="again")


def assert_failed_at_limit(run, task, reason):
    (entry,) = run.root.wait(task)["tasks"]
    assert entry["status"] == task.outcome["status"] == "failed"
    assert reason in entry["error"]
    assert entry["receipt"]["limit"]
    run.conclude()


def test_max_iterations_fails_a_task_that_needs_another_request(covey, model):
    run = covey.start(crew("think", max_iterations=2))
    worker = run.root.spawn("worker", "job")
    worker.call("think", thought="one")
    worker.begin("All done, honestly.")
    worker.send(call("think", thought="two"))

    assert_failed_at_limit(run, worker, "max_iterations")
    assert worker.outcome["output"] == "All done, honestly."
    assert len(model.requests("job")) == 2


def test_a_task_may_answer_on_its_last_iteration(covey):
    run = covey.start(crew("think", max_iterations=2))
    worker = run.root.spawn("worker", "job")
    worker.call("think", thought="one")
    entry = run.root.collect(worker, "done")
    assert (entry["status"], entry["receipt"]["limit"]) == ("completed", None)
    run.conclude()


def test_the_root_at_max_iterations_exits_1(covey):
    run = covey.start(solo("think", max_iterations=1))
    run.root.send(SAME_THOUGHT)
    assert "max_iterations" in run.finish(1).stderr
    assert run.event("max_iterations_reached")["max_iterations"] == 1


@pytest.mark.parametrize(("settings", "limit"), [({}, 5), ({"max_consecutive_tool_calls": 3}, 3)])
def test_identical_calls_in_a_row_are_a_loop(covey, model, settings, limit):
    run = covey.start(crew("think", **settings))
    worker = run.root.spawn("worker", "job")
    for spaces in range(limit):
        worker.send(Call("think", " " * spaces + SAME_THOUGHT.arguments))

    assert_failed_at_limit(run, worker, "loop")
    assert len(model.requests("job")) == limit


def test_a_different_call_breaks_the_row(covey):
    run = covey.start(solo("think"))
    for each in [*[SAME_THOUGHT] * 4, call("think", thought="new"), *[SAME_THOUGHT] * 4]:
        run.root.do(each)
    assert run.conclude().event("stream_stopped")["reason"] == "normal"


def test_list_view_and_wait_may_be_repeated(covey):
    run = covey.start(crew())
    worker = run.root.spawn("worker", "job")
    run.root.collect(worker, "done")
    for poll in (run.root.list, run.root.wait, lambda: run.root.view(worker)):
        for _ in range(8):
            poll()
    assert run.conclude().event("stream_stopped")["reason"] == "normal"


def test_a_loop_is_named_for_the_repeated_call_and_not_for_a_poll(covey):
    run = covey.start(crew("think"))
    lead = run.root.spawn("lead", "job")
    for _ in range(5):
        lead.send(call("list_background_agents"), SAME_THOUGHT)
    assert_failed_at_limit(run, lead, "the same call to think 5 times")


def test_the_root_in_a_loop_exits_1(covey):
    run = covey.start(solo("think"))
    for _ in range(5):
        run.root.send(SAME_THOUGHT)
    assert run.finish(1).event("stream_stopped")["reason"] == "loop_detected"


def test_an_answer_cut_by_the_output_cap_fails_and_is_kept(covey):
    run = covey.start(crew())
    worker = run.root.spawn("worker", "job")
    worker.say("The first half of", ending="cap")

    assert_failed_at_limit(run, worker, "max_tokens")
    assert worker.outcome["output"] == "The first half of"


def test_a_call_cut_by_the_output_cap_is_not_run(covey, project):
    run = covey.start(solo("filesystem"), "--yolo")
    run.root.send(write("whole"), write("cut"), ending="cap")

    assert "Not run" in run.root.results()[1]
    assert ((project / "whole").exists(), (project / "cut").exists()) == (True, False)
    run.conclude()


def test_three_cut_replies_in_a_row_fail_the_task(covey):
    run = covey.start(crew("think"))
    worker = run.root.spawn("worker", "job")
    for attempt in range(3):
        worker.send(Call("think", f'{{"thought": "attempt {attempt} is cu'), ending="cap")
    assert_failed_at_limit(run, worker, "max_tokens")


def test_a_reply_that_the_provider_withholds_is_no_success(covey):
    run = covey.start(crew())
    run.root.spawn("worker", "job").say("I was about to", ending="refusal")
    assert run.root.wait()["tasks"][0]["status"] == "failed"
    run.conclude()


def test_being_woken_by_tasks_uses_no_iterations(covey):
    team = crew()
    team["agents"]["root"]["max_iterations"] = 2
    run = covey.start(team)
    for worker in run.root.spawn_all("worker", ["one", "two", "three"]):
        run.root.say("Waiting.")
        worker.say("done")
    run.conclude()
