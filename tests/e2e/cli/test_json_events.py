"""--json: one event a line, in Docker Agent's vocabulary with covey's additions."""

import json
from datetime import datetime

from support import both_apis
from support.run import PROMPT
from support.teams import crew, solo


def in_order(expected, actual):
    remaining = iter(actual)
    return all(item in remaining for item in expected)


@both_apis
def test_a_turn_is_told_in_order(covey):
    run = covey.start(solo("think"))
    run.root.exchange.stream.thinking("Hmm.")
    result = run.root.call("think", thought="hard")
    events = run.conclude("The answer.").events()

    story = ["stream_started", "agent_choice_reasoning", "tool_call", "tool_call_response"]
    story += ["agent_choice", "token_usage", "stream_stopped", "session_finished"]
    assert in_order(story, [event["type"] for event in events])
    assert events[-1]["type"] == "session_finished"
    assert run.event("user_message")["message"] == PROMPT
    assert run.event("agent_choice_reasoning")["content"] == "Hmm."
    assert run.streamed_text() == "The answer."

    tool_call = run.event("tool_call")["tool_call"]
    assert (tool_call["type"], tool_call["function"]["name"]) == ("function", "think")
    assert json.loads(tool_call["function"]["arguments"]) == {"thought": "hard"}
    assert run.event("tool_call_response", tool_call_id=tool_call["id"])["response"] == result


def test_every_event_says_who_when_and_in_which_task(covey):
    run = covey.start(crew("think"))
    lead = run.root.transfer("lead", "organise")
    worker = lead.spawn("worker", "job")
    worker.call("think", thought="hard")
    lead.collect(worker, "done")
    lead.say("done")
    events = run.conclude().events()

    owners = {"root": None, "lead": lead.id, "worker": worker.id}
    assert all(event.get("task_id") == owners[event["agent_name"]] for event in events)
    assert all(datetime.fromisoformat(event["timestamp"]).tzinfo for event in events)
    assert len({event["session_id"] for event in events}) == 1
    assert [event["parent_task_id"] for event in run.events("task_started")] == [None, lead.id]
    story = ["task_started", "tool_call", "agent_choice", "task_finished"]
    assert in_order(story, [event["type"] for event in run.events(task_id=worker.id)])


def test_task_finished_has_every_promised_field(covey):
    run = covey.start(crew())
    worker = run.root.transfer("worker", "job")
    worker.say("done")
    promised = {"agent_name": "worker", "status": "completed", "output": "done", "error": None}
    assert {name: worker.outcome[name] for name in promised} == promised
    assert worker.outcome["denied"] == []
    assert {"input_tokens", "output_tokens"} <= set(worker.outcome["usage"])


def test_a_model_error_is_an_event_and_the_session_still_finishes(covey):
    run = covey.start(solo())
    run.root.fail("no such model")
    assert "no such model" in run.finish(1).event("error")["error"]
    assert run.event("stream_stopped")["reason"] == "error"
    assert run.events()[-1]["type"] == "session_finished"


def test_a_mistake_in_the_file_is_an_event(covey):
    (event,) = covey.start(solo(instructoin="Be brief.")).finish(1).events()
    assert event["type"] == "error"
    assert "did you mean 'instruction'?" in event["error"]
