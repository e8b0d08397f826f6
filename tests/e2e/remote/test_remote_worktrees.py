"""Worktrees on a worker that has its own clone."""

import fcntl
import os
import re
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import PATIENCE_SECONDS
from support.checkout import merge, spawn_apart
from support.journal import crash_after
from support.launcher import LONG_LEASE
from support.messages import call, shell, write
from support.teams import crew


@pytest.fixture
def clone(checkout, tmp_path):
    checkout.git("clone", "--quiet", ".", tmp_path / "clone")
    return tmp_path.resolve() / "clone"


def start(covey, directory, **settings):
    team = crew("shell", "filesystem", **settings)
    worker = covey.start_worker(covey.save(team), "--name", "far", "--working-dir", str(directory))
    return covey.start(team, "--yolo", *covey.queue_flags, *LONG_LEASE), worker


def branches(checkout, clone):
    return checkout.git("-C", clone, "branch", "--format=%(refname:short)").split()


def test_it_starts_from_the_callers_commit_and_its_work_is_merged(covey, checkout, clone):
    checkout.commit({"unpushed.txt": "only here\n"})
    hook = {"type": "command", "command": "echo $COVEY_SOURCE_DIR > prepared.log"}
    run, _ = start(covey, clone, hooks={"worktree_create": [hook]})
    task = spawn_apart(run, run.root, "job")
    assert f"only here\n{clone}\n" in task.do(shell("cat unpushed.txt prepared.log"))
    assert not (task.place / "prepared.log").exists()
    task.do_all([write("notes.txt", "second\n"), shell("head -c 3000000 /dev/urandom > big")])

    assert "2 files changed" in run.root.collect(task, "Done.")["receipt"]["diffstat"]
    assert "is merged" in merge(run.root, task)
    assert checkout.read("notes.txt") == "second\n"
    assert (checkout.path / "big").stat().st_size == 3_000_000
    assert checkout.is_tidy()
    assert branches(checkout, clone) == ["main"]


def test_a_branch_that_it_merged_on_the_worker_is_not_its_work(covey, checkout, clone):
    line = (
        "git checkout -qb wip; touch unfinished; git add .; git commit -qm Wip; git checkout -q -"
    )
    checkout.git("-C", clone, "-c", f"alias.do=!{line}", "do")
    run, _ = start(covey, clone)
    task = spawn_apart(run, run.root, "job")
    task.do(shell("git merge wip && cp unfinished work.txt"))
    assert run.root.collect(task, "Done.")["receipt"]["committed"] == ["work.txt +0 -0"]
    assert '"Wip"' in merge(run.root, task)
    assert checkout.git("ls-files").split() == [".gitignore", "notes.txt", "work.txt"]


def test_what_git_did_not_take_stays_on_the_worker_and_is_named(covey, checkout, clone):
    run, _ = start(covey, clone)
    both, only = (spawn_apart(run, run.root, name) for name in ("both", "only"))
    both.do(shell("echo 1 > work.txt; git init -q app; echo 1 > app/a"))
    only.do(write("report.log"))
    [note] = run.root.collect(only, "Done.")["receipt"]["notes"]
    folder = re.search(r"on the worker far:(.*) \(ignored by git: report.log\)", note)[1]
    assert (Path(folder) / "report.log").read_text() == "written"
    assert "stays on its worker" in run.root.view(only)
    run.root.collect(both, "Done.")
    report = merge(run.root, both)
    assert ("apart from what git did not take" in report, "app/" in report) == (True, True)
    assert checkout.git("ls-files").split() == [".gitignore", "notes.txt", "work.txt"]
    listed = run.conclude().stderr.partition("Not merged")[2]
    assert (f"far:{folder}" in listed, "(not committed: app/)" in listed) == (True, True)


def test_a_stopped_task_sends_its_work_and_goes_on_from_it(covey, checkout, clone):
    run, _ = start(covey, clone)
    task = spawn_apart(run, run.root, "job")
    task.do(write("half.txt", "half"))
    task.exchange.stream.text("So far")
    assert "half.txt +1" in run.root.stop(task)

    task.exchange.answered.set()
    run.root.call("message_background_agent", task_id=task.id, message="Go on.")
    assert "half" in task.call("read_file", path="half.txt")


def test_work_outlasts_a_crash_of_the_session(covey, checkout, clone):
    run, _ = start(covey, clone)
    spawn_apart(run, run.root, "job").do(write("half.txt", "half"))
    task_id = run.kill().actor("job").id

    resumed = covey.resume()
    resumed.actor("job").say("Done.")
    resumed.event("task_finished")
    assert "is merged" in resumed.root.call("merge_background_agent", task_id=task_id)
    assert (checkout.read("half.txt"), branches(checkout, clone)) == ("half", ["main"])


