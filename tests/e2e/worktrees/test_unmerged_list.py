"""The "Not merged" list: at the end of a run, in `covey tasks`, and as a session is deleted."""

import resource

from support.checkout import merge, spawn_apart
from support.messages import shell, write
from support.teams import crew


def finished(run, name, *files):
    task = spawn_apart(run, run.root, name)
    task.do_all([write(file) for file in files])
    run.root.collect(task, "Done.")
    return task


def listed(text):
    lines = text[text.index("Not merged") :].splitlines()
    return dict(line.strip().split("  ", 1) for line in lines if line.startswith("  "))


def test_it_names_what_is_still_unmerged_and_nothing_else(covey, checkout):
    run = covey.start(crew("filesystem"), "--yolo")
    waiting = finished(run, "waiting", "waiting.txt")
    in_part = finished(run, "in part", "part.txt", "part.log")
    ignored = finished(run, "ignored", "only.log")
    by_hand = finished(run, "by hand", "hand.txt")
    dropped = finished(run, "dropped", "dropped.txt", "dropped.log")
    checkout.git("merge", "--quiet", by_hand.branch)
    merge(run.root, in_part)
    checkout.git("worktree", "remove", "--force", dropped.place)
    checkout.git("branch", "--delete", "--force", dropped.branch)
    expected = {
        waiting.branch: "1 file changed, 1 insertion(+)",
        ignored.branch: "only in its folder, below",
        str(in_part.place): "part.log",
        str(ignored.place): "only.log",
    }
    assert listed(covey.command("tasks").stdout) == expected
    assert listed(run.conclude().stderr) == expected

    checkout.git("merge", "--quiet", "--no-edit", waiting.branch)
    del expected[waiting.branch]
    assert listed(covey.command("tasks").stdout) == expected
    assert listed(covey.command("sessions", "delete", "-1").stderr) == expected
    assert (ignored.place / "only.log").exists()


def test_it_names_the_folder_of_a_task_that_was_killed(covey, checkout):
    run = covey.start(crew("filesystem"), "--yolo")
    task = spawn_apart(run, run.root, "job")
    task.do(write("work.txt"))
    assert "Not merged" not in covey.command("tasks").stdout
    run.kill()
    assert listed(covey.command("tasks").stdout)[str(task.place)] == "any changes in it"


def test_work_that_git_has_no_room_for_is_listed_and_merged_later(covey, checkout):
    run = covey.start(crew("shell"), "--yolo")
    task = spawn_apart(run, run.root, "job")
    task.do(shell("head -c 3000000 /dev/urandom > big; echo 1 > small"))
    resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))
    entry = run.root.collect(task, "Done.")
    assert (entry["status"], entry["receipt"]["uncommitted"]) == ("failed", ["big", "small"])
    assert listed(run.conclude().stderr) == {
        task.branch: "only in its folder, below",
        str(task.place): "big, small",
    }

    covey.command("tasks", "merge", "1")
    assert ((checkout.path / "big").stat().st_size, checkout.is_tidy()) == (3_000_000, True)
