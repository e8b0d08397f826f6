"""transfer_task, and the guards that it shares with run_background_agent."""

import re

import pytest
from support import and_remote, both_apis
from support.actor import TASK_ID
from support.messages import call
from support.teams import agent, crew

pytestmark = and_remote(both_apis)

DELEGATING_TOOLS = ["run_background_agent", "transfer_task"]


def test_transfer_blocks_until_the_child_answers(covey, model):
    run = covey.start(crew())
    worker = run.root.transfer("worker", "job")
    worker.begin("The ")
    assert len(model.requests(run.root.subject)) == 1
    worker.say("answer.")

    assert run.root.results()[0].startswith("The answer.\n\n--- Receipt ---\n")
    assert re.fullmatch(TASK_ID, worker.id)
    assert worker.outcome["status"] == "completed"
    assert run.root.wait()["tasks"] == run.root.request.noticed == []
    run.conclude()


def test_a_failed_transfer_is_an_error_that_the_caller_survives(covey):
    run = covey.start(crew())
    run.root.transfer("worker", "job").fail("no such model")
    assert "no such model" in run.root.results()[0]
    assert run.event("tool_call_response")["result"]["isError"] is True
    run.conclude()


def test_sub_agents_alone_give_transfer_but_no_background_tools(covey):
    run = covey.start({"agents": {"root": agent(sub_agents=["worker"]), "worker": agent()}})
    assert list(run.root.request.tools) == ["transfer_task"]


@pytest.mark.parametrize("tool", DELEGATING_TOOLS)
def test_a_bad_agent_or_task_is_refused_at_once(covey, tool):
    run = covey.start(crew())
    unknown, nameless, empty = run.root.do_all(
        [
            call(tool, agent="wroker", task="job"),
            call(tool, agent="", task="job"),
            call(tool, agent="worker", task=" "),
        ]
    )
    assert unknown == 'agent "wroker" is not in the sub-agents list. Available: lead, worker'
    assert (nameless, empty) == ("agent name must not be empty", "task must not be empty")
    assert not run.conclude().events("task_started")


def test_a_cycle_loads_and_its_call_is_refused(covey):
    names = ["root", "lead", "worker"]
    run = covey.start({"agents": {name: agent(delegates_to=names) for name in names}})
    worker = run.root.transfer("lead", "organise").spawn("worker", "job")

    for tool in DELEGATING_TOOLS:
        for name in names:
            refusal = worker.call(tool, agent=name, task="again")
            cycle = f"root -> lead -> worker -> {name}"
            assert refusal.startswith(f"delegation cycle detected: {cycle}.")
    assert len(run.abort().events("task_started")) == 2


def test_max_tasks_counts_both_kinds_and_ended_tasks_too(covey):
    run = covey.start(crew(), "--max-tasks", "2")
    run.root.transfer("worker", "first").say("done")
    run.root.collect(run.root.spawn("worker", "second"), "done")

    for tool in DELEGATING_TOOLS:
        refusal = run.root.call(tool, agent="worker", task="third")
        assert "--max-tasks" in refusal
        assert not re.search(TASK_ID, refusal)
    assert len(run.conclude().events("task_started")) == 2
