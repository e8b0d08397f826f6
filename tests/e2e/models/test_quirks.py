"""Servers and models that depart from the API they speak. Refusals are in their own words."""

import json

import pytest
from support.keys import OTHER_KEY
from support.messages import call
from support.teams import crew, solo, with_model

SCHEMA = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
IN_WORDS = '"required":["ok"]'
THINK = call("think", thought="hm")


@pytest.fixture
def start(covey, model):
    """`custom` is a server under `providers`."""
    covey.environment["AZURE_API_KEY"] = OTHER_KEY

    def run(reference, team=None, *flags, path="/v1", **settings):
        provider, _, name = reference.partition("/")
        team = team or solo("think")
        if provider == "custom":
            team = {**team, "providers": {"custom": {"base_url": model.url + path}}}
        else:
            settings["base_url"] = model.url + path
        return covey.start(with_model(team, provider=provider, model=name, **settings), *flags)

    return run


def refuse(actor, message, status=400, **fields):
    body = json.dumps({"error": {"message": message, **fields}})
    actor.exchange.respond(status, body, "application/json")


def stream(actor, *deltas, end="data: [DONE]\n\n"):
    events = "".join(f"data: {json.dumps({'choices': [{'delta': each}]})}\n\n" for each in deltas)
    actor.exchange.respond(200, events + end, "text/event-stream")


def whole_call(name, arguments):
    return {"tool_calls": [{"index": 0, "function": {"name": name, "arguments": arguments}}]}


def roles(request):
    return [each["role"] for each in request.body["messages"] if each["role"] != "system"]


@pytest.mark.parametrize(
    ("reference", "settings", "path"),
    [
        ("azure/gpt-5.6-sol", {}, "/v1/responses"),
        ("custom/gpt-6.2-sol", {}, "/v1/responses"),
        ("custom/gpt-5.3-codex", {}, "/v1/responses"),
        ("custom/gpt-5.4", {"thinking_budget": "low"}, "/v1/responses"),
        ("custom/gpt-5.4", {}, "/v1/chat/completions"),
        ("custom/gpt-oss-120b", {}, "/v1/chat/completions"),
        ("openrouter/openai/gpt-6.2-sol", {}, "/v1/chat/completions"),
    ],
)
def test_a_model_that_chat_refuses_with_tools_gets_responses(start, reference, settings, path):
    assert start(reference, **settings).root.request.path == path


NO_TOOLS_IN_CHAT = (
    "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
)


def test_an_azure_deployment_of_any_name_moves_to_responses(start):
    options = {"api_version": "2024-10-21"}
    run = start("azure/main", path="/openai/deployments/prod", provider_opts=options)
    assert (
        run.root.request.path == "/openai/deployments/prod/chat/completions?api-version=2024-10-21"
    )
    refuse(run.root, NO_TOOLS_IN_CHAT, param="reasoning_effort")
    assert (run.root.request.path, run.root.request.body["model"]) == (
        "/openai/v1/responses",
        "prod",
    )
    run.conclude()


def test_a_gateway_with_no_responses_api_gets_chat_without_reasoning(start):
    run = start("custom/gpt-6.2-sol")
    run.root.exchange.respond(404, "404 page not found", "text/plain")
    assert run.root.request.path == "/v1/chat/completions"
    assert "reasoning_effort" not in run.root.request.body
    refuse(run.root, NO_TOOLS_IN_CHAT)
    assert run.root.request.path == "/v1/chat/completions"
    assert run.root.request.body["reasoning_effort"] == "none"
    run.conclude()


def test_a_responses_api_that_has_answered_is_not_given_up_for_a_404(start, model):
    run = start("custom/gpt-6.2-sol")
    run.root.do(THINK)
    refuse(run.root, "Item not found", 404)
    run.finish(1)
    assert [request.path for request in model.requests()] == ["/v1/responses"] * 2


