"""Another agent takes over a conversation, with its history."""

import pytest
from support import both_apis, both_runners
from support.messages import call
from support.run import PROMPT
from support.teams import agent, crew


def pair(**root_settings):
    second = agent("think", instruction="You are second.", description="Thinks.", handoffs=["root"])
    return {"agents": {"root": agent("shell", **root_settings), "second": second}}


@both_apis
def test_a_handoff_changes_instruction_and_tools_and_keeps_the_history(covey):
    run = covey.start(pair(handoffs=["second"]), messages=[PROMPT, "Again"])
    assert "- second: Thinks." in run.root.request.system
    assert "Available: second" in run.root.call("handoff", agent="nobody")
    run.root.call("handoff", agent="second")
    assert "You are second." in run.root.request.system
    assert set(run.root.request.tools) == {"think", "handoff"}
    assert len(run.root.request.results) == 2
    run.root.say("First answer.")
    run.conclude()

    assert run.event("agent_switching")["to_agent"] == "second"
    assert run.events("message_added")[-1]["agent_name"] == "second"


def test_force_handoff_follows_the_answer(covey):
    run = covey.start_plain(pair(force_handoff="second"), "--last")
    run.root.say("A draft.")
    assert run.root.request.texts("assistant") == ["A draft."]
    assert "You are second." in run.root.request.system
    assert run.conclude("The final text.").stdout == "The final text.\n"


@both_runners
def test_a_task_hands_off_inside_itself(covey):
    team = crew(force_handoff="editor")
    team["agents"]["editor"] = agent()
    run = covey.start(team)
    worker = run.root.spawn("worker", "Write")
    worker.say("A draft.")
    assert run.root.collect(worker, "Edited.")["output"] == "Edited."
    assert len(run.events("task_started")) == 1


def test_handing_back_and_forth_is_a_loop(covey):
    run = covey.start(pair(handoffs=["second"]))
    for number in range(11):
        run.root.send(call("handoff", agent=["second", "root"][number % 2]))
    assert run.finish(1).event("stream_stopped")["reason"] == "loop_detected"


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"handoffs": ["secnd"]}, "did you mean 'second'?"),
        ({"force_handoff": "root"}, "would never end"),
    ],
    ids=str,
)
def test_a_mistaken_handoff_is_an_error(covey, settings, complaint):
    assert complaint in covey.check(pair(**settings), exit_code=1)
