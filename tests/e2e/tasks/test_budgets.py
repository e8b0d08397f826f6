"""Limits on cost, tokens and time, for a session, a named budget and one task."""

import json

import pytest
from support import both_runners
from support.launcher import REPOSITORY
from support.messages import Usage, call
from support.run import PROMPT
from support.spending import THOUSAND, spent
from support.teams import agent, crew, solo, with_model

DOLLAR_A_THOUSAND = {"input": 1000, "output": 1000}


def think(actor):
    actor.exchange.usage = THOUSAND
    actor.exchange.reply("Some progress.", call("think", thought=str(actor.exchange.number)))


def spawn(parent, run, name, task, **limits):
    assert "started" in parent.call("run_background_agent", agent=name, task=task, **limits)
    return run.actor(task)


@pytest.mark.parametrize("limit", [("--max-tokens", "20000"), ("--max-cost", "20")], ids=str)
def test_runaway_spawning_ends_near_the_budget(covey, model, limit):
    def play(exchange):
        exchange.usage = THOUSAND
        request = exchange.request
        depth = request.subject.count("/")
        if request.results:
            return exchange.reply("", call("wait_background_agents"))
        tasks = [f"{request.subject}/{number}" for number in range(3)]
        spawns = [call("run_background_agent", agent=f"a{depth + 1}", task=each) for each in tasks]
        return exchange.reply("", *spawns)

    model.play(play)
    agents = {f"a{depth}": agent(delegates_to=[f"a{depth + 1}"]) for depth in range(10)}
    team = with_model({"agents": {**agents, "a10": agent()}}, cost=DOLLAR_A_THOUSAND)
    run = covey.start(team, *limit).finish(1)

    assert 15000 <= spent(run) <= 25000
    assert spent(run) == 1000 * len(model.requests())
    assert run.event("stream_stopped")["reason"] == "budget_exceeded"
    name = limit[0][2:].replace("-", "_")
    assert {(each["status"], each["limit"]) for each in run.events("task_finished")} == {
        ("failed", name)
    }
    assert [each["config_path"] for each in run.events("budget_exceeded")] == [f"budget.{name}"]


@both_runners
def test_a_tight_budget_gives_whole_results_rather_than_many_halves(covey, model):
    def play(exchange):
        exchange.usage = THOUSAND
        if len(exchange.request.results) == 2:
            return exchange.reply("whole")
        return exchange.reply("half", call("think", thought=str(exchange.number)))

    model.play(play)
    lines = "".join(f"{number}\n" for number in range(100)).encode()
    team = {**solo("think"), "budget": {"max_tokens": 30000}}
    run = covey.start(team, "--each", "-", stdin=lines).finish(3)

    assert len(run.events("task_finished", status="completed")) >= 9
    assert spent(run) <= 31000
    assert run.event("task_paused")["reason"] == "waiting to see how much budget is left"


@both_runners
def test_a_task_waits_for_the_requests_in_flight_instead_of_failing(covey):
    run = covey.start(crew())
    lead = spawn(run.root, run, "lead", "lead", max_tokens=100000)
    lead.exchange.usage = Usage(fresh_input=60000)
    lead.send(call("run_background_agent", agent="worker", task="job"))
    paused = run.actor("lead" if run.event("task_paused")["task_id"] == lead.id else "job")
    going = run.actor("job") if paused is lead else lead
    going.exchange.usage = THOUSAND
    going.say("That was cheap.")
    paused.arrive()
    assert run.events("error") == []


@pytest.mark.parametrize(
    ("limits", "name", "message"),
    [
        ({"max_tokens": 1500}, "max_tokens", "used 2000 tokens, and its max_tokens is 1500 tokens"),
        ({"max_cost": 1.5}, "max_cost", "has used $2, and its max_cost is $1.5"),
    ],
)
def test_a_task_at_its_limit_fails_names_it_and_keeps_its_output(covey, limits, name, message):
    run = covey.start(with_model(crew("think"), cost=DOLLAR_A_THOUSAND))
    worker = spawn(run.root, run, "worker", "job", **limits)
    sibling = run.root.spawn("worker", "other")
    think(worker)
    think(worker)

    (entry,) = run.root.wait(worker)["tasks"]
    assert (entry["status"], entry["receipt"]["limit"]) == ("failed", name)
    assert entry["output"] == "Some progress.\n\nSome progress."
    assert message in entry["error"]
    refusal = run.root.call("message_background_agent", task_id=worker.id, message="Go on")
    assert "not sent: budget exceeded" in refusal
    assert run.root.collect(sibling, "fine")["status"] == "completed"