@pytest.mark.parametrize(
    ("reference", "settings", "cap"),
    [
        ("groq/openai/gpt-oss-120b", {}, 65536),
        ("groq/qwen/qwen3.8-27b", {}, 16384),
        ("together/moonshotai/Kimi-K3", {}, 65536),
        ("huggingface/some/model", {}, 32000),
        ("together/some/model", {"max_tokens": 100}, 100),
        ("together/some/model", {"provider_opts": {"extra_body": {"max_tokens": 7}}}, 7),
        ("custom/some-model", {}, None),
    ],
)
def test_a_server_that_cuts_replies_by_default_is_sent_a_cap(start, reference, settings, cap):
    assert start(reference, **settings).root.request.body.get("max_tokens") == cap


def test_the_cap_leaves_room_in_the_window_for_the_prompt(start):
    team = solo(instruction="word " * 8000)
    run = start("together/some/model", team, provider_opts={"context_size": 32768})
    assert 16000 < run.root.request.body["max_tokens"] < 32768 - 10000


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (413, "Request too large on tokens per minute (TPM): Limit 8000, Requested 32979"),
        (422, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8193."),
        (400, "This model's maximum context length is 8192 tokens. However, you requested 32200 "
         "tokens (200 in the messages, 32000 in the completion)."),
        (400, "This model's maximum context length is 8192 tokens. However, you requested 32000 "
         "output tokens and your prompt contains at least 200 input tokens."),
    ],
)  # fmt: skip
def test_a_cap_of_coveys_own_is_halved_until_it_is_accepted(start, status, message):
    run = start("groq/some-model")
    for cap in (32000, 16000, 8000):
        assert run.root.request.body["max_tokens"] == cap
        refuse(run.root, message, status)
    run.root.do(THINK)
    assert run.root.request.body["max_tokens"] == 4000
    run.conclude()


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("groq/some-model", "`max_completion_tokens` must be less than or equal to `4096`"),
        ("anthropic/claude-3-haiku", "max_tokens: 32000 > 4096, which is the maximum allowed"),
    ],
)
def test_a_cap_of_coveys_own_drops_to_the_bound_that_a_refusal_names(start, reference, message):
    run = start(reference)
    refuse(run.root, message)
    assert run.root.request.body["max_tokens"] == 4096


def test_a_refusal_that_no_change_ends_fails_the_task(start, model):
    run = start("groq/some-model")
    for _ in range(5):
        refuse(run.root, "max_tokens is wrong")
    assert "max_tokens is wrong" in run.finish(1).event("error")["error"]
    caps = [request.body.get("max_tokens") for request in model.requests()]
    assert caps == [32000, 16000, 8000, 4000, None]


def test_a_cap_of_the_users_is_never_changed(start, model):
    run = start("groq/some-model", max_tokens=50000)
    refuse(run.root, "`max_completion_tokens` must be less than or equal to `8192`")
    run.finish(1)
    assert len(model.requests()) == 1


def cut_at(actor, tokens):
    usage = {"prompt_tokens": 10, "completion_tokens": tokens}
    last = {"choices": [{"finish_reason": "length"}], "usage": usage}
    stream(actor, {"content": "Half an ans"}, end=f"data: {json.dumps(last)}\n\ndata: [DONE]\n\n")


def test_a_reply_cut_at_an_unknown_servers_default_is_asked_for_again_with_a_cap(start):
    run = start("custom/some-model")
    cut_at(run.root, 2048)
    assert run.root.request.body["max_tokens"] == 32000
    assert run.root.request.texts("assistant") == []
    cut_at(run.root, 2048)
    assert run.finish(1).event("session_finished")["usage"]["output_tokens"] == 4096


@pytest.mark.parametrize(
    ("reference", "tools", "is_sent"),
    [
        ("deepseek/deepseek-flash", [], False),
        ("groq/openai/gpt-oss-120b", [], True),
        ("groq/openai/gpt-oss-120b", ["think"], False),
        ("custom/qwen3", ["think"], False),
        ("custom/gpt-4.1", ["think"], True),
        ("azure/deployment", ["think"], True),
    ],
)
def test_a_schema_that_would_fail_is_asked_for_in_words(start, reference, tools, is_sent):
    run = start(reference, solo(*tools, structured_output={"schema": SCHEMA}))
    request = run.root.request
    assert ("response_format" in request.body, IN_WORDS in request.system) == (is_sent, not is_sent)
    run.conclude('{"ok":true}')


