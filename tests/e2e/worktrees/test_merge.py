"""merge_background_agent, and worktrees across a crash."""

import signal
import sqlite3
from contextlib import closing

import pytest
from support.checkout import merge, spawn_apart
from support.messages import call, shell, write
from support.teams import crew


@pytest.fixture
def run(covey, checkout):
    return covey.start(crew("filesystem", "shell"), "--yolo")


def finished(run, name, *calls):
    task = spawn_apart(run, run.root, name)
    task.do_all(calls)
    run.root.collect(task, "Done.")
    return task


def continue_with(run, task, text):
    run.root.call("message_background_agent", task_id=task.id, message=text)


def test_uncommitted_edits_in_the_way_are_named_and_kept(run, checkout):
    task = finished(run, "job", *map(write, ["notes.txt", "new.txt", "other.txt"]))
    (checkout.path / "notes.txt").write_text("mine")
    (checkout.path / "new.txt").write_text("mine too")
    assert "in the way: notes.txt, new.txt" in merge(run.root, task)
    assert (checkout.read("notes.txt"), checkout.read("new.txt")) == ("mine", "mine too")
    assert checkout.status == " M notes.txt\n?? new.txt\n"

    checkout.git("stash", "--include-untracked")
    assert "3 files changed" in merge(run.root, task)
    assert checkout.is_tidy()


def test_a_merge_commit_leaves_the_users_staged_work_and_runs_no_git_hook(run, checkout):
    task = finished(run, "job", write("work.txt"))
    checkout.commit({"later.txt": ""})
    (checkout.path / "staged.txt").write_text("mine")
    checkout.git("add", "staged.txt")
    hook = checkout.path / ".git/hooks/post-merge"
    hook.write_text("#!/bin/sh\ntouch hooked\n")
    hook.chmod(0o755)
    assert "is merged" in merge(run.root, task)
    assert checkout.git("log", "-1", "--format=%s") == "Merge: job\n"
    assert (checkout.read("work.txt"), checkout.status) == ("written", "A  staged.txt\n")


def test_only_ones_own_ended_worktree_task_is_merged_and_only_once(run, checkout):
    plain = run.root.spawn("lead", "plain")
    task = spawn_apart(run, run.root, "job")
    task.do(write("work.txt"))
    assert "still running" in merge(run.root, task)
    run.root.collect(task, "Done.")
    assert "task not found" in merge(plain, task)
    run.root.collect(plain, "Done.")
    assert "no worktree of its own" in merge(run.root, plain)
    assert not (checkout.path / "work.txt").exists()
    assert "is merged" in merge(run.root, task)
    assert "merged already" in merge(run.root, task)


def test_a_task_can_resolve_its_conflict_and_go_on_after_its_merge(run, checkout):
    task = finished(run, "job", write("notes.txt", "theirs\n"))
    checkout.commit({"notes.txt": "ours\n"})
    advice = merge(run.root, task).split("'")[1]
    continue_with(run, task, "Resolve it.")
    task.do(shell(advice.replace("git", "git -c user.name=A -c user.email=a@example.com", 1)))
    assert "conflict markers" in run.root.collect(task, "Gave up.")["receipt"]["notes"][0]
    assert "conflict markers are left in: notes.txt" in merge(run.root, task)
    continue_with(run, task, "Try harder.")
    assert "<<<<<<<" in task.call("read_file", path="notes.txt")
    task.do(write("notes.txt", "both\n"))
    run.root.collect(task, "Resolved.")
    assert "is merged" in merge(run.root, task)
    assert (checkout.read("notes.txt"), checkout.is_tidy()) == ("both\n", True)

    continue_with(run, task, "One more.")
    task.do(write("more.txt"))
    assert run.root.collect(task, "Added.")["receipt"]["committed"] == ["more.txt +1 -0"]
    merge(run.root, task)
    assert (checkout.read("more.txt"), checkout.is_tidy()) == ("written", True)


@pytest.mark.parametrize(
    ("file", "setting"),
    [
        (".git/config", "[grep]\npatternType = fixed\n"),
        (".git/info/attributes", "* conflict-marker-size=32\n"),
    ],
)
def test_conflict_markers_are_found_whatever_git_is_set_to(run, checkout, file, setting):
    with (checkout.path / file).open("a") as settings:
        settings.write(setting)
    task = spawn_apart(run, run.root, "job")
    checkout.commit({"notes.txt": "ours\n"})
    git = "git -c user.name=A -c user.email=a@example.com"
    task.do(shell(f"echo theirs > notes.txt; {git} commit -qam Theirs; {git} merge main"))
    run.root.collect(task, "Gave up.")
    assert "conflict markers are left in: notes.txt" in merge(run.root, task)
    assert checkout.read("notes.txt") == "ours\n"


