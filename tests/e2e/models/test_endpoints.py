"""Where requests go and which key they carry. Every address here is the mock's."""

import json
import re

import pytest
from support import both_apis
from support.keys import KEYS, OTHER_KEY
from support.teams import crew, solo, with_model

PATHS = {"openai": "/v1/chat/completions", "anthropic": "/v1/messages"}


def key_of(request):
    bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
    return request.headers.get("x-api-key") or bearer or None


@both_apis
def test_a_provider_reference_uses_the_usual_variables(covey, api):
    request = covey.start(solo(model=f"{api}/vendor/some-model")).root.request
    assert (request.path, request.body["model"]) == (PATHS[api], "vendor/some-model")
    header = {"openai": "authorization", "anthropic": "x-api-key"}[api]
    assert request.headers[header] == ("Bearer " if api == "openai" else "") + KEYS[api]


@both_apis
@pytest.mark.parametrize("ending", ["/v1", "/v1/"])
def test_base_url_and_token_key_beat_the_usual_variables(covey, model, api, ending):
    covey.environment |= {"OWN_KEY": OTHER_KEY, "OWN_HOST": model.url}
    team = with_model(solo(), base_url="${env.OWN_HOST}/own" + ending, token_key="OWN_KEY")
    request = covey.start(team).root.request
    assert (request.path, key_of(request)) == ("/own" + PATHS[api], OTHER_KEY)


def test_a_model_inherits_from_its_provider_entry(covey, model):
    covey.environment["OWN_KEY"] = OTHER_KEY
    local = {"base_url": f"{model.url}/local", "token_key": "OWN_KEY", "temperature": 0.5}
    team = with_model(solo(), provider="local", model="qwen", max_tokens=99)
    request = covey.start({**team, "providers": {"local": local}}).root.request

    assert (request.path, key_of(request)) == ("/local/chat/completions", OTHER_KEY)
    assert (request.body["temperature"], request.body["max_tokens"]) == (0.5, 99)


def test_someone_elses_server_is_never_sent_the_vendors_key(covey, model):
    team = {**solo(model="local/qwen"), "providers": {"local": {"base_url": model.url}}}
    assert key_of(covey.start(team).root.request) is None


def test_ollama_needs_no_key_and_its_stream_may_be_sparse(covey, model):
    team = with_model(solo("think"), provider="ollama", model="qwen3", base_url=f"{model.url}/v1")
    run = covey.start(team, "--last")
    assert key_of(run.root.request) is None
    function = {"name": "think", "arguments": '{"thought": "no id, index, usage or end marker"}'}
    choice = {"delta": {"tool_calls": [{"function": function}]}, "finish_reason": "stop"}
    run.root.exchange.respond(
        200, f"data: {json.dumps({'choices': [choice]})}\n\n", "text/event-stream"
    )

    assert len(run.root.request.results) == 1
    assert json.loads(run.conclude("Done.").stdout) == "Done."


@both_apis
def test_a_missing_key_is_named_before_any_request(covey, model, api):
    variable = f"{api.upper()}_API_KEY"
    del covey.environment[variable]
    run = covey.start_plain(solo()).finish(1)
    assert variable in run.stderr
    assert (run.stdout, model.requests()) == ("", [])


def test_a_sub_agents_missing_key_is_found_at_the_start_too(covey, model):
    del covey.environment["ANTHROPIC_API_KEY"]
    run = covey.start_plain(crew(model="anthropic/claude-haiku-4-5")).finish(1)
    assert "ANTHROPIC_API_KEY" in run.stderr
    assert model.requests() == []


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"token_key": "UNSET_KEY"}, "UNSET_KEY"),
        ({"base_url": "${env.UNSET_HOST}/v1"}, "UNSET_HOST"),
        ({"base_url": "file:///nowhere"}, "http"),
    ],
)
def test_an_unusable_endpoint_is_an_error_at_its_place(covey, model, settings, named):
    run = covey.start_plain(with_model(solo(), **settings)).finish(1)
    assert re.search(rf"team\.yaml:\d+:\d+: error: .*{named}", run.stderr)
    assert model.requests() == []


def test_an_address_from_a_variable_needs_its_scheme(covey, model):
    covey.environment["OWN_HOST"] = model.url.replace("http://127.0.0.1", "localhost")
    team = {**solo(model="local/qwen"), "providers": {"local": {"base_url": "${env.OWN_HOST}"}}}
    [error] = covey.start_plain(team).finish(1).stderr.splitlines()
    assert "'base_url' must be an http or https URL" in error


def test_an_unset_variable_is_one_error_however_many_agents_use_the_model(covey):
    team = with_model(crew(), base_url="${env.UNSET_HOST}/v1")
    [error] = covey.start_plain(team).finish(1).stderr.splitlines()
    assert error.endswith("UNSET_HOST is not set")


def test_space_around_a_key_is_dropped(covey):
    covey.environment["OPENAI_API_KEY"] = f" {KEYS['openai']}\r\n"
    assert key_of(covey.start(solo()).root.request) == KEYS["openai"]


def test_a_key_cannot_add_a_header(covey, model):
    covey.environment["OPENAI_API_KEY"] = f"{KEYS['openai']}\r\nX-Extra: 1"
    assert "OPENAI_API_KEY" in covey.start_plain(solo()).finish(1).stderr
    assert model.requests() == []


def test_a_query_in_the_base_url_stays_at_the_end(covey, model):
    request = covey.start(with_model(solo(), base_url=f"{model.url}/v1?version=1")).root.request
    assert request.path == "/v1/chat/completions?version=1"


def test_a_reasoning_model_behind_a_proxy_gets_the_cap_that_it_accepts(covey, model):
    team = with_model(solo(), provider="proxy", model="gpt-5", max_tokens=99)
    team["providers"] = {"proxy": {"base_url": f"{model.url}/v1"}}
    assert covey.start(team).root.request.body["max_completion_tokens"] == 99