@pytest.mark.parametrize(
    ("reference", "member", "message"),
    [
        ("custom/chat", "response_format", "This response_format type is unavailable now"),
        ("anthropic/claude-haiku-4-5", "output_config", "The compiled grammar is too large"),
    ],
)
def test_a_refused_schema_is_asked_for_in_words(start, reference, member, message):
    run = start(reference, solo(structured_output={"schema": SCHEMA}))
    assert member in run.root.request.body
    refuse(run.root, message)
    assert member not in run.root.request.body
    assert IN_WORDS in run.root.request.system
    run.conclude('{"ok":true}')


@pytest.mark.parametrize(
    "inner",
    [{"type": "object"}, {"type": "object", "additionalProperties": {"type": "string"}}, {}],
)
def test_a_schema_that_claude_could_only_fill_emptily_is_asked_for_in_words(start, inner):
    schema = {**SCHEMA, "properties": {"ok": inner}}
    run = start("anthropic/claude-haiku-4-5", solo(structured_output={"schema": schema}))
    assert "output_config" not in run.root.request.body
    assert IN_WORDS in run.root.request.system


def thinking(text, **more):
    return {"type": "thinking", "thinking": [{"type": "text", "text": text}], **more}


DETAIL = {"type": "reasoning.text", "text": "ab"}


@pytest.mark.parametrize(
    ("deltas", "sent_back"),
    [
        ([{"reasoning": "a"}, {"reasoning": "b", "reasoning_content": ""}], {"reasoning": "ab"}),
        ([{"reasoning": "ab", "reasoning_content": "ab"}], {"reasoning_content": "ab"}),
        ([{"reasoning": "ab", "reasoning_details": [DETAIL]}], {"reasoning_details": [DETAIL]}),
        (
            [{"content": [thinking("a")]}, {"content": [thinking("b", signature="S")]}],
            {"content": [thinking("ab", signature="S"), {"type": "text", "text": "So."}]},
        ),
    ],
)
def test_reasoning_is_shown_and_goes_back_in_the_form_it_came_in(start, deltas, sent_back):
    run = start("custom/thinker")
    stream(run.root, *deltas, {"content": "So."}, whole_call("think", THINK.arguments))
    message = run.root.request.body["messages"][-2]
    del message["tool_calls"]
    assert message == {"role": "assistant", "content": "So.", **sent_back}
    run.conclude()
    assert "".join(event["content"] for event in run.events("agent_choice_reasoning")) == "ab"


@pytest.mark.parametrize(
    ("delta", "message", "expected"),
    [
        (
            {"reasoning_content": "a"},
            "messages.2.assistant.reasoning_content: property 'reasoning_content' is unsupported",
            None,
        ),
        ({}, "thinking is enabled but reasoning_content is missing in assistant tool call", ""),
        ({}, "The `reasoning_content` in the thinking mode must be passed back to the API.", ""),
    ],
)
def test_a_server_may_refuse_past_reasoning_or_insist_on_it(start, delta, message, expected):
    run = start("custom/thinker")
    stream(run.root, delta, whole_call("think", THINK.arguments))
    refuse(run.root, message)
    assert run.root.request.body["messages"][-2].get("reasoning_content") == expected


SAMPLING = {"temperature": 0.5, "top_p": 0.9}


@pytest.mark.parametrize(
    ("reference", "settings", "sent"),
    [
        ("anthropic/claude-sonnet-4-5", SAMPLING, {"temperature"}),
        ("anthropic/claude-sonnet-4-6", SAMPLING, {"temperature"}),
        ("anthropic/claude-opus-4-1-20250805", SAMPLING, {"temperature"}),
        ("anthropic/claude-sonnet-4-6", {"top_p": 0.9}, {"top_p"}),
        ("anthropic/claude-sonnet-4-20250514", SAMPLING, {"temperature", "top_p"}),
        ("openrouter/anthropic/claude-sonnet-4.6", SAMPLING, {"temperature"}),
        ("custom/claude-sonnet-5-6", SAMPLING, set()),
    ],
)
def test_claude_gets_the_sampling_that_it_accepts_on_any_host(start, reference, settings, sent):
    assert start(reference, **settings).root.request.body.keys() & SAMPLING.keys() == sent


