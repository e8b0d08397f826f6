"""Every request that was sent is charged, by a marked estimate if no count came."""

import json
import signal

import pytest
from support import and_remote, both_runners, every_api
from support.journal import await_record
from support.messages import Usage
from support.run import PROMPT
from support.spending import spent
from support.teams import crew, solo, with_model

PRICES = {"input": 2, "output": 10}
AT_ONCE = {"retry-after-ms": "0"}
FIVE_THOUSAND_TOKENS = "why " * 5000


def least_prompt_tokens(request):
    """At four bytes a token, without the JSON around the texts."""
    texts = [request.system, json.dumps(request.tools), *(each.text for each in request.messages)]
    return len("".join(texts)) // 4


def assert_is_estimate(event, requests):
    assert event["usage"]["estimated_requests"] == requests
    assert event["cost_estimated"] is True


@and_remote(every_api)
def test_replies_that_are_cut_before_their_usage_spend_the_budget(covey, model):
    def think_and_break_off(exchange):
        if exchange.request.subject != "job":
            return False
        exchange.stream.thinking(FIVE_THOUSAND_TOKENS)
        exchange.end_body()
        return True

    model.play(think_and_break_off)
    team = {**crew(budgets=["pot"]), "budgets": {"pot": {"max_tokens": 10_000}}}
    run = covey.start(team)
    task = run.root.spawn("worker", "job")
    assert (task.outcome["limit"], len(model.requests("job"))) == ("max_tokens", 2)
    assert 10_000 <= task.outcome["usage"]["output_tokens"] <= 14_000
    assert_is_estimate(task.outcome, 2)


def test_a_short_piece_of_a_stream_is_a_token(covey):
    run = covey.start(with_model(solo(), track_usage=False))
    for _ in range(300):
        run.root.exchange.stream.text("7")
    run.root.exchange.finish()
    assert run.finish().event("session_finished")["usage"]["output_tokens"] == 300


def test_a_priced_model_with_no_usage_has_an_estimated_cost(covey, model):
    run = covey.start(with_model(crew("filesystem"), track_usage=False, cost=PRICES))
    task = run.root.spawn("worker", "job")
    receipt = run.root.collect(task, "word " * 600)["receipt"]
    assert (receipt["estimated_requests"], receipt["cost_estimated"]) == (1, True)
    assert "Tokens: ~" in run.root.view(task)
    assert "Tokens:  ~" in run.root.list()
    run.conclude()

    usage, [request] = task.outcome["usage"], model.requests("job")
    assert (
        least_prompt_tokens(request) <= usage["input_tokens"] <= len(json.dumps(request.body)) / 3
    )
    assert usage["output_tokens"] == 1000
    assert task.outcome["cost"] == pytest.approx((2 * usage["input_tokens"] + 10 * 1000) / 1e6)
    assert_is_estimate(run.event("session_finished"), len(model.requests()))
    assert f"~{spent(run):,} tokens, cost ~$" in run.stderr
    assert f"no count of tokens came for {len(model.requests())} requests" in run.stderr


def test_a_count_of_zeroes_is_no_count(covey, model):
    run = covey.start(solo())
    run.root.exchange.usage = Usage()
    total = run.conclude("word " * 60).event("session_finished")
    assert total["usage"]["input_tokens"] >= least_prompt_tokens(model.requests()[0])
    assert total["usage"]["output_tokens"] == 100
    assert_is_estimate(total, 1)


@both_runners
@pytest.mark.parametrize("has_begun", [False, True])
def test_a_stopped_request_is_charged_at_least_the_last_ones_size(covey, has_begun):
    run = covey.start(crew("think"))
    task = run.root.spawn("worker", "job")
    task.exchange.usage = Usage(fresh_input=50_000, output=10)
    task.call("think", thought="first")
    if has_begun:
        task.begin("word " * 60 + "end")
    run.root.stop(task)

    usage = task.outcome["usage"]
    assert 100_010 <= usage["input_tokens"] < 100_200
    assert usage["output_tokens"] == 10 + 101 * has_begun
    assert_is_estimate(task.outcome, 1)


def test_a_request_that_is_refused_costs_nothing(covey, model):
    run = covey.start(solo())
    for status in (429, 500, 503):
        run.root.exchange.refuse(status, "not now", headers=AT_ONCE)
    total = run.conclude().event("session_finished")
    assert spent(run) == model.ledger().whole_input + model.ledger().output
    assert "estimated_requests" not in total["usage"]
    assert "cost_estimated" not in total


def test_kills_cannot_get_around_a_token_limit(covey, model):
    run = covey.start(solo(), "--max-tokens", "15000")
    for life in range(2):
        run.root.exchange.stream.thinking(FIVE_THOUSAND_TOKENS)
        await_record(covey, "checkpoint", life + 1)
        run.kill()
        run = covey.resume()
    assert run.finish(1).event("error")["code"] == "max_tokens"
    assert len(model.requests()) == 2
    assert run.event("session_finished")["usage"]["unmetered_requests"] == 2
    assert_is_estimate(run.event("session_finished"), 2)


def test_a_lost_request_is_charged_once_however_often_the_session_resumes(covey):
    first = covey.start(solo())
    first.root.arrive()
    first.kill()
    second = covey.resume().conclude()
    third = covey.resume().finish()
    assert spent(third) == spent(second)
    assert_is_estimate(third.event("session_finished"), 1)


def test_time_spent_waiting_for_a_reply_is_not_lost_in_a_kill(covey, model):
    run = covey.start(solo(), "--max-time", "100s")
    run.root.arrive()
    await_record(covey, "checkpoint")  # after a hundredth of the limit
    run.kill()
    assert covey.resume("--max-time", "900ms").finish(1).event("error")["code"] == "max_time"
    assert len(model.requests()) == 1


def test_a_request_that_is_lost_with_its_worker_is_charged_for_what_had_arrived(covey):
    path = covey.save(crew())
    worker = covey.start_worker(path)
    run = covey.launch("run", "--json", *covey.queue_flags, "--lease", "4s", path, PROMPT)
    task = run.root.spawn("worker", "job")
    task.exchange.stream.thinking(FIVE_THOUSAND_TOKENS)
    await_record(covey, "checkpoint")
    worker.process.kill()
    worker.finish(-signal.SIGKILL)

    usage = run.event("token_usage", task_id=task.id)["usage"]
    assert (usage["estimated_requests"], usage["unmetered_requests"]) == (1, 1)
    assert 5000 <= usage["output_tokens"] <= 10_000
