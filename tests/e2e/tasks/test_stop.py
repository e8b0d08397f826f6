"""Stop really stops, and a failure reaches down the tree but never sideways."""

from support import PATIENCE_SECONDS, and_remote, both_apis
from support.messages import call
from support.teams import crew

pytestmark = and_remote(both_apis)


def test_stop_ends_the_connection_and_keeps_the_partial_output(covey, model):
    run = covey.start(crew())
    worker = run.root.spawn("worker", "job")
    worker.begin("Half of the")
    assert not worker.exchange.is_disconnected()

    assert run.root.stop(worker) == f"Background agent task {worker.id} stopped."
    assert worker.exchange.is_disconnected()
    assert (worker.outcome["status"], worker.outcome["output"]) == ("stopped", "Half of the")
    assert run.root.request.noticed == [], "an agent's own stop counts as the report"
    view = run.root.view(worker)
    assert "Status:  stopped" in view
    assert "<task was stopped>" in view
    assert "Half of the" in view
    run.conclude()
    assert len(model.requests("job")) == 1


def test_stop_ends_descendants_of_both_kinds_and_spares_siblings(covey):
    run = covey.start(crew())
    lead = run.root.spawn("lead", "organise")
    sibling = run.root.spawn("worker", "unrelated")
    descendants = [lead.spawn("worker", "in the background"), lead.transfer("worker", "in line")]
    for task in [sibling, *descendants]:
        task.begin(f"Working {task.subject}. ")

    run.root.stop(lead)
    assert all(task.exchange.is_disconnected() for task in descendants)
    assert [task.outcome["status"] for task in [lead, *descendants]] == ["stopped"] * 3
    assert run.root.collect(sibling, "Unharmed.")["output"] == "Working unrelated. Unharmed."
    run.conclude()


def test_a_queued_task_is_stopped_before_its_first_request(covey, model):
    run = covey.start(crew(), "--max-parallel", "1")
    running, queued, last = run.root.spawn_all("worker", ["running", "queued", "last"])
    running.arrive()
    run.root.stop(queued)
    assert (queued.outcome["status"], queued.outcome["cost"]) == ("stopped", 0)

    run.root.stop(running)
    assert run.root.collect(last, "I got the slot.")["status"] == "completed"
    run.conclude()
    assert model.requests("queued") == []


def test_a_task_is_stopped_while_it_waits_to_retry(covey, model):
    run = covey.start(crew())
    worker = run.root.spawn("worker", "job")
    worker.exchange.refuse(500, "try later", headers={"Retry-After": "300"})
    run.event("warning", task_id=worker.id)

    run.root.stop(worker)
    assert worker.outcome["status"] == "stopped"
    run.conclude()
    assert len(model.requests("job")) == 1


def test_stopping_a_grandchild_wakes_its_sleeping_parent(covey):
    run = covey.start(crew())
    lead = run.root.spawn("lead", "organise")
    worker = lead.spawn("worker", "job")
    lead.say("I will wait.")
    worker.begin("so far")
    run.root.stop(worker)

    (entry,) = lead.request.noticed
    assert (entry["task_id"], entry["status"], entry["output"]) == (worker.id, "stopped", "so far")


def test_stopping_what_is_not_running_changes_nothing(covey):
    run = covey.start(crew())
    worker = run.root.spawn("worker", "job")
    run.root.collect(worker, "done")

    assert run.root.stop(worker) == f"task {worker.id} is not running (status: completed)"
    assert run.root.call("stop_background_agent", task_id="nobody") == "task not found: nobody"
    assert len(run.conclude().events("task_finished")) == 1


def test_stop_and_wait_in_one_reply_both_return(covey):
    run = covey.start(crew())
    worker = run.root.spawn("worker", "job")
    worker.arrive()
    wait = call("wait_background_agents", task_ids=[worker.id])
    stop = call("stop_background_agent", task_id=worker.id)

    assert all("stopped" in result for result in run.root.do_all([wait, stop, stop]))
    assert len(run.conclude().events("task_finished")) == 1


def test_a_failing_task_stops_its_own_tasks_and_spares_its_siblings(covey):
    run = covey.start(crew())
    lead = run.root.spawn("lead", "organise")
    sibling = run.root.spawn("worker", "unrelated")
    orphan = lead.spawn("worker", "job")
    orphan.begin("so far")
    lead.fail("no such model")

    assert orphan.exchange.is_disconnected(PATIENCE_SECONDS)
    assert orphan.outcome["status"] == "stopped"
    sibling.say("Unharmed.")
    failed, completed = run.root.wait()["tasks"]
    assert failed["status"] == "failed"
    assert "no such model" in failed["error"]
    assert (completed["status"], completed["output"]) == ("completed", "Unharmed.")
    assert "<task failed>\nError: " in run.root.view(lead)
    run.conclude()


def test_a_failing_root_stops_every_task_and_exits_1(covey):
    run = covey.start(crew())
    worker = run.root.spawn("worker", "job")
    worker.begin("so far")
    run.root.fail("no such model")

    run.finish(1)
    assert (worker.outcome["status"], worker.outcome["output"]) == ("stopped", "so far")
    assert "no such model" in run.stderr


def test_stop_tells_what_the_task_left_behind(covey):
    run = covey.start(crew("filesystem"), "--yolo")
    worker = run.root.spawn("worker", "job")
    worker.call("write_file", path="half.txt", content="half")
    assert "Files changed by file tools:\n  half.txt" in run.root.stop(worker)
