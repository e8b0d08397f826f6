"""The todo and user_prompt toolsets."""

import json
import signal

import pytest
from support.credentials import TOKEN
from support.teams import crew, solo


def listed(actor):
    return [(todo["id"], todo["status"]) for todo in json.loads(actor.call("list_todos"))["todos"]]


def test_items_are_numbered_updated_and_listed_without_approval(covey):
    root = covey.start(solo("todo")).root
    assert json.loads(root.call("list_todos")) == {"todos": []}
    first = json.loads(root.call("create_todo", description="설계"))["created"]
    assert first == {"id": "todo_1", "description": "설계", "status": "pending"}
    root.call("create_todos", descriptions=["build", "test"])

    updates = [{"id": "todo_2", "status": "completed"}, {"id": "todo_9", "status": "completed"}]
    result = json.loads(root.call("update_todos", updates=updates))
    assert (result["updated"], result["not_found"]) == (updates[:1], ["todo_9"])
    assert result["reminder"].endswith("todo_1, todo_3")

    refusal = root.call("update_todos", updates=[{"id": "todo_1", "status": "done"}])
    assert "one of: pending, in-progress, completed" in refusal
    assert listed(root) == [("todo_1", "pending"), ("todo_2", "completed"), ("todo_3", "pending")]


@pytest.mark.parametrize(("shared", "seen"), [(False, 0), (True, 1), ("team", 1)])
def test_each_task_has_its_own_list_unless_it_is_shared(covey, shared, seen):
    run = covey.start(crew({"type": "todo", "shared": shared}))
    one, other = run.root.spawn_all("worker", ["one", "other"])
    one.call("create_todo", description="mine")
    assert [len(listed(actor)) for actor in (one, other, run.root)] == [1, seen, seen]


def test_a_wrong_value_of_shared_is_an_error(covey):
    assert "true, false or team" in covey.check(solo({"type": "todo", "shared": "all"}), 1)


def test_a_headless_session_tells_the_model_that_nobody_can_answer(covey):
    run = covey.start(solo("user_prompt"))
    result = run.root.call("user_prompt", message="Which?", schema={"enum": ["a", "b"]})
    assert "nobody to ask" in result
    run.conclude()


def test_a_list_outlasts_a_resume_and_stores_no_credential(covey):
    run = covey.start(solo("todo"))
    run.root.call("create_todos", descriptions=["build", f"revoke {TOKEN}"])
    run.root.call("update_todos", updates=[{"id": "todo_1", "status": "completed"}])
    run.kill(signal.SIGTERM)
    assert listed(covey.resume().root) == [("todo_1", "completed"), ("todo_2", "pending")]
    stored = b"".join(path.read_bytes() for path in covey.sessions.glob("*/journal.db*"))
    assert b"revoke [REDACTED]" in stored
    assert TOKEN.encode() not in stored
