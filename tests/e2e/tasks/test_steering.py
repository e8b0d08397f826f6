"""message_background_agent: steering a running task, and continuing one that has ended."""

import json

from support import both_apis, both_runners
from support.messages import call, shell
from support.teams import crew

pytestmark = both_runners


def message(sender, task, text):
    return sender.call("message_background_agent", task_id=task.id, message=text)


def endings(run, task):
    return run.events("task_finished", task_id=task.id)


@both_apis
def test_a_message_is_in_a_running_tasks_next_request(covey):
    run = covey.start(crew("think"))
    worker = run.root.spawn("worker", "job")
    worker.arrive()
    assert "next step" in message(run.root, worker, "Look at the tests too.")
    worker.call("think", thought="so far so good")
    assert worker.request.messages[-1].text == "Look at the tests too."
    run.root.collect(worker, "Both done.")
    run.conclude()
    assert len(endings(run, worker)) == 1


def test_a_task_does_not_end_with_a_message_unread(covey):
    run = covey.start(crew())
    worker = run.root.spawn("worker", "job")
    worker.arrive()
    message(run.root, worker, "One more thing.")
    message(run.root, worker, "And another.")
    worker.say("Finished, I thought.")
    assert worker.request.texts("user") == ["job", "One more thing.\n\nAnd another."]
    assert run.root.collect(worker, "Now finished.")["output"] == "Now finished."
    run.conclude()
    assert len(endings(run, worker)) == 1


def test_a_queued_task_has_it_in_its_first_request(covey):
    run = covey.start(crew(), "--max-parallel", "1")
    first, second = run.root.spawn_all("worker", ["first", "second"])
    message(run.root, second, "Be brief.")
    first.say("done")
    assert "Be brief." in second.request.texts("user")[-1]


@both_apis
def test_a_finished_task_continues_with_its_history(covey, model):
    run = covey.start(crew("shell"), "--allow", "shell:cmd=echo *")
    worker = run.root.spawn("worker", "job")
    worker.do_all([shell("echo found"), shell("touch denied")])
    assert run.root.collect(worker, "First answer.")["receipt"]["denied"] != []
    assert "continues" in message(run.root, worker, "Say more.")

    assert "found" in next(iter(worker.request.results.values()))
    assert worker.request.texts("assistant")[-1] == "First answer."
    assert worker.request.messages[-1].text == "Say more."
    assert "Status:  running" in run.root.list()
    run.root.say("Waiting.")
    worker.say("Second answer.")
    assert [task["output"] for task in run.root.request.noticed] == ["Second answer."]
    run.conclude()

    first, second = endings(run, worker)
    assert (first["output"], second["output"]) == ("First answer.", "Second answer.")
    assert second["usage"]["input_tokens"] == model.ledger("job").whole_input
    assert run.event("session_finished")["usage"]["input_tokens"] == model.ledger().whole_input


def test_a_result_that_was_never_seen_comes_with_the_continuation(covey):
    run = covey.start(crew())
    worker = run.root.spawn("worker", "job")
    run.root.arrive()
    worker.say("Unseen answer.")
    assert worker.outcome["status"] == "completed"
    assert "Unseen answer." in message(run.root, worker, "Go on.")
    assert run.root.collect(worker, "More.")["output"] == "More."
    assert run.root.request.noticed == []


def test_stopped_and_failed_tasks_can_go_on(covey):
    run = covey.start(crew("shell"), "--yolo")
    stopped, failed = run.root.spawn_all("worker", ["stopped", "failed"])
    stopped.send(shell("sleep 1000"))
    run.event("tool_call", task_id=stopped.id)
    run.root.stop(stopped)
    failed.fail()
    run.root.wait(failed)
    for task in (stopped, failed):
        message(run.root, task, "Try again.")
        assert run.root.collect(task, "It worked.")["status"] == "completed"


def test_a_task_stopped_before_it_read_its_text_gets_it_with_the_next_message(covey, project):
    hooks = {"session_start": [{"type": "command", "command": "test -e go || sleep 300"}]}
    run = covey.start(crew(hooks=hooks))
    worker = run.root.spawn("worker", "job")
    run.root.stop(worker)
    (project / "go").touch()
    run.root.call("message_background_agent", task_id=worker.id, message="Go on.")
    assert worker.request.texts("user") == ["job\n\nGo on."]


def test_a_message_cuts_a_wait_short_and_the_tasks_go_on(covey):
    run = covey.start(crew())
    lead = run.root.spawn("lead", "lead")
    worker = lead.spawn("worker", "job")
    worker.arrive()
    lead.send(call("wait_background_agents"))
    run.event("tool_call", task_id=lead.id)
    message(run.root, lead, "How far are you?")

    report = json.loads(lead.results()[0])
    assert (report["interrupted"], report["tasks"][0]["status"]) == (True, "running")
    assert lead.request.messages[-1].text == "How far are you?"
    assert lead.collect(worker, "done")["output"] == "done"


def test_a_continued_grandchild_reports_through_its_ended_parent(covey):
    run = covey.start(crew())
    lead = run.root.spawn("lead", "lead")
    worker = lead.spawn("worker", "job")
    lead.collect(worker, "one")
    run.root.collect(lead, "It said one.")
    message(run.root, worker, "Again.")
    worker.say("two")
    assert [task["output"] for task in lead.request.noticed] == ["two"]
    assert run.root.collect(lead, "It said two.")["output"] == "It said two."
    run.conclude()


def test_only_ones_own_tasks_take_a_message_and_not_an_empty_one(covey):
    run = covey.start(crew())
    lead, worker = run.root.spawn("lead", "lead"), run.root.spawn("worker", "job")
    assert "task not found" in message(lead, worker, "Obey me.")
    assert "must not be empty" in message(run.root, worker, " ")
    run.root.collect(worker, "Undisturbed.")


def test_a_hook_can_hold_a_message_back(covey):
    guard = {"type": "command", "command": "! grep -q forbidden || exit 2", "name": "filter"}
    run = covey.start(crew("think", hooks={"user_steering_messages_submit": [guard]}))
    worker = run.root.spawn("worker", "job")
    worker.arrive()
    message(run.root, worker, "Something forbidden.")
    assert "not delivered" in run.event("warning", task_id=worker.id)["message"]
    message(run.root, worker, "Something fine.")
    worker.say("Done?")
    assert worker.request.texts("user") == ["job", "Something fine."]
