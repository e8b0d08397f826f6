"""What covey sends to a model."""

from itertools import pairwise

import pytest
from support import both_apis, every_api
from support.messages import call
from support.teams import crew, solo, with_model

anthropic_only = pytest.mark.parametrize("api", ["anthropic"])


def without_cache_marks(value):
    if isinstance(value, list):
        return [without_cache_marks(item) for item in value]
    if isinstance(value, dict):
        return {key: without_cache_marks(value[key]) for key in value.keys() - {"cache_control"}}
    return value


def test_a_chat_request_has_nothing_that_was_not_configured(covey):
    assert covey.start(solo(instruction="Be brief.")).root.request.body == {
        "model": "gpt-4o",
        "stream": True,
        "stream_options": {"include_usage": True},
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Get to work"},
        ],
    }


@anthropic_only
def test_an_anthropic_request_has_nothing_that_was_not_configured(covey):
    request = covey.start(solo(instruction="Be brief.")).root.request
    assert request.headers["anthropic-version"] == "2023-06-01"
    assert without_cache_marks(request.body) == {
        "model": "claude-sonnet-4-5",
        "stream": True,
        "max_tokens": 64000,
        "system": [{"type": "text", "text": "Be brief."}],
        "messages": [{"role": "user", "content": [{"type": "text", "text": "Get to work"}]}],
    }


@pytest.mark.parametrize(
    ("api", "cap", "one_at_a_time"),
    [
        ("openai", "max_completion_tokens", {"parallel_tool_calls": False}),
        (
            "anthropic",
            "max_tokens",
            {"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}},
        ),
    ],
)
def test_configured_settings_are_sent(covey, cap, one_at_a_time):
    sampling = {"temperature": 0.2}
    team = with_model(solo("think"), max_tokens=777, parallel_tool_calls=False, **sampling)
    expected = {cap: 777, **sampling, **one_at_a_time}
    body = covey.start(team).root.request.body
    assert {key: body.get(key) for key in expected} == expected


def test_a_list_of_instructions_is_joined_by_blank_lines(covey):
    system = covey.start(solo("filesystem", instruction=["One.", "Two."])).root.request.system
    assert system.startswith("One.\n\nTwo.")


@every_api
@pytest.mark.usefixtures("checkout")
def test_the_task_tools_keep_their_names_and_parameters(covey):
    team = crew()
    team["agents"]["root"]["spawn_limits"] = True
    tools = covey.start(team).root.request.tools
    assert {name: set(schema["properties"]) for name, schema in tools.items()} == {
        "run_background_agent": {
            "agent",
            "task",
            "expected_output",
            "worktree",
            "max_cost",
            "max_tokens",
            "timeout",
        },
        "message_background_agent": {"task_id", "message"},
        "merge_background_agent": {"task_id", "message"},
        "transfer_task": {"agent", "task", "expected_output"},
        "list_background_agents": set(),
        "view_background_agent": {"task_id", "offset"},
        "stop_background_agent": {"task_id"},
        "wait_background_agents": {"task_ids", "mode", "timeout"},
    }
    assert tools["run_background_agent"]["required"] == ["agent", "task"]


def test_tool_descriptions_lead_to_wait_instead_of_polling(covey):
    functions = [tool["function"] for tool in covey.start(crew()).root.request.body["tools"]]
    descriptions = {function["name"]: function["description"] for function in functions}
    for name in ("run_background_agent", "list_background_agents", "view_background_agent"):
        assert "wait_background_agents" in descriptions[name]


@both_apis
def test_history_only_grows_so_that_it_stays_cacheable(covey, model):
    run = covey.start(crew("think"))
    run.root.spawn("worker", "job").say("done")
    run.root.say("Later.")
    run.root.call("think", thought="It is in.")
    run.conclude()

    bodies = [without_cache_marks(request.body) for request in model.requests(run.root.subject)]
    for earlier, later in pairwise(bodies):
        assert {**later, "messages": later["messages"][: len(earlier["messages"])]} == earlier


@anthropic_only
def test_the_shared_prefix_and_the_history_are_marked_for_caching(covey):
    run = covey.start(solo("think", instruction="Be brief."))
    for number in range(6):
        run.root.call("think", thought=str(number))
        body = run.root.request.body
        assert body["system"][-1]["cache_control"] == {"type": "ephemeral"}
        assert body["messages"][-1]["content"][-1]["cache_control"] == {"type": "ephemeral"}


@anthropic_only
def test_thinking_blocks_go_back_unchanged_and_in_place(covey):
    run = covey.start(solo("think"))
    stream = run.root.exchange.stream
    stream.thinking("생각 중…\n", signature="first+/=")
    stream.text("One moment.")
    stream.redacted_thinking("opaque")
    stream.thinking("", signature="second")
    run.root.call("think", thought="hmm")

    *blocks, use = run.root.request.body["messages"][1]["content"]
    assert blocks == [
        {"type": "thinking", "thinking": "생각 중…\n", "signature": "first+/="},
        {"type": "text", "text": "One moment."},
        {"type": "redacted_thinking", "data": "opaque"},
        {"type": "thinking", "thinking": "", "signature": "second"},
    ]
    assert (use["name"], use["input"]) == ("think", {"thought": "hmm"})


@every_api
def test_a_reply_of_300_calls_is_answered_in_full_and_in_order(covey):
    run = covey.start(solo("think"))
    run.root.exchange.stream.text("Here goes.")
    run.root.send(*(call("think", thought=str(number)) for number in range(300)))

    request = run.root.request
    assert list(request.results) == [f"call_0_{number}" for number in range(300)]
    assert "".join(request.texts("assistant")) == "Here goes."
    run.conclude()


@every_api
def test_an_empty_reply_leaves_a_history_that_can_be_sent_again(covey):
    run = covey.start(solo())
    run.root.say("")
    task, reminder = run.root.request.texts("user")
    assert (task, "it is blank" in reminder) == ("Get to work", True)
    run.conclude()
