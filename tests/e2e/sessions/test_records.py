"""The IDs and marks that stored records hold."""

import json
import sqlite3
from contextlib import closing

import pytest
from support import both_runners
from support.claude_code import ClaudeCode
from support.harnesses import harness_team
from support.journal import await_record
from support.teams import crew

RESULT = json.dumps({"type": "result", "is_error": False, "result": "Done."})


def execute(covey, statement, *values):
    [journal] = covey.sessions.glob("*/journal.db")
    with closing(sqlite3.connect(journal)) as database, database:
        return database.execute(statement, values).fetchall()


def facts(covey, kind, task_id):
    query = "SELECT body FROM records WHERE type = ? AND task IS ? ORDER BY number"
    return [json.loads(body).get("facts", {}) for [body] in execute(covey, query, kind, task_id)]


@both_runners
def test_records_name_their_request_and_the_messages_that_they_read(covey):
    run = covey.start(crew("think"))
    worker = run.root.spawn("worker", "job")
    for _ in range(2):
        worker.arrive()
        run.root.call("message_background_agent", task_id=worker.id, message="Again.")
        worker.say("Finished, I thought.")
    run.root.collect(worker, "Done.")
    run.conclude()

    requests, usages = (
        [(each["model"], each["request"]) for each in facts(covey, kind, worker.id)]
        for kind in ("request", "usage")
    )
    assert usages == requests
    assert len(set(requests)) == 3

    query = "SELECT number FROM records WHERE type IN ('task_started', 'posted') AND task = ?"
    posted = [number for [number] in execute(covey, query, worker.id)]
    read = [each["last_read"] for each in facts(covey, "message", worker.id) if each]
    assert (read, len(posted)) == (posted, 3)


@pytest.mark.parametrize("is_old", [False, True], ids=["marked", "known by its text"])
def test_a_second_reminder_does_not_repeat_the_first(covey, stand_in, is_old):
    team = {"agents": {"root": harness_team(ClaudeCode())["agents"]["coder"]}}
    stand_in("exec sleep 300")
    for life in range(2):
        flags, messages = (["--session", "-1"], []) if life else ([], ["Count the marmots."])
        run = covey.start(team, *flags, messages=messages)
        run.event("stream_started")
        await_record(covey, "message", life + 1)
        run.kill_and_await_children()
    assert facts(covey, "message", None)[1]["is_reminder"]
    if is_old:
        fields = "'$.facts.last_read', '$.facts.is_reminder'"
        execute(covey, f"UPDATE records SET body = json_remove(body, {fields})")

    stand_in(f"echo '{RESULT}'")
    covey.start(team, "--session", "-1", messages=()).finish()
    told = execute(covey, "SELECT text FROM records WHERE type = 'message' ORDER BY number")[2][0]
    assert told.count("You were interrupted") == 1
    assert told.endswith("go on with this:\n\nCount the marmots.")