def test_a_task_in_a_worktree_starts_from_and_merges_into_its_own(run, checkout):
    lead = spawn_apart(run, run.root, "lead", "lead")
    lead.do(write("plan.txt", "the plan"))
    worker = spawn_apart(run, lead, "job")
    assert worker.call("read_file", path="plan.txt") == "the plan"
    worker.do(write("work.txt"))
    assert lead.collect(worker, "Done.")["receipt"]["committed"] == ["work.txt +1 -0"]
    assert "is merged" in merge(lead, worker)
    assert not (checkout.path / "work.txt").exists()
    run.root.collect(lead, "Done.")
    assert "2 files changed" in merge(run.root, lead)
    assert checkout.is_tidy()


def test_worktrees_survive_a_crash(covey, run, checkout):
    merged = finished(run, "merged", write("merged.txt"))
    merge(run.root, merged)
    done = finished(run, "done", write("done.txt"))
    lead = spawn_apart(run, run.root, "lead", "lead")
    lead.do(write("before.txt"))
    helper = lead.spawn("worker", "helper")
    for actor in (run.root, lead, helper):
        actor.arrive()
    ids = {task.subject: task.id for task in (merged, done, lead)}

    run.kill()
    run = covey.resume("--yolo")
    root, lead, helper = run.root, run.actor("lead"), run.actor("helper")
    assert "the task's worktree" in helper.do(write(checkout.path / "stray.txt"))
    helper.do(write("after.txt"))
    helper.say("Done.")
    assert lead.wait()["all_done"]
    lead.say("Done.")
    root.call("wait_background_agents", task_ids=[ids["lead"]])
    assert "done.txt +1 -0" in root.call("view_background_agent", task_id=ids["done"])
    results = root.do_all([call("merge_background_agent", task_id=each) for each in ids.values()])
    assert "merged already" in results[0]
    assert "done.txt +1 -0" in results[1]
    assert "after.txt +1 -0\n  before.txt +1 -0" in results[2]
    run.conclude()
    assert {checkout.read(f"{name}.txt") for name in ("done", "before", "after")} == {"written"}
    assert checkout.is_tidy()


@pytest.mark.parametrize("member", ["files", "ignored"])
def test_a_stored_worktree_that_lists_no_name_is_called_damaged(covey, run, member):
    spawn_apart(run, run.root, "job").do(write("work.txt"))
    run.kill()
    [journal] = covey.sessions.glob("*/journal.db")
    with closing(sqlite3.connect(journal)) as database, database:
        database.execute(
            "UPDATE records SET body = json_set(body, ?, json('[1]')) WHERE type = 'worktree'",
            [f"$.details.{member}"],
        )
    assert "is damaged at record" in covey.resume().finish(1).stderr


def test_a_suspended_task_is_committed_and_goes_on(covey, run, checkout):
    task = spawn_apart(run, run.root, "job")
    task.do(write("before.txt"))
    run.root.arrive()
    run.process.terminate()
    assert task.branch in run.finish(128 + signal.SIGTERM).stderr.partition("Not merged")[2]

    run = covey.resume("--yolo")
    run.actor("job").do(write("after.txt"))
    run.actor("job").say("Done.")
    assert run.root.wait(task)["tasks"][0]["receipt"]["diffstat"].startswith("2 files changed")
    assert "is merged" in merge(run.root, task)
    assert "Not merged" not in run.conclude().stderr


def test_a_crash_during_the_hook_runs_it_again(covey, checkout):
    line = 'test -e "$HOME/ran" || { touch "$HOME/ran"; kill -9 "$(cat "$HOME/pid")"; exit; }'
    hooks = {"worktree_create": [{"type": "command", "command": f"{line}; echo ready > state"}]}
    run = covey.start(crew("filesystem", hooks=hooks, worktree=True), "--yolo")
    (covey.home / "pid").write_text(str(run.process.pid))
    run.root.transfer("worker", "job")
    run.finish(-signal.SIGKILL)

    run = covey.resume("--yolo")
    assert run.actor("job").call("read_file", path="state") == "ready\n"
    assert len(checkout.worktrees) == 1
    run.actor("job").say("Done.")
    run.conclude()
    assert checkout.is_tidy()
