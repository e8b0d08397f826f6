"""How many commands run, and how many worktrees exist, when there is more work than room."""

import os
import resource
import signal
import subprocess

import pytest
from support import PATIENCE_SECONDS
from support.checkout import spawn_apart, start_apart
from support.messages import shell, write
from support.teams import crew, solo

LINES = [f"job {number}" for number in range(12)]
EACH = {"stdin": "\n".join(LINES).encode(), "messages": ["{}"]}
# It fails if another is inside.
EXCLUSIVE = 'mkdir "$HOME/inside" && sleep 0.05 && rmdir "$HOME/inside" && echo alone'


def call_once(one_call):
    """A model that makes the call, and then answers."""

    def play(exchange):
        return exchange.reply("Done.") if exchange.request.results else exchange.reply("", one_call)

    return play


def read_gate(covey):
    return subprocess.check_output(["cat", covey.home / "gate"], timeout=PATIENCE_SECONDS)


def test_commands_and_worktree_hooks_take_turns(covey, checkout):
    hook = {"type": "command", "command": EXCLUSIVE, "on_error": "block"}
    run = covey.start(
        crew("shell", hooks={"worktree_create": [hook]}), "--yolo", "--max-commands", "1"
    )
    plain = run.root.spawn_all("worker", ["a", "b", "c"])
    for task in plain:
        task.arrive()
    run.root.send(*map(start_apart, ["d", "e"]))
    tasks = [*plain, run.actor("d"), run.actor("e")]
    for task in tasks:
        task.send(shell(EXCLUSIVE), shell(EXCLUSIVE))
    assert [task.results() for task in tasks] == [["alone\n"] * 2] * 5


def test_a_command_that_waits_is_not_timed_and_can_be_stopped(covey):
    os.mkfifo(covey.home / "gate")
    run = covey.start(crew("shell"), "--yolo", "--max-commands", "1")
    first, patient, stopped = run.root.spawn_all("worker", ["first", "patient", "stopped"])
    first.send(shell('echo begun > "$HOME/gate"; cat "$HOME/gate"; sleep 2.1'))
    assert read_gate(covey) == b"begun\n"
    patient.send(shell("echo ran", timeout=2))
    stopped.send(shell("touch never"))
    run.await_events("tool_call", 6)
    run.root.stop(stopped)
    (covey.home / "gate").write_text("go")
    assert patient.results() == ["ran\n"]
    assert not (covey.directory / "never").exists()


def test_a_worktree_is_made_when_its_task_is_about_to_run(covey, checkout):
    log = covey.home / "made"
    hooks = {"worktree_create": [{"type": "command", "command": f"echo >> '{log}'"}]}
    team = solo(worktree=True, hooks=hooks)
    run = covey.start(team, "--max-parallel", "2", "--each", "-", **EACH)
    for line in LINES[:2]:
        run.actor(line).arrive()
    run.actor(LINES[0]).say("Done.")
    run.actor(LINES[2]).arrive()
    run.interrupt()
    run.finish(128 + signal.SIGINT)
    assert (len(log.read_text()), checkout.is_tidy()) == (3, True)


def test_files_that_an_interrupted_session_had_no_time_to_delete_go_with_the_next(covey, checkout):
    slow = covey.home / "bin/rm"
    slow.parent.mkdir()
    slow.write_text("#!/bin/sh\nexec sleep 1000\n")
    slow.chmod(0o755)
    usual = covey.environment
    covey.environment = usual | {"PATH": f"{slow.parent}:{usual['PATH']}"}
    run = covey.start(crew())
    task = spawn_apart(run, run.root, "job")
    task.arrive()
    run.interrupt()
    run.finish(128 + signal.SIGINT)
    trash = task.place.parent / ".trash"
    assert (checkout.is_tidy(), len(list(trash.iterdir()))) == (True, 1)

    covey.environment = usual
    covey.start(crew()).conclude()
    assert list(trash.iterdir()) == []


def test_a_task_that_is_stopped_in_the_queue_gets_no_worktree_until_it_goes_on(covey, checkout):
    run = covey.start(crew("filesystem"), "--yolo", "--max-parallel", "1")
    first = spawn_apart(run, run.root, "first")
    first.arrive()
    second = spawn_apart(run, run.root, "second")
    run.root.stop(second)
    assert "It changed nothing" in run.root.view(second)
    assert checkout.worktrees == {first.place}
    run.root.collect(first, "Done.")
    run.root.call("message_background_agent", task_id=second.id, message="Go on.")
    second.do(write("work.txt"))
    assert (second.place / "work.txt").exists()


@pytest.mark.slow
def test_few_descriptors_slow_a_batch_and_fail_nothing(covey, model, checkout):
    model.play(call_once(shell("sleep 0.1; echo work > work.txt")))
    limited = ["--nofile=64:64", covey.binary, "run"]
    team = covey.save(solo("shell", worktree=True))
    flags = ["--exec", "--json", "--yolo", "--max-commands", "100", "--each", "-"]
    run = covey.launch(*limited, *flags, team, "{}", stdin=EACH["stdin"], program="prlimit")
    run.finish()
    ends = [(end["status"], end["worktree"]["files"]) for end in run.events("task_finished")]
    assert ends == [("completed", ["work.txt +1 -0"])] * len(LINES)


def test_a_command_waits_while_there_is_no_descriptor(covey):
    run = covey.start(solo("shell"), "--yolo")
    run.root.do(shell("true"))
    pid = run.process.pid
    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    run.root.send(shell("echo ran"))
    run.await_events("tool_call", 2)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)
    assert run.root.results() == ["ran\n"]


@pytest.mark.parametrize("step", ["checkout", "hook", "commit"])
def test_retry_failed_takes_up_a_task_whose_worktree_failed(covey, model, checkout, step):
    model.play(call_once(write("work.txt")))
    check = 'test -e "$HOME/room" || { echo No space left on device >&2; exit 2; }'
    checkout.commit({".gitattributes": "work.txt filter=commit\nnotes.txt filter=checkout\n"})
    checkout.git("config", "filter.commit.smudge", "cat")
    checkout.git("config", "filter.checkout.clean", "cat")
    for name, way in (("commit", "clean"), ("checkout", "smudge")):
        checkout.git("config", f"filter.{name}.{way}", f"{check}; cat" if step == name else "cat")
        checkout.git("config", f"filter.{name}.required", "true")
    hooks = {"worktree_create": [{"type": "command", "command": check if step == "hook" else ":"}]}
    team = solo("filesystem", worktree=True, hooks=hooks)
    run = covey.start(team, "--yolo", "--each", "-", stdin=b"job\n", messages=["{}"]).finish(3)
    assert "No space left" in run.event("task_finished")["error"]

    (covey.home / "room").touch()
    end = covey.resume("--retry-failed").finish().events("task_finished")[-1]
    assert (end["status"], end["output"]) == ("completed", "Done.")
    assert end["worktree"]["files"] == ["work.txt +1 -0"]
