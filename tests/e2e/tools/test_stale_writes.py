"""In a shared folder, no task writes over a change that it has not seen."""

import os
import signal

import pytest
from support.messages import call, write
from support.teams import crew, solo

REFUSAL = "Not written: notes.txt has changed since you last read it. Read it again"
READ = call("read_file", path="notes.txt")


def edit(old, new):
    return call("edit_file", path="notes.txt", edits=[{"oldText": old, "newText": new}])


@pytest.fixture
def notes(project):
    path = project / "notes.txt"
    path.write_text("one\ntwo\n")
    return path


def test_the_second_writer_is_refused_until_it_reads_again(covey, notes):
    run = covey.start(crew("filesystem"), "--yolo")
    first, second = run.root.spawn_all("worker", ["first", "second"])
    first.do(READ)
    second.call("read_multiple_files", paths=[str(notes)])
    first.do(edit("one", "ONE"))
    for result in second.do_all([write("notes.txt"), edit("two", "TWO")]):
        assert result.startswith(REFUSAL)
    assert notes.read_text() == "ONE\ntwo\n"
    second.do(READ)
    second.do_all([write("notes.txt", "ONE\nTWO\n"), edit("TWO", "2")])
    assert first.do(write("notes.txt")).startswith(REFUSAL)
    assert notes.read_text() == "ONE\n2\n"


def test_content_decides_and_not_time(covey, notes):
    root = covey.start(solo("filesystem"), "--yolo").root
    root.call("read_file", path="notes.txt")
    before = notes.stat()
    notes.write_text("one\nTWO\n")
    os.utime(notes, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert root.do(write("notes.txt")).startswith(REFUSAL)
    notes.write_text("one\ntwo\n")
    assert "successfully" in root.do(write("notes.txt"))


def test_a_file_that_appeared_is_stale_and_one_unread_or_gone_is_not(covey, notes):
    root = covey.start(solo("filesystem"), "--yolo").root
    assert "successfully" in root.do(write("notes.txt"))
    notes.unlink()
    assert "successfully" in root.do(write("notes.txt"))
    notes.unlink()
    root.do(READ)
    notes.write_text("another's")
    assert root.do(write("notes.txt")).startswith(REFUSAL)


def test_what_a_post_edit_command_changes_is_the_tasks_own(covey, notes):
    toolset = {"type": "file", "post_edit": [{"path": "*.txt", "cmd": "echo tidied >> $file"}]}
    root = covey.start(solo(toolset), "--yolo").root
    root.do_all([READ, edit("one", "1"), edit("two", "2")])
    assert notes.read_text() == "1\n2\ntidied\ntidied\n"
    notes.write_text("another's")
    assert root.do(write("notes.txt")).startswith(REFUSAL)


def test_a_change_while_covey_was_down_is_seen(covey, notes):
    run = covey.start(solo("filesystem"), "--yolo")
    run.root.do(READ)
    run.process.kill()
    run.finish(-signal.SIGKILL)
    notes.write_text("the user's")
    run = covey.launch("run", "--exec", "--json", "--yolo", "--session", "-1")
    assert run.root.do(write("notes.txt")).startswith(REFUSAL)