@both_runners
def test_a_child_spends_from_its_ancestors_whatever_it_is_given(covey):
    run = covey.start(crew("think"))
    lead = spawn(run.root, run, "lead", "lead", max_tokens=50000)
    worker = spawn(lead, run, "worker", "job", max_tokens=10**9)
    lead.send(call("wait_background_agents"))
    worker.exchange.usage = Usage(fresh_input=50000)
    worker.send(call("think", thought="at length"))
    assert (worker.outcome["limit"], lead.outcome["limit"]) == ("max_tokens", "max_tokens")
    assert lead.id in worker.outcome["error"]
    run.root.wait()
    run.conclude()


@both_runners
def test_a_named_budget_is_one_pot_for_its_agents(covey):
    team = {**crew("think", budgets=["work"]), "budgets": {"work": {"max_tokens": 1000}}}
    run = covey.start(team)
    first = run.root.spawn("worker", "first")
    think(first)
    assert "the budget 'work'" in first.outcome["error"]
    assert run.root.spawn("worker", "second").outcome["limit"] == "max_tokens"
    assert run.event("budget_exceeded")["config_path"] == "budgets.work.max_tokens"
    assert run.root.collect(run.root.spawn("lead", "free"), "fine")["status"] == "completed"


@both_runners
def test_a_timeout_ends_a_task_in_mid_reply(covey, model):
    def play(exchange):
        if exchange.request.subject == "job":
            exchange.stream.text("Half a thought")

    model.play(play)
    run = covey.start(crew())
    worker = spawn(run.root, run, "worker", "job", timeout=1)
    assert (worker.outcome["status"], worker.outcome["limit"]) == ("failed", "timeout")
    assert all(
        each.is_disconnected(30) for each in model.exchanges if each.request.subject == "job"
    )
    run.root.wait()
    run.conclude()


def test_time_in_the_queue_does_not_count(covey):
    run = covey.start(crew(), "--max-parallel", "1")
    run.root.spawn("worker", "first").arrive()
    spawn(run.root, run, "worker", "second", timeout=1)
    assert run.root.wait(run.actor("second"), timeout=2)["tasks"][0]["status"] == "queued"


def test_max_time_ends_the_session(covey):
    run = covey.start(solo(), "--max-time", "200ms").finish(1)
    assert run.event("error")["code"] == "max_time"


@both_runners
def test_a_server_that_counts_nothing_cannot_get_around_a_limit(covey, model):
    model.play(lambda each: each.reply("word " * 300, call("think", thought=str(each.number))))
    run = covey.start(with_model(solo("think"), track_usage=False), "--max-tokens", "5000")
    assert run.finish(1).event("error")["code"] == "max_tokens"
    assert len(model.requests()) < 8


def test_a_cost_limit_on_an_unpriced_model_is_an_error(covey, model):
    team = with_model(crew(), model="home-made")
    assert "no known price" in covey.start_plain(team, "--max-cost", "5").finish(1).stderr
    assert model.requests(PROMPT) == []

    run = covey.start(team)
    refusal = run.root.call("run_background_agent", agent="worker", task="job", max_cost=1)
    assert "openai/home-made has no known price" in refusal
    assert run.conclude().events("task_started") == []


def test_a_negative_or_absurd_limit_starts_nothing(covey):
    run = covey.start(crew())
    bad = [{"max_cost": -1}, {"max_cost": "five"}, {"max_cost": 1e300}, {"max_tokens": 1.5}]
    bad += [{"max_tokens": 10**15}, {"timeout": -5}, {"timeout": 1e30}]
    calls = [call("run_background_agent", agent="worker", task="job", **each) for each in bad]
    for limits, result in zip(bad, run.root.do_all(calls), strict=True):
        assert f"'{next(iter(limits))}' must be" in result, json.dumps(limits)
    assert run.conclude().events("task_started") == []


@pytest.mark.parametrize(
    "flags",
    [("--max-cost", "-1"), ("--max-cost", "$5"), ("--max-tokens", "0"), ("--max-time", "5")],
)
def test_a_bad_flag_is_named(covey, flags):
    assert flags[0] in covey.start_plain(solo(), *flags).finish(1).stderr


def test_an_undefined_budget_is_an_error(covey):
    team = {**solo(budgets=["reserch"]), "budgets": {"research": {"max_cost": 1}}}
    assert "did you mean 'research'?" in covey.check(team, exit_code=1)


def test_in_the_research_example_the_lead_outlasts_its_readers(covey):
    example = REPOSITORY / "examples/research_on_a_budget.yaml"
    run = covey.launch("run", "--exec", "--json", example, PROMPT)
    reader = spawn(run.root, run, "reader", "topic", timeout=180)
    reader.exchange.usage = Usage(output=800_000)
    reader.send(call("fetch", urls=["not an address"]))
    assert "the budget 'reading'" in run.root.wait()["tasks"][0]["error"]
    assert run.conclude().event("session_finished")["cost"] < 0.5
