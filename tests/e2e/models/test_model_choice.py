"""Which model answers: aliases, `auto`, alloys, `first_available` and `fallback`."""

import pytest
from support.keys import GOOGLE_KEY, OTHER_KEY
from support.run import PROMPT
from support.teams import solo, with_model

AT_ONCE = {"retry-after-ms": "0"}
HAIKU = "anthropic/claude-haiku-4-5"


def asked(model):
    return [request.body["model"] for request in model.requests()]


def remove_keys(covey, *providers):
    for provider in providers:
        del covey.environment[f"{provider}_API_KEY"]


@pytest.mark.parametrize(
    ("provider", "variable"),
    [
        ("openrouter", "OPENROUTER_API_KEY"),
        ("togetherai", "TOGETHER_API_KEY"),
        ("huggingface", "HF_TOKEN"),
        ("github-copilot", "GH_TOKEN"),
        ("azure", "AZURE_API_KEY"),
    ],
)
def test_an_alias_sends_its_own_key(covey, model, provider, variable):
    covey.environment[variable] = OTHER_KEY
    request = covey.start(with_model(solo(), provider=provider, base_url=model.url)).root.request
    assert request.headers["authorization"] == f"Bearer {OTHER_KEY}"


def test_google_takes_either_of_its_variables(covey):
    covey.environment["GEMINI_API_KEY"] = GOOGLE_KEY
    request = covey.start(solo(model="google/gemini-2.5-flash")).root.request
    assert request.headers["x-goog-api-key"] == GOOGLE_KEY


@pytest.mark.parametrize(
    ("settings", "path"),
    [
        ({"model": "gpt-4o-mini"}, "/v1/chat/completions"),
        ({"model": "gpt-4.1"}, "/v1/responses"),
        ({"model": "o4-mini"}, "/v1/responses"),
        ({"model": "gpt-6.2-sol"}, "/v1/responses"),
        ({"provider_opts": {"api_type": "openai_responses"}}, "/v1/responses"),
        (
            {"model": "gpt-5", "provider_opts": {"api_type": "openai_chatcompletions"}},
            "/v1/chat/completions",
        ),
    ],
)
def test_openai_gets_the_api_that_suits_the_model(covey, settings, path):
    assert covey.start(with_model(solo(), **settings)).root.request.path == path


def test_version_0_calls_the_provider_type(covey):
    team = "agents: {root: {model: m}}\nmodels: {m: {type: anthropic, model: claude-haiku-4-5}}"
    assert covey.start(team).root.request.path == "/v1/messages"


@pytest.mark.parametrize(
    ("models", "complaint"),
    [
        ({"main": {"provider": "azure"}}, "needs a 'base_url'"),
        ({"main": {"provider": "mistrl"}}, "did you mean 'mistral'"),
        ({"main": {"provider": "amazon-bedrock"}}, "cannot call provider 'amazon-bedrock'"),
        (
            {"main": {"provider": "google", "provider_opts": {"project": "p", "location": "l"}}},
            "cannot call provider 'Vertex AI'",
        ),
        ({"loop": {"model": "main,loop"}}, "'loop' is a part of itself"),
        ({"mix": {"model": "main,mian"}}, "did you mean 'main'"),
        ({"main": {"first_available": [HAIKU]}}, "cannot have 'provider'"),
        ({"main": {"compaction_model": "nowhere"}}, "unknown model 'nowhere'"),
    ],
)
def test_a_model_that_cannot_be_called_is_an_error(covey, models, complaint):
    assert complaint in covey.check({**solo(), "models": models}, 1)


@pytest.mark.parametrize(
    ("missing", "expected"),
    [
        ([], "claude-sonnet-5-6"),
        (["ANTHROPIC"], "gpt-6.2-sol"),
        (["ANTHROPIC", "OPENAI"], "gemini-3.8-flash"),
    ],
)
@pytest.mark.parametrize("api", ["google"])
def test_auto_is_the_first_provider_with_a_key(covey, missing, expected):
    remove_keys(covey, *missing)
    assert covey.start(solo(model="auto")).root.request.body["model"] == expected


def test_auto_without_a_key_is_model_runner_and_says_so(covey):
    remove_keys(covey, "ANTHROPIC", "OPENAI")
    run = covey.start(solo(model="auto"))
    request = run.root.request
    assert request.path == "/engines/v1/chat/completions"
    assert request.body["model"] == "ai/qwen3:latest"
    assert "no API key is set" in run.conclude().stderr


def test_the_lack_of_a_key_is_told_once_for_a_whole_team(covey):
    remove_keys(covey, "ANTHROPIC", "OPENAI")
    run = covey.launch("run", "default", PROMPT)
    assert run.conclude().stderr.count("no API key is set") == 1


