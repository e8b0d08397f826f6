"""How each key of a model reaches each API, and each generation of models."""

import pytest
from support.keys import GOOGLE_KEY
from support.teams import solo, with_model

SCHEMA = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"type": "integer", "minimum": 0}},
    "required": ["name"],
}
CLOSED = {**SCHEMA, "additionalProperties": False}
OUTPUT = {"name": "a person", "schema": SCHEMA, "strict": True}
STRICT = {"name": "a_person", "schema": {**CLOSED, "required": ["name", "age"]}, "strict": True}
# What every request of some API has, whatever is configured.
USUAL = {"model", "stream", "stream_options", "store", "include", "messages", "input", "contents"}


@pytest.fixture
def request_of(covey, model):
    covey.environment["GOOGLE_API_KEY"] = GOOGLE_KEY

    def start(reference, team=None, **settings):
        provider, _, name = reference.partition("/")
        if provider not in ("openai", "anthropic", "google"):
            settings["base_url"] = f"{model.url}/v1"
        team = with_model(team or solo(), provider=provider, model=name, **settings)
        return covey.start(team).root.request

    return start


def configured(request, *also_usual):
    return {key: request.body[key] for key in request.body.keys() - USUAL - set(also_usual)}


def reasoning(effort):
    return {"reasoning": {"effort": effort, "summary": "auto"}}


def budget(tokens):
    return {"thinking": {"type": "enabled", "budget_tokens": tokens}}


def adaptive(effort):
    return {"thinking": {"type": "adaptive"}, "output_config": {"effort": effort}}


def thoughts(**fields):
    return {"generationConfig": {"thinkingConfig": {"includeThoughts": True, **fields}}}


@pytest.mark.parametrize(
    ("reference", "value", "expected"),
    [
        ("openai/gpt-4o", "high", {}),
        ("openai/gpt-5", "minimal", reasoning("minimal")),
        ("openai/gpt-5", "max", reasoning("high")),
        ("openai/gpt-5.2", "none", {"reasoning": {"effort": "none"}}),
        ("openai/gpt-5.6", "max", reasoning("max")),
        ("openai/o3", 8000, reasoning("medium")),
        ("groq/openai/gpt-oss-120b", "low", {"reasoning_effort": "low"}),
        ("deepseek/deepseek-flash", 0, {"thinking": {"type": "disabled"}}),
        ("anthropic/claude-sonnet-4-5", 5000, budget(5000)),
        ("anthropic/claude-sonnet-4-5-20250929", "medium", budget(8192)),
        ("anthropic/claude-haiku-4-5", 10, budget(1024)),
        ("anthropic/claude-haiku-4-5", "none", {}),
        ("anthropic/claude-sonnet-4-6", "adaptive", {"thinking": {"type": "adaptive"}}),
        ("anthropic/claude-sonnet-4-6", "xhigh", adaptive("high")),
        ("anthropic/claude-opus-4-7", 8000, adaptive("medium")),
        ("anthropic/claude-opus-5", 0, {"thinking": {"type": "disabled"}}),
        ("google/gemini-2.5-flash", 3000, thoughts(thinkingBudget=3000)),
        ("google/gemini-2.5-flash", -1, thoughts(thinkingBudget=-1)),
        ("google/gemini-2.5-flash", 0, thoughts(thinkingBudget=0, includeThoughts=False)),
        ("google/gemini-3.5-flash", "minimal", thoughts(thinkingLevel="MINIMAL")),
        ("google/gemini-3.1-pro-preview", "minimal", thoughts(thinkingLevel="LOW")),
        ("google/gemini-4-neon", 20000, thoughts(thinkingLevel="HIGH")),
    ],
)
def test_thinking_budget_takes_the_form_of_its_model(request_of, reference, value, expected):
    assert configured(request_of(reference, thinking_budget=value), "max_tokens") == expected


def test_a_claude_that_signs_the_history_is_told_to_drop_stale_thinking(request_of):
    headers = {"anthropic-beta": "mine"}
    request = request_of("anthropic/claude-opus-5-5", provider_opts={"http_headers": headers})
    binding = {"prefix_mismatch_behavior": "drop_block"}
    assert request.body["thinking"] == {"type": "adaptive", "block_binding": binding}
    assert request.headers["anthropic-beta"] == "thinking-binding-controls-2026-08-01,mine"


def test_a_budget_that_leaves_no_room_for_an_answer_is_an_error(covey):
    team = with_model(solo(), provider="anthropic", model="claude-haiku-4-5")
    team["models"]["main"] |= {"thinking_budget": 4000, "max_tokens": 4000}
    assert "must be above 4000" in covey.start_plain(team).finish(1).stderr


