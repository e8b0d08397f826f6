"""structured_output with `mode: tool`, and how a structured answer is printed."""

import json

from support.messages import call
from support.teams import crew, solo

TOOL = "__structured_output__"
SCHEMA = {
    "type": "object",
    "properties": {"grade": {"type": "string", "enum": ["good", "bad"]}},
    "required": ["grade"],
}
BY_TOOL = {"name": "review", "mode": "tool", "schema": SCHEMA}


def test_an_answer_must_fit_the_schema_and_becomes_the_output(covey):
    run = covey.start(crew(structured_output=BY_TOOL))
    worker = run.root.spawn("worker", "Review")
    assert worker.request.tools[TOOL] == SCHEMA
    assert "does not fit the schema" in worker.call(TOOL, grade="middling")
    worker.send(call(TOOL, grade="good"))
    assert json.loads(worker.outcome["output"]) == {"grade": "good"}


def test_a_model_that_keeps_answering_in_prose_fails(covey):
    run = covey.start(solo(structured_output=BY_TOOL))
    for _ in range(3):
        run.root.say("It is good.")
    assert f"did not give its answer by calling {TOOL}" in run.finish(1).stderr


def test_last_json_prints_the_value_itself(covey):
    run = covey.start(solo(structured_output=BY_TOOL), "--last")
    run.root.send(call(TOOL, grade="bad"))
    assert json.loads(run.finish().stdout) == {"grade": "bad"}
