"""Every answer of an agent with structured_output fits its schema, or the task fails."""

import json

import pytest
from support import and_remote, every_api
from support.harnesses import JOB, each_harness, harness_team, install
from support.hosts import over_stdio
from support.messages import call
from support.run import PROMPT
from support.teams import crew, solo

TOOL = "__structured_output__"
SCHEMA = {
    "type": "object",
    "properties": {
        "approved": {"type": "boolean"},
        "ticket": {"$ref": "#/$defs/ticket"},
        "notes": {"type": "string"},
    },
    "required": ["approved"],
    "$defs": {"ticket": {"oneOf": [{"type": "integer"}, {"type": "string", "pattern": "^T-"}]}},
}
REVIEW = {"name": "review", "schema": SCHEMA}
GOOD = '{"approved": false, "ticket": "T-1"}'
QUOTED = '{"approved": "false"}'


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (QUOTED, '$.approved does not meet type: "boolean"'),
        (f"```json\n{QUOTED}\n```", "$.approved does not meet type"),
        ('{"approved": true, "ticket": "X-1"}', "$.ticket does not meet oneOf"),
        ('{"approved": "no", "approved": true}', "a key twice"),
        ("{}", "$.approved is required"),
        ("It looks good.", "not one JSON value"),
        (f"Here it is:\n```json\n{GOOD}\n```", "not one JSON value"),
        (f"{GOOD}\n{GOOD}", "not one JSON value"),
        ("", "blank"),
    ],
)
def test_the_model_is_told_what_does_not_fit(covey, reply, problem):
    run = covey.start(solo(structured_output=REVIEW), "--last")
    run.root.say(reply)
    reminder = run.root.request.texts("user")[-1]
    assert problem in reminder
    assert json.loads(reminder[reminder.index('{"type":"object"') :]) == SCHEMA
    assert json.loads(run.conclude(GOOD).stdout) == json.loads(GOOD)


@pytest.mark.parametrize(
    "reply", [f"```json\n{GOOD}\n```\n", f"```\n{GOOD}```", f"<think>Hm.</think>\n{GOOD}"]
)
def test_a_fence_or_reasoning_around_the_value_is_dropped(covey, reply):
    run = covey.start_plain(solo(structured_output=REVIEW), "--last")
    assert run.conclude(reply).stdout == f"{GOOD}\n"


def test_a_pipe_gets_only_the_answers_that_fit(covey):
    run = covey.start_plain(solo(structured_output=REVIEW), messages=[PROMPT, "And the next?"])
    for reply in [QUOTED, f"```json\n{GOOD}\n```", QUOTED, QUOTED, QUOTED]:
        run.root.say(reply)
    assert run.finish(1).stdout == f"{GOOD}\n"


@and_remote(every_api)
def test_a_task_fails_at_its_third_misfit_though_it_did_work(covey):
    worker = covey.start(crew("think", structured_output=REVIEW)).root.spawn("worker", "job")
    for thought in ("one", "two", "three"):
        worker.call("think", thought=thought)
        worker.say(QUOTED)
    assert worker.outcome["status"] == "failed"
    assert "$.approved does not meet type" in worker.outcome["error"]


def test_calls_of_the_answer_tool_have_three_tries_too(covey):
    run = covey.start(solo(structured_output={**REVIEW, "mode": "tool"}), "--last")
    for verdict in ("false", "no", "0"):
        run.root.send(call(TOOL, approved=verdict))
    assert run.finish(1).stdout == ""


def test_a_line_that_never_fits_cannot_pass_a_gate(covey, model):
    replies = {"good": GOOD, "bad": QUOTED}
    model.play(lambda exchange: exchange.reply(replies[exchange.request.subject]))
    flags = ["--each", "-", "--last"]
    run = covey.start(solo(structured_output=REVIEW), *flags, messages=["{}"], stdin=b"good\nbad\n")
    assert list(map(json.loads, run.finish(3).stdout.splitlines())) == [json.loads(GOOD), None]


def test_a_misfit_is_not_handed_on(covey, model):
    team = solo(structured_output=REVIEW, force_handoff="next")
    team["agents"]["next"] = {"model": "main"}
    model.play(lambda exchange: exchange.reply(QUOTED))
    assert covey.start(team).finish(1).events("agent_switching") == []
    assert len(model.requests()) == 3


@each_harness
def test_a_harness_is_given_the_schema_and_held_to_it(covey, model, cli):
    install(covey, model, cli)
    coder = covey.start(harness_team(cli, structured_output=REVIEW)).root.spawn("coder", JOB)
    assert "#/$defs/ticket" in json.dumps(coder.request.body)
    coder.say(QUOTED)
    assert "$.approved does not meet type" in str(coder.request.body)
    coder.say(f"```json\n{GOOD}\n```")
    assert (coder.outcome["status"], coder.outcome["output"]) == ("completed", GOOD)


@pytest.mark.parametrize("has_worktree", [False, True])
@pytest.mark.usefixtures("checkout")
def test_an_mcp_host_gets_the_whole_value_and_the_receipt_apart(covey, has_worktree):
    answer = {"approved": True, "notes": "long " * 20000}
    host = over_stdio(covey, solo(structured_output=REVIEW, worktree=has_worktree))
    asked = host.begin("root", message="review")
    host.run.actor("review").say(QUOTED)
    host.run.actor("review").say(json.dumps(answer))

    result = host.result(asked)
    value, receipt = [block["text"] for block in result["content"]]
    assert json.loads(value) == json.loads(result["structuredContent"]["response"]) == answer
    assert receipt.startswith("--- Receipt ---")
    assert ("Branch:" in receipt) == has_worktree
    host.leave()


@pytest.mark.parametrize(
    ("output", "complaint"),
    [
        ({"schema": {"unevaluatedProperties": False}}, "cannot check schema.unevaluatedProperties"),
        ({"schema": {"type": "array"}, "mode": "tool"}, "its type must be object"),
    ],
)
def test_a_schema_that_cannot_be_held_to_is_an_error_in_the_file(covey, output, complaint):
    assert complaint in covey.check(solo(structured_output=output), 1)
