"""Every release must open what an earlier one stored. Never change the files in tests/sessions.

format-1 is a run that was killed, with the team it ran and its export by the covey that stored it.
"""

import json
import shutil

import pytest
from support.launcher import REPOSITORY

STORED = REPOSITORY / "tests/sessions/format-1"
EXPORT = json.loads((STORED / "export.json").read_text())
IDS = {task["task"]: task["task_id"] for task in EXPORT["tasks"]}


@pytest.fixture(autouse=True)
def _stored_session(covey):
    folder = covey.sessions / STORED.name
    folder.mkdir(parents=True, mode=0o700)
    shutil.copy(STORED / "journal.db", folder)


def without_additions(value, earlier):
    """A later release may add members to an object."""
    if isinstance(value, dict) and isinstance(earlier, dict):
        return {name: without_additions(value[name], earlier[name]) for name in earlier}
    if isinstance(value, list) and isinstance(earlier, list):
        return [without_additions(*pair) for pair in zip(value, earlier, strict=True)]
    return value


def test_it_is_exported_whole(covey):
    export = json.loads(covey.command("sessions", "export", "--json", STORED.name).stdout)
    assert without_additions(export, EXPORT) == EXPORT


def test_its_tasks_can_be_read(covey):
    lines = covey.command("tasks", "list", "--json").stdout.splitlines()
    assert {task["task"]: task["status"] for task in map(json.loads, lines)} == {
        "Get to work": "interrupted",
        "done": "completed",
        "failed": "failed",
        "stopped": "stopped",
        "unreported": "completed",
        "apart": "completed",
        "lead it": "interrupted",
        "nested": "interrupted",
        "asking": "interrupted",
    }
    assert "결과: all is well" in covey.command("tasks", "view", "1").stdout


def test_it_is_resumed_where_it_was_killed(covey, model, project):
    run = covey.resume("--working-dir", project, STORED / "team.yaml")
    nested, lead, asking = map(run.actor, ["nested", "lead it", "asking"])
    run.root.arrive()

    assert "unknown" in nested.request.messages[-1].text
    nested.say("Slept.")
    [waited] = json.loads(lead.request.messages[-1].text)["tasks"]
    assert (waited["task_id"], waited["output"]) == (IDS["nested"], "Slept.")
    lead.say("Led.")
    assert "Look at the tests too." in asking.request.messages[-1].text
    asking.say("Looked.")
    run.await_events("task_finished", 3)

    assert "half a reply." in run.root.call("view_background_agent", task_id=IDS["stopped"])
    assert json.dumps(run.root.request.body).count("Nobody has read this yet.") == 1
    run.conclude()
    assert model.requests("done") == model.requests("unreported") == []
    assert run.event("session_finished")["cost"] > EXPORT["cost"]
