"""A receipt says when its list of changed files may be partial."""

import pytest
from support import both_runners
from support.claude_code import ClaudeCode
from support.harnesses import JOB, harness_team, install
from support.messages import call, shell, write
from support.teams import crew

NOTE = "files_changed covers only file tools; commands may have changed others"


@both_runners
@pytest.mark.parametrize(
    ("action", "note"),
    [
        (shell("rm a.txt"), NOTE),
        (shell("rm denied"), None),
        (write("b.txt"), None),
        (call("read_file", path="a.txt"), None),
    ],
    ids=["command", "denied command", "write", "read"],
)
def test_a_command_that_ran_makes_the_list_partial(covey, project, action, note):
    (project / "a.txt").touch()
    run = covey.start(crew("shell", "filesystem"), "--yolo", "--deny", "shell:cmd=rm denied")
    worker = run.root.spawn("worker", "job")
    worker.do(action)
    assert run.root.collect(worker, "Done.")["receipt"].get("files_changed_note") == note
    assert worker.outcome.get("files_changed_note") == note


def test_that_outlasts_a_crash(covey):
    first = covey.start(crew("shell"), "--yolo")
    first.root.spawn("worker", "job").do(shell("touch a.txt"))
    first.root.arrive()
    first.kill()

    second = covey.resume()
    second.actor("job").say("Done.")
    assert second.event("task_finished")["files_changed_note"] == NOTE


@pytest.mark.needs_downloads
def test_so_does_a_command_of_a_harness(covey, model):
    cli = ClaudeCode()
    install(covey, model, cli)
    coder = covey.start(harness_team(cli), "--yolo").root.spawn("coder", JOB)
    coder.do(cli.shell("touch a.txt"))
    coder.say("Done.")
    assert (coder.outcome["files_changed"], coder.outcome["files_changed_note"]) == ([], NOTE)
