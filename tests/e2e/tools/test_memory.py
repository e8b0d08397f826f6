"""The memory toolset, on real SQLite files."""

import json
import sqlite3
from contextlib import closing

from support.messages import call
from support.teams import crew, solo

IN_PROJECT = {"type": "memory", "path": "notes/memory.db"}


def texts(result):
    return [memory["memory"] for memory in json.loads(result)]


def add(actor, memory, **options):
    return actor.call("add_memory", memory=memory, **options).rpartition("ID: ")[2]


def old_database(project):
    """Docker Agent's table from before it had categories."""
    (project / "notes").mkdir()
    database = sqlite3.connect(project / IN_PROJECT["path"], isolation_level=None)
    database.execute("CREATE TABLE memories (id TEXT PRIMARY KEY, created_at TEXT, memory TEXT)")
    return closing(database)


def test_memories_outlast_the_session_in_a_private_folder(covey):
    first = covey.start(solo("memory"), "--yolo")
    add(first.root, "likes tea")
    first.conclude()
    assert texts(covey.start(solo("memory")).root.call("get_memories")) == ["likes tea"]
    assert (covey.home / ".local/state/covey/memory").stat().st_mode & 0o777 == 0o700


def test_searching_updating_and_deleting(covey):
    root = covey.start(solo(IN_PROJECT), "--yolo").root
    coffee = add(root, "Émile takes coffee", category="Preference")
    odd = add(root, "100%'); DROP TABLE memories; --")

    assert texts(root.call("search_memories", query="COFFEE  émile")) == ["Émile takes coffee"]
    assert texts(root.call("search_memories", query="coffee tea")) == []
    assert texts(root.call("search_memories", query="%")) == ["100%'); DROP TABLE memories; --"]
    root.call("update_memory", id=coffee, memory="tea now")
    assert texts(root.call("search_memories", category="preference")) == ["tea now"]
    assert "deleted" in root.call("delete_memory", id=odd)
    assert root.call("delete_memory", id=odd) == f"memory not found: {odd}"
    assert root.call("update_memory", id=odd, memory="back") == f"memory not found: {odd}"
    assert texts(root.call("get_memories")) == ["tea now"]


def test_reading_needs_no_approval_and_creates_nothing(covey, project):
    root = covey.start(solo(IN_PROJECT)).root
    assert root.call("get_memories") == "[]"
    assert "requires user confirmation" in root.call("add_memory", memory="no")
    assert not (project / "notes").exists()


def test_an_old_database_is_read_and_the_newest_memories_fit(covey, project):
    with old_database(project) as database:
        rows = [(str(number), "2025", f"{number} " + "x" * 1000) for number in range(60)]
        database.executemany("INSERT INTO memories VALUES (?, ?, ?)", rows)
    kept, note = covey.start(solo(IN_PROJECT)).root.call("get_memories").split("\n")
    ids = [memory["id"] for memory in json.loads(kept)]
    assert ids == [str(number) for number in range(60 - len(ids), 60)]
    assert note.startswith(f"[{60 - len(ids)} older")


def test_a_file_that_is_no_database_is_named_and_left_alone(covey, project):
    (project / "diary.txt").write_text("precious " * 100)
    root = covey.start(solo({"type": "memory", "path": "diary.txt"}), "--yolo").root
    assert "diary.txt: file is not a database" in root.call("add_memory", memory="x")
    assert (project / "diary.txt").read_text() == "precious " * 100


def test_tasks_that_write_at_once_lose_nothing(covey):
    run = covey.start(crew(IN_PROJECT), "--yolo")
    names = [f"task {number}" for number in range(8)]
    workers = run.root.spawn_all("worker", names)
    for worker in workers:
        worker.send(call("add_memory", memory=worker.subject))
    assert all("added" in worker.results()[0] for worker in workers)
    assert sorted(texts(run.root.call("get_memories"))) == names


def test_a_locked_database_blocks_neither_other_tasks_nor_stop(covey, project):
    with old_database(project) as database:
        database.execute("BEGIN EXCLUSIVE")
        run = covey.start(crew(IN_PROJECT), "--yolo")
        worker = run.root.spawn("worker", "remember")
        worker.send(call("add_memory", memory="late"))
        run.event("tool_call", task_id=worker.id)
        assert run.root.stop(worker).endswith("stopped.")
    assert run.root.call("get_memories") == "[]"
