"""Tokens and cost equal the server's own ledger."""

import re

import pytest
from support import both_apis, both_runners, every_api
from support.messages import Usage
from support.run import PROMPT
from support.teams import crew, solo, with_model

PRICES = {"input": 3.0, "output": 17.0, "cache_read": 0.7, "cache_write": 5.0}
PUBLISHED_PRICES = {
    "openai": {"input": 2.5, "output": 10, "cache_read": 1.25, "cache_write": 2.5},
    "anthropic": {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75},
}
PUBLISHED_WINDOWS = {"openai": 128_000, "anthropic": 200_000}


def figures(event):
    usage = event.get("usage", event)
    return usage["input_tokens"], usage["output_tokens"], event["cost"]


def billed(usage, prices=PRICES):
    return usage.whole_input, usage.output, pytest.approx(usage.cost(prices), rel=1e-9)


@every_api
@both_runners
def test_each_task_has_its_own_figures_and_the_session_their_sum(covey, model):
    run = covey.start(with_model(crew("think"), cost=PRICES))
    workers = run.root.spawn_all("worker", ["short", "longer", "longest"])
    lead = run.root.spawn("lead", "organise")
    helper = lead.transfer("worker", "help")
    for extra_requests, task in enumerate([*workers, helper, lead]):
        for number in range(extra_requests):
            task.call("think", thought=str(number))
        task.say("done")
    run.root.wait()
    receipts = {entry["task_id"]: entry["receipt"] for entry in run.root.wait(*workers)["tasks"]}
    run.conclude()

    for task in [*workers, helper, lead]:
        assert figures(task.outcome) == billed(model.ledger(task.subject))
    for worker in workers:
        assert figures(receipts[worker.id]) == billed(model.ledger(worker.subject))
    total = model.ledger()
    assert figures(run.event("session_finished")) == billed(total)
    assert f"{total.whole_input + total.output:,} tokens" in run.stderr
    assert f"${total.cost(PRICES):.4f}" in run.stderr


@every_api
def test_a_broken_failed_or_stopped_request_adds_to_what_was_reported(covey, model, api):
    run = covey.start(with_model(crew("think"), cost=PRICES))
    tasks = retried, failed, stopped = run.root.spawn_all("worker", ["retry", "fail", "stop"])
    for task in tasks:
        task.call("think", thought="first")
        task.begin(f"About to {task.subject}.")
    retried.exchange.hang_up()
    retried.say("done")
    failed.say("", ending="cap")
    run.root.stop(stopped)
    run.root.wait()
    run.conclude()

    assert figures(failed.outcome) == billed(model.ledger("fail"))
    for task in (retried, stopped):
        usage, reported = task.outcome["usage"], model.ledger(task.subject)
        assert usage["estimated_requests"] == 1
        assert usage["output_tokens"] > reported.output
        if api == "anthropic":  # which counts the prompt as the stream opens
            assert usage["input_tokens"] == reported.whole_input
        else:
            assert usage["input_tokens"] > reported.whole_input + 1000
    costs = [task.outcome["cost"] for task in tasks] + [model.ledger(PROMPT).cost(PRICES)]
    assert run.event("session_finished")["cost"] == pytest.approx(sum(costs))


@both_apis
def test_a_known_model_has_its_published_price_and_window(covey, model, api):
    run = covey.start(solo()).conclude()
    usage = model.ledger()
    assert figures(run.event("session_finished")) == billed(usage, PUBLISHED_PRICES[api])
    event = run.event("token_usage")["usage"]
    assert event["context_length"] == usage.whole_input + usage.output
    assert event["context_limit"] == PUBLISHED_WINDOWS[api]


@pytest.mark.parametrize(("cached", "factor"), [(99_000, 1), (99_001, 5)])
def test_a_long_prompt_selects_the_price_tier_of_the_whole_call(covey, cached, factor):
    run = covey.start(solo(model="anthropic/claude-haiku-5-5"))
    run.root.exchange.usage = usage = Usage(fresh_input=1000, cache_read=cached, output=500)
    usual = usage.cost({"input": 0.1, "output": 0.5, "cache_read": 0.01, "cache_write": 0.125})
    assert run.conclude().event("session_finished")["cost"] == pytest.approx(factor * usual)


def test_context_size_overrides_the_window(covey):
    run = covey.start(with_model(solo(), provider_opts={"context_size": 4096})).conclude()
    assert run.event("token_usage")["usage"]["context_limit"] == 4096


@both_apis
def test_without_a_cache_price_cached_tokens_cost_the_input_price(covey):
    run = covey.start(with_model(solo(), cost={"input": 2, "output": 10}))
    run.root.exchange.usage = Usage(fresh_input=1000, cache_read=9000, output=500)
    assert figures(run.conclude().event("session_finished")) == (10_000, 500, pytest.approx(0.025))


@both_apis
def test_an_unknown_price_is_null_or_a_question_mark_and_never_zero(covey, api):
    team = crew(model=f"{api}/home-made")
    run = covey.start(team)
    unpriced, priced = run.root.spawn("worker", "unpriced"), run.root.spawn("lead", "priced")
    assert run.root.collect(unpriced, "done")["receipt"]["cost"] is None
    assert run.root.collect(priced, "done")["receipt"]["cost"] > 0
    assert "Cost: ?" in run.root.view(unpriced)
    run.conclude()

    assert unpriced.outcome["cost"] is None
    assert unpriced.outcome["usage"]["input_tokens"] > 0
    assert run.event("session_finished")["cost"] is None
    row = next(line for line in run.stderr.splitlines() if re.match(r"\s*1\s+worker", line))
    assert "?" in row.split()
    assert re.search(r"Total: .*\$[\d.]+ \+ \?", run.stderr)


@both_apis
def test_a_task_with_no_metered_reply_costs_0_even_if_unpriced(covey, api):
    run = covey.start(crew(model=f"{api}/home-made"))
    worker = run.root.spawn("worker", "job")
    worker.fail()
    run.root.wait()
    assert figures(worker.outcome) == (0, 0, 0)
    assert run.conclude().event("session_finished")["cost"] > 0