@pytest.mark.parametrize(
    ("message", "gone"),
    [
        ("`temperature` and `top_p` cannot both be specified for this model.", {"top_p"}),
        ("Unsupported value: 'temperature' does not support 0.5", {*SAMPLING, "top_k"}),
        ("invalid temperature: only 1 is allowed for this model", {*SAMPLING, "top_k"}),
        ("property 'top_k' is unsupported", {"top_k"}),
        ("Unrecognized request argument supplied: stream_options", {"stream_options"}),
        ("'max_tokens' is not supported. Use 'max_completion_tokens' instead.", {"max_tokens"}),
    ],
)
def test_a_member_that_is_refused_is_left_out_from_then_on(start, message, gone):
    team = solo("think", fallback={"retries": -1})
    run = start("custom/alias", team, max_tokens=99, provider_opts={"top_k": 4}, **SAMPLING)
    first = run.root.request.body
    refuse(run.root, message)
    run.root.do(THINK)
    later = run.root.request.body
    assert first.keys() - later.keys() == gone
    assert later.get("max_tokens", later.get("max_completion_tokens")) == 99
    assert message in run.conclude().stdout


def test_a_value_out_of_range_is_the_users_to_mend(start):
    run = start("custom/alias", temperature=1.5)
    refuse(run.root, "temperature must be at most 1")
    run.finish(1)


def test_requests_that_are_refused_together_are_all_sent_again(start):
    run = start("groq/some-model", crew())
    workers = run.root.spawn_all("worker", ["one", "two", "three"])
    for worker in workers:
        worker.arrive()
    for worker in workers:
        refuse(worker, "`max_completion_tokens` must be less than or equal to `16384`")
    assert [worker.request.body["max_tokens"] for worker in workers] == [16384] * 3


def test_an_answer_with_an_end_marker_and_no_finish_reason_is_whole(start, model):
    run = start("custom/muse")
    stream(run.root, whole_call("think", THINK.arguments))
    usage = {"choices": [], "usage": {"prompt_tokens": 5, "completion_tokens": 2}}
    stream(run.root, {"content": "Done."}, end=f"data: {json.dumps(usage)}\n\n")
    assert run.finish().streamed_text() == "Done."
    assert len(model.requests()) == 2


@pytest.mark.parametrize(
    ("delta", "end"),
    [
        ({"content": "Half"}, ""),
        ({"reasoning": "Hm"}, "data: [DONE]\n\n"),
        (whole_call("think", '{"thought": "h'), "data: [DONE]\n\n"),
    ],
)
def test_a_reply_that_may_have_been_cut_is_asked_for_again(start, delta, end):
    run = start("custom/muse")
    stream(run.root, delta, end=end)
    assert roles(run.root.request) == ["user"]
    assert "cut short" in run.conclude().stdout


def test_parallel_calls_with_one_index_and_no_ids_all_run(start, project):
    for name in "ab":
        (project / name).write_text(f"text of {name}")
    run = start("custom/gateway", solo("filesystem"))
    stream(run.root, *(whole_call("read_file", json.dumps({"path": name})) for name in "ab"))
    assert list(run.root.request.results.values()) == ["text of a", "text of b"]


