"""A hook that guards something lets nothing through when it fails."""

import json

import pytest
from support.messages import call, write
from support.teams import solo

SECRET = "the plan of the castle"


def hook(script, **settings):
    return {"type": "command", "command": script, **settings}


def on_tools(event, script, **settings):
    entry = {"matcher": "*", "hooks": [hook(script, **settings)]}
    return solo("filesystem", hooks={event: [entry]})


def printing(answer):
    return f"echo '{json.dumps(answer)}'"


FAILURES = {
    "exit code": "exit 1",
    "missing program": "no-such-program",
    "signal": "kill -9 $$",
    "plain text": "echo withheld",
    "misplaced": printing({"updated_tool_response": "withheld"}),
    "not a string": printing({"hook_specific_output": {"updated_tool_response": ["withheld"]}}),
}


@pytest.mark.parametrize("script", FAILURES.values(), ids=FAILURES)
def test_a_result_is_withheld_if_its_transform_fails(covey, project, script):
    (project / "plan").write_text(SECRET)
    run = covey.start(on_tools("tool_response_transform", script))
    run.root.send(call("read_file", path="plan"))
    run.finish(1)

    assert "its result is withheld" in run.stdout
    assert SECRET not in run.stdout


def test_a_transform_may_be_told_to_only_warn(covey, project):
    (project / "plan").write_text(SECRET)
    run = covey.start(on_tools("tool_response_transform", "exit 1", on_error="warn"))

    assert SECRET in run.root.call("read_file", path="plan")


@pytest.mark.parametrize(
    ("event", "script"),
    [
        ("tool_input_transform", "exit 1"),
        ("tool_input_transform", printing({"hook_specific_output": {"updated_input": "x"}})),
        ("pre_tool_use", "echo Welcome; " + printing({"decision": "block"})),
        ("pre_tool_use", printing({"decision": "deny"})),
        ("pre_tool_use", printing({"permissionDecision": "deny"})),
    ],
)
def test_a_call_does_not_run_past_an_answer_that_covey_cannot_use(covey, project, event, script):
    run = covey.start(on_tools(event, script), "--yolo")

    assert f"the {event} hook" in run.root.do(write("file"))
    assert not (project / "file").exists()


@pytest.mark.parametrize("event", ["user_prompt_submit", "before_llm_call"])
def test_no_request_is_sent_if_the_hook_that_screens_it_fails(covey, event):
    run = covey.start(solo(hooks={event: [hook("exit 1")]})).finish(1)

    assert "it failed: it exited with code 1" in run.stdout