def test_a_variable_decides_what_auto_is(covey):
    covey.environment["DOCKER_AGENT_DEFAULT_MODEL"] = "openai/gpt-4o-mini"
    assert covey.start(solo(model="auto")).root.request.body["model"] == "gpt-4o-mini"


@pytest.mark.parametrize("named_by", ["variable", "compaction_model"])
def test_a_model_that_is_settled_at_the_start_needs_an_address_too(covey, model, named_by):
    covey.environment["AZURE_API_KEY"] = OTHER_KEY
    if named_by == "variable":
        covey.environment["DOCKER_AGENT_DEFAULT_MODEL"] = "azure/deployment"
        team = solo(model="auto")
    else:
        team = with_model(solo(), compaction_model="azure/deployment")
    [error] = covey.start_plain(team).finish(1).stderr.splitlines()
    assert error.endswith("provider 'azure' needs a 'base_url'")
    assert model.requests() == []


@pytest.mark.parametrize("reference", ["mix", f"main, {HAIKU}"])
def test_an_alloy_draws_a_model_for_each_request(covey, model, reference):
    team = {**solo("think", model=reference), "models": {"mix": {"model": f"main,{HAIKU}"}}}
    run = covey.start(team)
    # Fair draws are all alike once in 2 ** 63 runs.
    while len(set(asked(model))) < 2 and len(asked(model)) < 64:
        run.root.call("think", thought=str(len(asked(model))))
    run.conclude()
    assert set(asked(model)) == {"gpt-4o", "claude-haiku-4-5"}


CHOICE = {**solo(model="best"), "models": {"best": {"first_available": [HAIKU, "main"]}}}


@pytest.mark.parametrize(
    ("missing", "expected"), [([], "claude-haiku-4-5"), (["ANTHROPIC"], "gpt-4o")]
)
def test_first_available_is_the_first_with_a_key(covey, missing, expected):
    remove_keys(covey, *missing)
    assert covey.start(CHOICE).root.request.body["model"] == expected


def test_first_available_with_no_key_names_them_all(covey):
    remove_keys(covey, "ANTHROPIC", "OPENAI")
    assert "ANTHROPIC_API_KEY, OPENAI_API_KEY" in covey.start_plain(CHOICE).finish(1).stderr


def with_fallback(**settings):
    return solo("think", fallback={"models": [HAIKU], **settings})


@pytest.mark.parametrize(
    ("status", "settings", "tries"),
    [(503, {}, 3), (503, {"retries": 1}, 2), (503, {"retries": -1}, 1), (429, {}, 1), (401, {}, 1)],
)
def test_a_fallback_takes_over_and_stays_for_the_cooldown(covey, model, status, settings, tries):
    run = covey.start(with_fallback(cooldown="1h", **settings))
    for _ in range(tries):
        run.root.exchange.refuse(status, "trouble", headers=AT_ONCE)
    run.root.call("think", thought="a")
    run.conclude()
    assert asked(model) == ["gpt-4o"] * tries + ["claude-haiku-4-5"] * 2
    (event,) = run.events("model_fallback")
    assert (event["failed_model"], event["fallback_model"]) == ("openai/gpt-4o", HAIKU)


def test_after_the_cooldown_the_agents_own_model_is_tried_again(covey, model):
    run = covey.start(with_fallback(cooldown="0s"))
    run.root.fail()
    run.root.call("think", thought="a")
    run.conclude()
    assert asked(model) == ["gpt-4o", "claude-haiku-4-5", "gpt-4o"]


def test_a_fallback_is_billed_at_its_own_price(covey, model):
    run = covey.start(with_fallback())
    run.root.fail()
    prices = {"input": 1, "output": 5, "cache_read": 0.1, "cache_write": 1.25}
    cost = run.conclude().event("session_finished")["cost"]
    assert cost == pytest.approx(model.ledger().cost(prices))


def test_when_every_model_has_failed_the_last_error_stands(covey, model):
    run = covey.start(with_fallback())
    run.root.fail("first trouble")
    run.root.fail("second trouble")
    assert f"{HAIKU}: HTTP 400: second trouble" in run.finish(1).event("error")["error"]
    assert "first trouble" in run.stderr
    assert len(model.requests()) == 2


def test_a_fallback_without_its_key_is_left_out_with_a_warning(covey, model):
    remove_keys(covey, "ANTHROPIC")
    run = covey.start(with_fallback())
    run.root.fail()
    assert "is not used, as it needs ANTHROPIC_API_KEY" in run.finish(1).stderr
    assert asked(model) == ["gpt-4o"]