def test_its_own_tasks_see_its_work_and_it_sees_theirs(covey, checkout, clone):
    run, _ = start(covey, clone)
    lead = spawn_apart(run, run.root, "organise", "lead")
    lead.do(write("plan.txt", "the plan"))
    sharer = lead.transfer("worker", "share")
    sharer.do(shell("cp plan.txt shared.txt"))
    sharer.say("Copied.")
    apart = spawn_apart(run, lead, "apart")
    apart.do(shell("cp shared.txt apart.txt"))
    lead.collect(apart, "Copied.")
    assert "is merged" in merge(lead, apart)
    assert "the plan" in lead.call("read_file", path="apart.txt")

    run.root.collect(lead, "Done.")
    merge(run.root, lead)
    assert {checkout.read(f"{name}.txt") for name in ("plan", "shared", "apart")} == {"the plan"}


def test_work_that_conflicts_in_a_shared_worktree_fails_and_is_kept(covey, checkout, clone):
    run, _ = start(covey, clone)
    lead = spawn_apart(run, run.root, "organise", "lead")
    first, second = lead.spawn_all("worker", ["first", "second"])
    for task in (first, second):
        task.do(write("notes.txt", task.subject))
    lead.collect(first, "Done.")

    entry = lead.collect(second, "Done.")
    [aside] = checkout.branches - {"main", lead.branch}
    assert (entry["status"], aside in entry["error"]) == ("failed", True)
    assert checkout.git("show", f"{aside}:notes.txt") == "second"


def test_a_crash_does_not_complete_a_task_whose_work_did_not_arrive(covey, model, checkout, clone):
    run, _ = start(covey, clone)
    task = spawn_apart(run, run.root, "job")
    task.do(write("notes.txt", "from afar"))
    (task.place / "notes.txt").write_text("from here")
    assert run.root.collect(task, "Done.")["status"] == "failed"
    run.conclude()
    crash_after(covey, "task_attempt", "ended")

    model.play(lambda exchange: exchange.reply("Done."))
    end = covey.resume().finish().event("task_finished")
    assert end["status"] == "failed"
    assert "did not join its worktree" in end["error"]


@contextmanager
def locked(folder):
    """Holds the lock of a repository's worktrees, as another process of covey would."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def await_waiter(run):
    """Until the kernel lists that process as blocked on a lock."""
    entry = re.compile(rf"-> FLOCK +ADVISORY +WRITE {run.process.pid} ")
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not entry.search(Path("/proc/locks").read_text()):
        assert time.monotonic() < deadline, "it never asked for the lock"
        time.sleep(0.02)


@pytest.mark.parametrize("side", ["worker", "session"])
def test_a_wait_for_the_lock_holds_up_no_file_tool(covey, checkout, clone, side):
    covey.environment["UV_THREADPOOL_SIZE"] = "1"
    run, worker = start(covey, clone)
    other = run.root.spawn("worker", "read")
    task = spawn_apart(run, run.root, "job", "lead")
    task.do(shell("touch new.txt"))
    waiter, place, reader = (
        (worker, clone, other) if side == "worker" else (run, checkout.path, run.root)
    )
    (covey.directory / "here.txt").write_text("within reach")
    (clone / "here.txt").write_text("within reach")

    with locked(place / ".git"):
        # Its work goes to the session before a task tool runs.
        task.send(call("list_background_agents"))
        await_waiter(waiter)
        assert "within reach" in reader.call("read_file", path="here.txt")
    task.arrive()
    assert (task.place / "new.txt").exists()


def test_a_worker_in_another_repository_says_so(covey, checkout, tmp_path):
    other = tmp_path.resolve() / "other"
    checkout.git("init", "--quiet", other)
    checkout.git("-C", other, "commit", "--quiet", "--allow-empty", "--message", "Unrelated")
    run, _ = start(covey, other)
    assert "run the worker in a clone" in spawn_apart(run, run.root, "job").outcome["error"]


def test_it_waits_for_a_worker_that_has_a_clone(covey, checkout, clone, tmp_path_factory):
    run, _ = start(covey, tmp_path_factory.mktemp("bare"))
    run.root.do(call("run_background_agent", agent="worker", task="job", worktree=True))
    assert "the worker far is in no git repository" in run.event("task_paused")["reason"]
    covey.start_worker("team.yaml", "--working-dir", str(clone))
    assert run.root.collect(run.actor("job"), "Done.")["status"] == "completed"
