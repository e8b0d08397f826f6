"""Costs that the price table cannot give: a provider's own bill, and models that are free."""

import json

import pytest
from support import both_runners
from support.messages import call
from support.teams import crew, solo, with_model


def end_with_usage(exchange, **usage):
    choices = [{"index": 0, "delta": {}, "finish_reason": "stop"}]
    exchange.send_chunk(f"data: {json.dumps({'choices': choices, 'usage': usage})}\n\n")
    exchange.send_chunk("data: [DONE]\n\n")
    exchange.end_body()


def answer(actor, **usage):
    actor.exchange.stream.text("done")
    end_with_usage(actor.exchange, **usage)


def at(model, provider, name, team=None, **settings):
    url = f"{model.url}/v1"
    return with_model(
        team or solo("think"), provider=provider, model=name, base_url=url, **settings
    )


@pytest.mark.parametrize(
    ("counts", "output"),
    [
        ({"completion_tokens": 900, "total_tokens": 1300}, 1200),
        ({"completion_tokens": 20}, 320),
        ({"completion_tokens": 900, "total_tokens": 1000}, 900),
    ],
    ids=["apart, as at xAI", "apart, with no total", "included, as at OpenAI"],
)
def test_reasoning_is_counted_once(covey, model, counts, output):
    run = covey.start(at(model, "xai", "grok-any", cost={"input": 3, "output": 15}))
    answer(
        run.root, prompt_tokens=100, completion_tokens_details={"reasoning_tokens": 300}, **counts
    )
    total = run.finish().event("session_finished")
    assert total["usage"]["output_tokens"] == output
    assert total["cost"] == pytest.approx((3 * 100 + 15 * output) / 1e6)


@both_runners
def test_openrouters_bill_is_the_cost_and_is_held_to_a_limit(covey, model):
    team = at(model, "openrouter", "acme/new", crew("think"))
    run = covey.start(team, "--max-cost", "5")
    run.root.send(call("run_background_agent", agent="worker", task="job", max_cost=0.5))
    task = run.actor("job")
    for number in range(2):
        task.exchange.stream.call(f"call_{number}", "think", [json.dumps({"thought": number})])
        end_with_usage(task.exchange, prompt_tokens=100, completion_tokens=10, cost=0.3)
    assert (task.outcome["limit"], task.outcome["cost"]) == ("max_cost", pytest.approx(0.6))
    assert "cost_estimated" not in task.outcome


def test_a_reply_with_no_bill_is_estimated_from_the_earlier_bills(covey, model):
    run = covey.start(at(model, "openrouter", "acme/new"))
    run.root.exchange.stream.call("call_1", "think", ['{"thought": "so"}'])
    end_with_usage(run.root.exchange, prompt_tokens=100, completion_tokens=10, cost=0.01)
    answer(run.root, prompt_tokens=200, completion_tokens=20)
    total = run.finish().event("session_finished")
    assert (total["cost"], total["cost_estimated"]) == (pytest.approx(0.03), True)


@pytest.mark.parametrize(
    ("settings", "is_byok", "cost"),
    [({}, False, 0.01), ({}, True, 0.21), ({"cost": {"input": 1000, "output": 0}}, False, 0.1)],
    ids=["bill", "with the user's own key", "the file's price wins"],
)
def test_what_a_bill_comes_to(covey, model, settings, is_byok, cost):
    run = covey.start(at(model, "openrouter", "acme/new", **settings))
    bill = {"cost": 0.01, "is_byok": is_byok, "cost_details": {"upstream_inference_cost": 0.2}}
    answer(run.root, prompt_tokens=100, completion_tokens=10, **bill)
    assert run.finish().event("session_finished")["cost"] == pytest.approx(cost)


def own_server(model, name, **settings):
    return {
        **solo(model=f"office/{name}"),
        "providers": {"office": {"base_url": f"{model.url}/v1", **settings}},
    }


@pytest.mark.parametrize("provider", ["ollama", "dmr", "office"])
def test_a_local_model_is_free_and_runs_under_a_cost_limit(covey, model, provider):
    team = own_server(model, "qwen3") if provider == "office" else at(model, provider, "qwen3")
    total = covey.start(team, "--max-cost", "1").conclude().event("session_finished")
    assert (total["cost"], "cost_estimated" in total) == (0, False)


def test_a_hosted_model_behind_a_local_address_is_not_free(covey, model):
    for team in (
        at(model, "ollama", "qwen3-coder:480b-cloud"),
        own_server(model, "claude-by-proxy"),
        own_server(model, "smart", token_key="OPENAI_API_KEY"),
    ):
        assert "no known price" in covey.start(team, "--max-cost", "1").finish(1).stderr