def test_a_gateway_that_cannot_stream_may_send_whole_completions(start):
    run = start("custom/gateway")
    function = {"name": "think", "arguments": THINK.arguments}
    calls = [{"id": name, "function": function} for name in ("a", "b")]
    answer = "word " * 40_000
    for message in ({"content": None, "tool_calls": calls}, {"content": answer}):
        usage = {"prompt_tokens": 10, "completion_tokens": 7}
        body = {"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}
        run.root.exchange.respond(200, json.dumps(body, indent=2), "application/json")
    assert run.finish().streamed_text() == answer
    assert len(run.events("tool_call_response")) == 2
    assert run.event("session_finished")["usage"]["output_tokens"] == 14


def test_a_count_from_the_opening_of_a_reply_is_not_taken_for_all_of_it(start):
    run = start("custom/gateway")
    events = [
        {"choices": [{"delta": {}}], "usage": {"prompt_tokens": 10, "completion_tokens": 1}},
        {"choices": [{"delta": {"content": "abc" * 5000}, "finish_reason": None}]},
        {"choices": [{"delta": {}, "finish_reason": "stop"}]},
    ]
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    run.root.exchange.respond(200, body, "text/event-stream")
    usage = run.finish().event("session_finished")["usage"]
    assert (usage["output_tokens"], usage["estimated_requests"]) == (5000, 1)


def test_a_call_in_the_first_form_of_the_api_runs(start):
    run = start("custom/gateway")
    stream(run.root, {"function_call": {"name": "think", "arguments": THINK.arguments}})
    assert run.root.request.texts("tool") == ["Thought noted."]


def send_notice_after_a_result(run):
    run.root.send(call("run_background_agent", agent="worker", task="job"))
    worker = run.actor("job")
    run.root.arrive()
    worker.say("done")
    assert worker.outcome["status"] == "completed"
    run.root.send(THINK)


def lead_and_worker():
    agents = solo("think", delegates_to=["worker"])["agents"]
    return {"agents": {**agents, "worker": {"model": "openai/gpt-4o"}}}


BRIDGED = ["user", "assistant", "tool", "assistant", "tool", "assistant", "user"]


@pytest.mark.parametrize(
    "reference", ["custom/mistralai/Devstral-Small-2-24B", "openrouter/mistralai/ministral-8b"]
)
def test_mistrals_models_get_their_order_of_roles_on_any_host(start, reference):
    run = start(reference, lead_and_worker())
    send_notice_after_a_result(run)
    assert roles(run.root.request) == BRIDGED
    assert all(len(each) == 9 and each.isalnum() for each in run.root.request.results)


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "Unexpected role 'user' after role 'tool'"),
        (
            500,
            "Jinja Exception: After the optional system message, conversation roles must alternate",
        ),
    ],
)
def test_a_model_under_another_name_shows_its_order_of_roles(start, status, message):
    run = start("custom/coder", lead_and_worker())
    send_notice_after_a_result(run)
    assert roles(run.root.request)[-2:] == ["tool", "user"]
    refuse(run.root, message, status)
    assert roles(run.root.request) == BRIDGED
    refuse(run.root, "Tool call id was call_1_0 but must be a-z, A-Z, 0-9, with a length of 9.")
    assert {len(each) for each in run.root.request.results} == {9}


def test_messages_of_the_user_in_a_row_are_joined_where_roles_must_alternate(start):
    run = start("custom/gemma-3-12b")
    run.root.say("")
    assert roles(run.root.request) == ["user"]
    assert run.root.request.texts("user")[0].startswith("Get to work\n\n")


def test_an_error_keeps_its_code_parameter_and_request_id(start):
    run = start("custom/some-model")
    error = {"message": "Bad value.", "code": "invalid_value", "param": "tools[3].name"}
    headers = {"x-request-id": "req_42"}
    run.root.exchange.respond(400, json.dumps({"error": error}), "application/json", headers)
    assert (
        run.finish(1)
        .event("error")["error"]
        .endswith("Bad value. (code invalid_value) (parameter tools[3].name) (request ID req_42)")
    )


def test_an_error_of_openrouter_keeps_the_words_of_the_provider_behind_it(start):
    run = start("openrouter/some/model")
    raw = json.dumps({"error": {"message": "No such voice."}}, indent=2)
    metadata = {"raw": raw, "provider_name": "Acme"}
    refuse(run.root, "Provider returned error", code=400, metadata=metadata)
    assert (
        run.finish(1)
        .event("error")["error"]
        .endswith(
            'Provider returned error (Acme said: { "error": { "message": "No such voice." } })'
        )
    )


@pytest.mark.parametrize("api", ["anthropic"])
def test_an_error_inside_a_stream_has_the_request_id_too(covey):
    run = covey.start(solo())
    run.root.exchange.headers = {"request-id": "req_7"}
    run.root.exchange.stream.error("invalid_request_error", "Bad.")
    run.root.exchange.end_body()
    assert run.finish(1).event("error")["error"].endswith("Bad. (request ID req_7)")
