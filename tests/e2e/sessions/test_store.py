"""The files of a stored session: who can read them, what is in them, and damage to them."""

import os
import resource
import signal
import sqlite3
import stat
from contextlib import closing

import pytest
from support.children import only_child_of
from support.keys import KEYS
from support.messages import shell
from support.teams import crew, solo


def stored_journal(covey):
    covey.start(solo()).conclude("The answer")
    [journal] = covey.sessions.glob("*/journal.db")
    return journal


def change(journal, statement):
    with closing(sqlite3.connect(journal)) as database, database:
        database.execute(statement)


def test_only_the_owner_can_read_a_session_and_no_key_is_in_it(covey, project):
    key = KEYS["openai"]
    (project / "keys.env").write_text(f"OPENAI_API_KEY={key}\n")
    flags = ["--yolo", "--env-from-file", "keys.env", "--deny", f"shell:cmd=curl {key}"]
    run = covey.start(crew("shell"), *flags, messages=[f"Get to work\nwith {key}"])
    run.root.spawn("worker", f"use it\n{key}")
    worker = run.actor("use it")
    worker.do_all([shell("cat keys.env"), shell(f"curl {key}")])
    worker.say(f"It is {key}")
    run.event("task_finished")

    for path in [covey.sessions.parent, *covey.sessions.parent.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    run.process.kill()
    run.exit_code = run.process.wait()
    stored = b"".join(path.read_bytes() for path in covey.sessions.glob("*/journal.db*"))
    assert b"It is [redacted]" in stored
    assert key.encode() not in stored


DAMAGE = {
    "newer": (lambda path: change(path, "PRAGMA user_version = 99"), "use a newer covey"),
    "foreign": (lambda path: change(path, "PRAGMA application_id = 7"), "not a covey session"),
    "no database": (lambda path: path.write_text("notes\n" * 999), "not a database"),
    "truncated": (lambda path: path.write_bytes(path.read_bytes()[:5000]), "malformed|damaged"),
    "emptied": (lambda path: path.write_bytes(b""), "not a covey session"),
    "bad record": (
        lambda path: change(path, "UPDATE records SET body = '{' WHERE number = 3"),
        "record 3 is damaged",
    ),
    "lost record": (
        lambda path: change(path, "DELETE FROM records WHERE number = 3"),
        "damaged at record 4",
    ),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_file_that_cannot_be_used_is_refused_and_left_as_it_is(covey, kind):
    harm, complaint = DAMAGE[kind]
    journal = stored_journal(covey)
    harm(journal)
    content = journal.read_bytes()

    stderr = covey.resume("Go on").finish(1).stderr
    assert any(words in stderr for words in complaint.split("|")), stderr
    assert journal.read_bytes() == content


def test_a_state_folder_that_cannot_be_made_is_named_before_any_request(covey, model, project):
    (project / "file").write_text("")
    covey.environment["XDG_STATE_HOME"] = str(project / "file/state")
    assert "set XDG_STATE_HOME" in covey.start(solo()).finish(1).stderr
    assert model.requests() == []


@pytest.mark.slow
def test_a_resume_gives_up_on_a_suspended_keeper_and_says_what_to_do(covey, processes):
    killed = covey.start(solo("shell"), "--yolo")
    killed.root.send(shell(processes.command(), timeout=300))
    processes.await_start()
    keeper = only_child_of(killed.process.pid)
    os.kill(keeper, signal.SIGSTOP)
    killed.kill()

    assert "suspended cv-keeper" in covey.resume().finish(1).stderr
    os.kill(keeper, signal.SIGCONT)
    covey.resume().conclude()


def test_a_disk_that_fills_after_the_answer_fails_the_run(covey, project):
    fill = {"type": "command", "command": "prlimit --pid $(cat pid) --fsize=1"}
    run = covey.start(solo(hooks={"session_end": [fill]}))
    (project / "pid").write_text(str(run.process.pid))
    run.root.say("The answer")
    assert "cannot write to" in run.finish(1).stderr


def test_a_disk_that_fills_under_an_idle_terminal_is_named(terminal):
    terminal.start(solo(), message=None)
    resource.prlimit(terminal.session_pid, resource.RLIMIT_FSIZE, (1, 1))
    terminal.send("/yolo")
    terminal.finish(1)
    terminal.see("error: cannot write to")


def test_a_full_disk_ends_the_run_and_what_was_stored_can_be_resumed(covey, model, project):
    first = covey.start(crew("shell"), "--yolo")
    done, cut = first.root.spawn_all("worker", ["done", "cut"])
    first.root.collect(done, "safe result")
    cut.arrive()
    resource.prlimit(first.process.pid, resource.RLIMIT_FSIZE, (1, 1))
    cut.send(shell("touch unrecorded"))
    first.finish(1)
    assert "cannot write to" in first.stderr
    assert not (project / "unrecorded").exists()
    model.drop_unanswered()

    second = covey.resume()
    second.actor("cut").say("finished after all")
    assert "safe result" in second.root.view(done)
