"""A server that goes down pauses its tasks, and one request finds out when it is back."""

import threading

import pytest
from support import both_runners
from support.messages import call
from support.spending import spent
from support.teams import crew, solo, with_model

AT_ONCE = {"retry-after-ms": "0"}
JOBS = [f"job {number}" for number in range(8)]


def failing_with(status):
    return lambda exchange: exchange.refuse(status, "out of order", headers=AT_ONCE)


def outage_pauses(run):
    return [each for each in run.events("task_paused") if "outage" in each["reason"]]


def start_each(covey, jobs, *flags):
    (covey.directory / "jobs").write_text("".join(f"{job}\n" for job in jobs))
    return covey.start(solo("think"), "--each", "jobs", *flags, messages=["{}"])


@both_runners
@pytest.mark.parametrize("status", [500, 503])
def test_tasks_wait_while_one_request_probes(covey, model, status):
    run = covey.start(crew())
    tasks = run.root.spawn_all("worker", JOBS)
    run.root.send(call("wait_background_agents"))
    for exchange in [task.exchange for task in tasks]:
        failing_with(status)(exchange)
    for _ in range(4):
        probe = run.actor(run.next_subject(*JOBS)).exchange
        assert model.unanswered() == [probe.request.subject]
        failing_with(status)(probe)

    run.actor(run.next_subject(*JOBS)).begin("Back. ")
    for task in tasks:
        task.arrive()
    for task in tasks:
        task.say("done")
    run.conclude()
    assert [task.outcome["status"] for task in tasks] == ["completed"] * len(JOBS)
    assert outage_pauses(run)
    assert spent(run) == model.ledger().whole_input + model.ledger().output


def test_a_lone_task_outlasts_its_five_tries(covey):
    run = covey.start(solo("think"))
    run.root.call("think", thought="it works")
    for _ in range(7):
        failing_with(502)(run.root.exchange)
    run.conclude()
    assert "outage: waiting for openai/" in outage_pauses(run)[0]["reason"]


def test_an_outage_that_begins_on_a_last_try_is_waited_out(covey):
    run = covey.start(solo("think"))
    run.root.call("think", thought="it works")
    for _ in range(4):
        run.root.exchange.refuse(408, "too slow", headers=AT_ONCE)
    for _ in range(3):
        failing_with(502)(run.root.exchange)
    run.conclude()


def test_a_server_that_refuses_connections_is_waited_for(covey, model):
    run = covey.start(solo("think", fallback={"retries": 1}))
    exchange = run.root.exchange
    exchange.headers = {"Connection": "close"}
    with model.unplugged():
        run.root.send(call("think", thought="it works"))
        run.await_events("warning", 3)
    assert "estimated_requests" not in run.conclude().event("session_finished")["usage"]


def test_a_server_that_drops_requests_is_waited_for(covey):
    run = covey.start(solo("think", fallback={"retries": 1}))
    run.root.exchange.headers = {"Connection": "close"}
    run.root.call("think", thought="it works")
    for _ in range(3):
        run.root.exchange.reset()
    assert run.conclude().event("session_finished")["usage"]["estimated_requests"] == 1


@both_runners
def test_a_task_whose_first_request_meets_the_outage_waits_too(covey):
    run = covey.start(crew())
    task = run.root.spawn("worker", "job")
    run.root.send(call("wait_background_agents"))
    for _ in range(7):
        failing_with(503)(task.exchange)
    task.say("done")
    assert task.outcome["status"] == "completed"


def test_a_resumed_session_knows_that_its_server_has_worked(covey):
    first = covey.start(solo("think"))
    first.root.call("think", thought="it works")
    first.kill()
    second = covey.resume()
    for _ in range(7):
        failing_with(503)(second.root.exchange)
    second.conclude()


@pytest.mark.parametrize("status", [500, 502])
def test_one_request_that_fails_among_others_that_work_has_five_tries(covey, model, status):
    run = start_each(covey, ["sound", "poisoned"])
    sound, poisoned = run.actor("sound"), run.actor("poisoned")
    sound.call("think", thought="first")
    failing_with(status)(poisoned.exchange)
    poisoned.arrive()
    sound.call("think", thought="second")
    sound.say("done")
    assert sound.outcome["status"] == "completed"
    model.refuse_all("poisoned", status, "out of order", "api_error", AT_ONCE)
    failing_with(status)(poisoned.exchange)

    run.finish(3)
    assert "gave up after 5 tries" in poisoned.outcome["error"]
    assert (len(model.requests("poisoned")), outage_pauses(run)) == (5, [])


def test_requests_that_always_fail_do_not_keep_the_others_from_probing(covey, model):
    poisoned = ["bad 1", "bad 2"]
    done = threading.Event()

    def play(exchange):
        if exchange.request.subject in poisoned:
            failing_with(500)(exchange)
            return True
        if done.is_set():
            return exchange.reply("done")
        return exchange.reply("", call("think", thought=str(exchange.number)))

    model.play(play)
    run = start_each(covey, ["first", *poisoned, "last"], "--max-parallel", "1")
    assert [run.actor(job).outcome["status"] for job in poisoned] == ["failed"] * 2
    done.set()
    assert len(run.finish(3).events("task_finished", status="completed")) == 2


def test_an_outage_of_over_ten_minutes_fails_the_tasks_with_its_cause(covey, model):
    run = covey.start(solo("think"))
    run.root.call("think", thought="it works")
    failing_with(502)(run.root.exchange)
    run.root.exchange.refuse(502, "back in an hour", headers={"Retry-After": "3600"})
    error = run.finish(1).event("error")["error"]
    assert "back in an hour" in error
    assert "ten minutes" in error
    assert len(model.requests()) == 3


def test_a_task_that_waits_out_an_outage_can_be_stopped(covey):
    run = covey.start(solo("think"))
    run.root.call("think", thought="it works")
    failing_with(502)(run.root.exchange)
    run.root.exchange.refuse(502, "back soon", headers={"Retry-After": "500"})
    run.event("task_paused")
    run.abort()


def test_a_fallback_that_fails_too_gives_way_to_waiting(covey, model):
    team = solo("think", fallback={"models": ["anthropic/claude-sonnet-4-6"], "retries": 1})
    run = covey.start(with_model(team))
    run.root.call("think", thought="it works")
    for _ in range(7):
        failing_with(502)(run.root.exchange)
    run.conclude()
    is_fallback = ["claude" in request.body["model"] for request in model.requests()]
    assert is_fallback == [False] * 3 + [True] * 2 + [False] * 4
