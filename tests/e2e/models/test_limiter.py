"""The limiter that the requests to one endpoint share."""

import time
from datetime import UTC, datetime, timedelta

import pytest
from support import PATIENCE_SECONDS
from support.messages import call
from support.teams import agent

COOL_DOWN_SECONDS = 0.2
SHORTEST_BACKOFF_SECONDS = 0.375
FOR_GOOD = {"Retry-After": "300"}


def team(worker="main", **settings):
    """The root and `other` are on another endpoint than `worker`."""
    agents = {
        "root": agent(delegates_to=["worker", "other"], model="anthropic/claude-haiku-4-5"),
        "other": agent(model="anthropic/claude-haiku-4-5"),
        "worker": agent("think", model=worker, **settings),
    }
    return {"agents": agents}


def capped(most, **settings):
    return team(**settings) | {"models": {"main": {"provider_opts": {"max_parallel": most}}}}


def spawn(run, count, first=0):
    return run.root.spawn_all("worker", [f"job {first + number}" for number in range(count)])


def pause_of(run, task):
    return run.event("task_paused", task_id=task.id)["reason"]


def throttle(run, task, headers, status=429):
    """Refuses the task's request, and waits until covey has taken that in."""
    before = len(run.events("warning"))
    task.exchange.refuse(status, "not now", "rate_limit_error", headers)
    run.await_events("warning", before + 1)