@pytest.mark.parametrize("value", ["lots", -2, 1.5, ["high"]])
def test_a_bad_thinking_budget_is_an_error(covey, value):
    assert "'thinking_budget' must be" in covey.check(with_model(solo(), thinking_budget=value), 1)


SAMPLING = {"temperature": 0.5, "top_p": 0.9}
PENALTY = {"presence_penalty": 1}
OPTIONS = {"top_k": 40, "min_p": 0.1, "seed": 7}
FOR_GEMINI = {"temperature": 0.5, "topP": 0.9, "topK": 40, "seed": 7, "presencePenalty": 1}


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("openai/gpt-4o", {**SAMPLING, **PENALTY, "seed": 7, "max_completion_tokens": 9}),
        ("openai/gpt-4.1", {**SAMPLING, "max_output_tokens": 16}),
        ("openai/gpt-5-mini", {"max_output_tokens": 16}),
        ("together/llama", {**SAMPLING, **PENALTY, **OPTIONS, "max_tokens": 9}),
        ("mistral/small", {**SAMPLING, **PENALTY, "random_seed": 7, "max_tokens": 9}),
        ("anthropic/claude-haiku-4-5", {"temperature": 0.5, "top_k": 40, "max_tokens": 9}),
        ("anthropic/claude-opus-4-7", {"max_tokens": 9}),
        ("google/gemini-3.5-flash", {"generationConfig": {**FOR_GEMINI, "maxOutputTokens": 9}}),
    ],
)
def test_a_model_is_sent_the_sampling_keys_that_it_accepts(request_of, reference, expected):
    request = request_of(reference, max_tokens=9, provider_opts=OPTIONS, **SAMPLING, **PENALTY)
    assert configured(request) == expected


def test_provider_opts_add_headers_a_version_and_members(covey, request_of):
    covey.environment["TEAM"] = "blue"
    covey.environment["AZURE_API_KEY"] = GOOGLE_KEY
    options = {
        "http_headers": {"X-Team": "${env.TEAM}"},
        "api_version": "2025-01 &x",
        "extra_body": {"user": "me"},
    }
    request = request_of("azure/deployment", provider_opts=options)
    assert request.path == "/v1/chat/completions?api-version=2025-01%20%26x"
    assert (request.headers["x-team"], configured(request)) == ("blue", {"user": "me"})


def test_googles_own_tools_stand_beside_functions(request_of):
    options = {"google_search": True}
    body = request_of("google/gemini-3.5-flash", solo("think"), provider_opts=options).body
    assert [list(tool) for tool in body["tools"]] == [["functionDeclarations"], ["googleSearch"]]


def test_task_budget_reaches_claude(request_of):
    request = request_of("anthropic/claude-opus-4-7", task_budget={"total": 50000})
    assert request.body["output_config"] == {"task_budget": {"type": "tokens", "total": 50000}}
    assert "task-budgets" in request.headers["anthropic-beta"]


DESCRIBED = {"name": {"type": "string"}, "age": {"type": "integer", "description": "minimum: 0"}}
FOR_CLAUDE = {"type": "json_schema", "schema": {**CLOSED, "properties": DESCRIBED}}
FORMATS = {
    "openai/gpt-4o": {"response_format": {"type": "json_schema", "json_schema": STRICT}},
    "openai/gpt-5-mini": {"text": {"format": {"type": "json_schema", **STRICT}}},
    "anthropic/claude-haiku-4-5": {"output_config": {"format": FOR_CLAUDE}},
    "google/gemini-3.5-flash": {
        "generationConfig": {"responseMimeType": "application/json", "responseJsonSchema": SCHEMA}
    },
}


@pytest.mark.parametrize("reference", FORMATS)
def test_structured_output_is_the_apis_own_format(request_of, reference):
    request = request_of(reference, solo(structured_output=OUTPUT))
    assert configured(request, "max_tokens") == FORMATS[reference]


@pytest.mark.parametrize("reference", FORMATS)
def test_output_by_tool_asks_for_no_format(request_of, reference):
    request = request_of(reference, solo(structured_output={**OUTPUT, "mode": "tool"}))
    assert request.body.keys().isdisjoint(FORMATS[reference])


def test_an_old_gemini_with_tools_is_asked_for_the_format_in_words(request_of):
    request = request_of("google/gemini-2.5-flash", solo("think", structured_output=OUTPUT))
    assert '"required":["name"]' in request.system