class Crowd:
    """Tasks whose server acts only at rest: when each has ended, is paused or has a request in."""

    def __init__(self, run, model, count, requests_each):
        self.run = run
        self.model = model
        self.tasks = {task.id: task for task in spawn(run, count)}
        self.requests_left = {task: requests_each for task in self.tasks.values()}
        self.held = []

    def settle(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self._is_at_rest():
            assert time.monotonic() < deadline, self.run.stderr
            time.sleep(0.002)

    def refuse_last(self, headers, status):
        throttle(self.run, self.held.pop(), headers, status)

    def answer_first(self):
        task = self.held.pop(0)
        before = len(self.run.events("token_usage", task_id=task.id))
        self.requests_left[task] -= 1
        if self.requests_left[task]:
            task.send(call("think", thought=f"{self.requests_left[task]} to go"))
        else:
            task.say("done")
        self.run.await_events("token_usage", before + 1, task_id=task.id)

    def _is_at_rest(self):
        last = {event.get("task_id"): event["type"] for event in self.run.events()}
        live = {key: task for key, task in self.tasks.items() if self.requests_left[task]}
        for task in live.values():
            if task not in self.held and not self.model.inbox(task.subject).empty():
                task.arrive()
                self.held.append(task)
        return (self.held or not live) and all(
            (task in self.held) != (last[key] == "task_paused") for key, task in live.items()
        )


@pytest.mark.parametrize(
    ("status", "headers", "quiet_seconds", "requests_each"),
    [
        (429, {"Retry-After": COOL_DOWN_SECONDS}, COOL_DOWN_SECONDS, 1),
        (429, {"Retry-After": COOL_DOWN_SECONDS}, COOL_DOWN_SECONDS, 5),
        (429, {}, SHORTEST_BACKOFF_SECONDS, 1),
        (429, {}, SHORTEST_BACKOFF_SECONDS, 5),
        (529, {"Retry-After": COOL_DOWN_SECONDS}, COOL_DOWN_SECONDS, 2),
    ],
)
def test_20_tasks_get_through_a_server_that_admits_3(
    covey, model, status, headers, quiet_seconds, requests_each
):
    run = covey.start(team())
    crowd = Crowd(run, model, 20, requests_each)
    run.root.arrive()
    refusals = []
    crowd.settle()
    while crowd.held:
        if len(crowd.held) > 3:
            while len(crowd.held) > 3:
                refusals.append(time.monotonic())
                crowd.refuse_last(headers, status)
        else:
            crowd.answer_first()
        crowd.settle()

    arrivals = [exchange.arrived_at for exchange in model.exchanges]
    assert [task["status"] for task in run.root.wait()["tasks"]] == ["completed"] * 20
    assert 17 <= len(refusals) < 40
    assert not [at for at in arrivals for start in refusals if start < at < start + quiet_seconds]
    run.conclude()


def test_concurrency_rises_again_once_the_refusals_end(covey, model):
    run = covey.start(team())
    crowd = Crowd(run, model, 8, 10)
    crowd.settle()
    while len(crowd.held) > 1:
        crowd.refuse_last({"retry-after-ms": "300"}, 429)
    widths = []
    crowd.settle()
    while 0 < len(crowd.held) < 8:
        widths.append(len(crowd.held))
        crowd.answer_first()
        crowd.settle()
    assert (widths[0], len(crowd.held)) == (1, 8)


def test_a_throttled_task_says_why_holds_no_slot_and_can_be_stopped(covey, model):
    run = covey.start(team(), "--max-parallel", "1")
    refused, queued = spawn(run, 2)
    throttle(run, refused, FOR_GOOD)
    for task in (refused, queued):
        assert pause_of(run, task).startswith("rate limited: waiting ")
    assert run.root.list().count("for openai/gpt-4o") == 2

    elsewhere = run.root.spawn("other", "elsewhere")
    assert run.root.collect(elsewhere, "done")["status"] == "completed"
    for task in (queued, refused):
        run.root.stop(task)
        assert task.outcome["status"] == "stopped"
    assert model.requests(queued.subject) == []
    run.conclude()


def test_another_key_has_its_own_limiter(covey):
    covey.environment["SECOND_KEY"] = "another-dummy-key"
    second = {"provider": "openai", "model": "gpt-4o", "token_key": "SECOND_KEY"}
    two_keys = team() | {"models": {"second": second}}
    two_keys["agents"]["other"]["model"] = "second"
    run = covey.start(two_keys)
    throttle(run, spawn(run, 1)[0], FOR_GOOD)
    assert run.root.collect(run.root.spawn("other", "elsewhere"), "done")["status"] == "completed"


def test_the_root_goes_first_and_then_tasks_that_have_begun(covey, model):
    shared = capped(1)
    shared["agents"]["root"]["model"] = "main"
    run = covey.start(shared)
    run.root.send(*(call("run_background_agent", agent="worker", task=name) for name in "abc"))
    if run.next_subject(run.root.subject, "a") != "a":
        run.root.send(call("list_background_agents"))
    run.actor("a").arrive()
    run.event("task_paused", task_id=None)
    run.actor("a").send(call("think", thought="more"))
    run.root.arrive()
    run.event("task_paused", task_id=run.actor("a").id)
    run.root.send(call("wait_background_agents"))
    for name in "abc":
        run.actor(name).say("done")
    run.conclude()
    assert run.events("task_resumed", task_id=None)


@pytest.mark.parametrize(
    ("provider", "options", "most"),
    [
        ("openai", {"max_parallel": 3}, 3),
        ("ollama", {}, 2),
        ("dmr", {}, 2),
        ("ollama", {"max_parallel": 4}, 4),
    ],
)
def test_max_parallel_caps_an_endpoint(covey, model, provider, options, most):
    main = {"provider": provider, "base_url": f"{model.url}/v1", "provider_opts": options}
    run = covey.start(team() | {"models": {"main": main}})
    crowd = Crowd(run, model, 6, 1)
    for left in range(6, 0, -1):
        crowd.settle()
        assert len(crowd.held) == min(most, left)
        crowd.answer_first()
    reason = run.event("task_paused")["reason"]
    assert reason == f"max_parallel: {provider}/gpt-4o takes {most} requests at once"


def rate_headers(api, meter, left, seconds):
    if api == "openai":
        return {f"x-ratelimit-remaining-{meter}": left, f"x-ratelimit-reset-{meter}": f"{seconds}s"}
    reset = (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()
    prefix = f"anthropic-ratelimit-{meter}"
    return {f"{prefix}-remaining": left, f"{prefix}-reset": reset.replace("+00:00", "Z")}


@pytest.mark.parametrize(
    ("api", "meter", "left"),
    [
        ("openai", "requests", 0),
        ("openai", "tokens", 10),
        ("anthropic", "requests", 0),
        ("anthropic", "input-tokens", 10),
        ("anthropic", "output-tokens", 10),
    ],
)
def test_no_request_comes_before_a_spent_allowance_is_reset(covey, api, meter, left):
    run = covey.start({"agents": {"root": agent("think")}})
    exchange = run.root.exchange
    told_at = time.monotonic()
    exchange.headers = rate_headers(api, meter, left, 0.5)
    run.root.call("think", thought="more")
    assert run.root.exchange.arrived_at - told_at >= 0.49
    run.conclude()


def test_only_as_many_requests_start_as_the_headers_leave(covey, model):
    run = covey.start(team())
    [first] = spawn(run, 1)
    first.exchange.headers = rate_headers("openai", "requests", 2, 60)
    run.root.collect(first, "done")
    tasks = spawn(run, 4, first=1)
    for task in tasks[:2]:
        task.arrive()
    for task in tasks[2:]:
        assert pause_of(run, task).startswith("rate limited")
        assert model.requests(task.subject) == []


@pytest.mark.parametrize(("left", "reset"), [("-1", "60s"), ("lots", "60s"), ("0", "soon")])
def test_headers_that_make_no_sense_hold_nothing_up(covey, left, reset):
    run = covey.start({"agents": {"root": agent("think")}})
    run.root.exchange.headers = {
        "x-ratelimit-remaining-requests": left,
        "x-ratelimit-reset-requests": reset,
    }
    run.root.call("think", thought="more")
    assert run.conclude().events("task_paused") == []


@pytest.mark.parametrize("spare", ["openai/gpt-4o-mini", "anthropic/claude-sonnet-4-6"])
def test_tasks_that_wait_for_a_refused_model_fall_back(covey, spare):
    run = covey.start(capped(1, fallback={"models": [spare]}))
    refused, waiting = spawn(run, 2)
    pause_of(run, waiting)
    throttle(run, refused, FOR_GOOD)
    subjects = [refused.subject, waiting.subject]
    while subjects:
        task = run.actor(run.next_subject(*subjects))
        assert task.request.body["model"] == spare.partition("/")[2]
        task.say("done")
        subjects.remove(task.subject)
    assert [task["status"] for task in run.root.wait()["tasks"]] == ["completed"] * 2


def test_a_wait_of_hours_fails_the_waiting_tasks_at_once(covey, model):
    run = covey.start(capped(1))
    refused, waiting = spawn(run, 2)
    pause_of(run, waiting)
    refused.exchange.refuse(429, "come back later", "rate_limit_error", {"Retry-After": "7200"})
    for task in (refused, waiting):
        assert "come back later (the server asks for a wait of 2h" in task.outcome["error"]
    assert model.requests(waiting.subject) == []


def test_an_exhausted_quota_fails_at_once_and_starts_no_cool_down(covey):
    run = covey.start(capped(1))
    for task in spawn(run, 2):
        task.exchange.refuse(429, "out of credit", "insufficient_quota", FOR_GOOD)
        assert "out of credit" in task.outcome["error"]
