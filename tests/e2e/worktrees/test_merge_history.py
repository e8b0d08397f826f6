"""A merge brings the task's own changes and no others, wherever the two branches have been."""

import pytest
from support.checkout import merge, spawn_apart
from support.merging import GIT, continued, finished, state_of, subjects, tracked
from support.messages import shell, write
from support.teams import crew


@pytest.fixture
def run(covey, checkout):
    return covey.start(crew("filesystem", "shell"), "--yolo")


def make_wip(checkout, files=None):
    checkout.git("checkout", "--quiet", "-b", "wip")
    checkout.commit(files or {"unfinished.txt": "do not ship\n"})


def test_the_branch_that_a_task_started_on_is_left_out_and_named(run, checkout):
    make_wip(checkout)
    task = finished(run, "job", write("work.txt"))
    checkout.git("checkout", "--quiet", "main")
    report = merge(run.root, task)
    assert tracked(checkout) == {"notes.txt", "work.txt"}
    assert subjects(checkout) == ["job", "By the user"]
    assert "1 file changed" in report
    head, wip = checkout.git("log", "--no-walk=unsorted", "--format=%H", "main", "wip").split()
    assert f"Branch main of {checkout.path} is now at {head[:12]}." in report
    assert f"not the commits of others that it built on, up to {wip[:7]}" in report
    assert (checkout.status, checkout.branches) == ("", {"main", "wip"})


@pytest.mark.parametrize(
    ("rewrite", "files"),
    [
        ("git reset -q --hard HEAD~", set()),
        (f"git mv secret.txt kept.txt && {GIT} commit -q --amend -m Amended", {"kept.txt"}),
        (f"{GIT} rebase -q --onto other HEAD~", {"secret.txt", "other.txt"}),
    ],
    ids=["reset", "amend", "rebase"],
)
def test_what_the_user_has_rewritten_does_not_come_back(run, checkout, rewrite, files):
    checkout.git("checkout", "--quiet", "-b", "other")
    checkout.commit({"other.txt": "other\n"})
    checkout.git("checkout", "--quiet", "main")
    checkout.commit({"secret.txt": "a key\n"})
    task = finished(run, "job", write("work.txt"))
    run.root.do(shell(rewrite))
    before = subjects(checkout)
    assert "1 file changed" in merge(run.root, task)
    assert tracked(checkout) == {"notes.txt", "work.txt", *files}
    assert subjects(checkout) == ["job", *before]


@pytest.mark.parametrize(
    "command",
    [
        "merge wip",
        "merge --no-ff wip",
        "commit -q --allow-empty -m Early && {git} rebase wip",
        "checkout wip",
        "reset --hard wip",
        "pull --no-rebase ../clone foreign",
        "pull --no-rebase --no-ff ../clone foreign",
    ],
)
def test_commits_that_a_task_took_in_are_not_its_work(run, checkout, command):
    make_wip(checkout)
    checkout.git("checkout", "--quiet", "main")
    clone = checkout.path.parent / "clone"
    checkout.git("clone", "--quiet", "--branch", "wip", ".", clone)
    checkout.git("-C", clone, "checkout", "--quiet", "-b", "foreign")
    checkout.git("-C", clone, "commit", "--quiet", "--amend", "--message", "By a colleague")
    line = f"{GIT} {command.format(git=GIT).replace('../clone', str(clone))}"
    task = finished(run, "job", shell(f"{line} && cp unfinished.txt work.txt"))
    assert task.receipt["committed"] == ["work.txt +1 -0"]
    report = merge(run.root, task)
    assert "1 file changed" in report
    assert tracked(checkout) == {"notes.txt", "work.txt"}
    assert len(subjects(checkout)) == 2
    kept = f"refs/covey/merged/{task.branch}"
    assert kept in report
    assert checkout.git("show", f"{kept}:unfinished.txt") == "do not ship\n"


def test_a_task_with_only_the_commits_of_others_is_kept(run, checkout):
    make_wip(checkout)
    checkout.git("checkout", "--quiet", "main")
    task = finished(run, "job", shell(f"{GIT} merge --no-ff wip"))
    assert f"'git merge {task.branch}'" in merge(run.root, task)
    assert tracked(checkout) == {"notes.txt"}
    assert task.branch in checkout.branches


def test_a_commit_that_a_task_took_in_and_the_user_then_dropped_stays_out(run, checkout):
    task = spawn_apart(run, run.root, "job")
    checkout.commit({"secret.txt": "a key\n"})
    task.do(shell("git merge main && cp notes.txt work.txt && test -e secret.txt"))
    run.root.collect(task, "Done.")
    checkout.git("reset", "--quiet", "--hard", "HEAD~")
    merge(run.root, task)
    assert tracked(checkout) == {"notes.txt", "work.txt"}


def test_a_siblings_work_is_not_merged_with_a_task_that_borrowed_it(run, checkout):
    sibling = finished(run, "sibling", write("theirs.txt"))
    task = finished(run, "job", shell(f"git merge {sibling.branch} && cp theirs.txt work.txt"))
    merge(run.root, task)
    assert tracked(checkout) == {"notes.txt", "work.txt"}
    assert "theirs.txt +1 -0" in merge(run.root, sibling)


@pytest.mark.parametrize(
    "command",
    [
        f"git checkout -b side && touch a && git add a && {GIT} commit -m A && git checkout - && "
        "git merge side",
        f"touch a && git add a && {GIT} commit -m A && git tag v1 && git push . HEAD:pushed",
        f"touch a && git add a && git reset $({GIT} commit-tree -p HEAD -m A $(git write-tree))",
    ],
    ids=["side branch", "pushed", "plumbing"],
)
@pytest.mark.parametrize("keeps_reflogs", ["true", "false"])
def test_a_tasks_commits_are_its_own_whatever_else_holds_them(
    run, checkout, command, keeps_reflogs
):
    checkout.git("config", "core.logAllRefUpdates", keeps_reflogs)
    task = finished(run, "job", shell(f"{command} && touch b"))
    assert "2 files changed" in merge(run.root, task)
    assert subjects(checkout) == ["job", "A", "By the user"]


@pytest.mark.parametrize(
    "command", [f"{GIT} commit -a --amend -m Mine", f"{GIT} commit -am Mine && {GIT} rebase main"]
)
def test_a_task_that_rewrites_its_start_does_not_make_that_its_own(run, checkout, command):
    make_wip(checkout)
    task = spawn_apart(run, run.root, "job")
    checkout.git("checkout", "--quiet", "main")
    checkout.commit({"later.txt": "later\n"})
    task.do(shell(f"echo second >> notes.txt && {command}"))
    run.root.collect(task, "Done.")
    assert "1 file changed" in merge(run.root, task)
    assert tracked(checkout) == {"notes.txt", "later.txt"}
    assert checkout.git("log", "-1", "--format=%B").strip() == "Mine"


def test_a_task_that_moves_to_an_older_commit_undoes_nothing(run, checkout):
    checkout.commit({"later.txt": "later\n"})
    task = finished(run, "job", shell("git checkout HEAD~ && echo work > work.txt"))
    assert "1 file changed" in merge(run.root, task)
    assert tracked(checkout) == {"notes.txt", "later.txt", "work.txt"}


def test_work_that_depends_on_another_branch_conflicts_and_the_advice_resolves_it(run, checkout):
    make_wip(checkout, {"notes.txt": "wip\n", "unfinished.txt": ""})
    task = finished(run, "job", write("notes.txt", "wip, improved\n"))
    checkout.git("checkout", "--quiet", "main")
    before = state_of(checkout)
    refusal = merge(run.root, task)
    assert "it conflicts in: notes.txt" in refusal
    assert state_of(checkout) == before

    advice = refusal.split("'")[1].replace("git", GIT, 1)
    resolve = f"echo improved > notes.txt; git add -u; GIT_EDITOR=true {GIT} rebase --continue"
    continued(run, task, shell(f"{advice}; {resolve}"))
    assert "is merged" in merge(run.root, task)
    assert (tracked(checkout), checkout.read("notes.txt")) == ({"notes.txt"}, "improved\n")


def test_a_continued_task_brings_only_what_is_new_the_second_time(run, checkout):
    make_wip(checkout)
    # The ignored file keeps its worktree, and so its branch.
    task = finished(run, "job", write("work.txt", "one\n"), write("once.txt"), write("a.log"))
    checkout.git("checkout", "--quiet", "main")
    assert "2 files changed" in merge(run.root, task)
    checkout.commit({"once.txt": "the user's since\n"})
    continued(run, task, write("work.txt", "two\n"))
    assert task.receipt["committed"] == ["work.txt +1 -1"]
    assert "1 file changed" in merge(run.root, task)
    assert (checkout.read("work.txt"), checkout.read("once.txt")) == ("two\n", "the user's since\n")
    assert tracked(checkout) == {"notes.txt", "work.txt", "once.txt"}


def test_a_nested_task_is_merged_without_its_parents_unfinished_work(run, checkout):
    lead = spawn_apart(run, run.root, "lead", "lead")
    lead.do(write("plan.txt"))
    worker = spawn_apart(run, lead, "job")
    worker.do(write("work.txt"))
    lead.collect(worker, "Done.")
    assert "1 file changed" in merge(run.root, worker)
    assert tracked(checkout) == {"notes.txt", "work.txt"}
    run.root.collect(lead, "Done.")
    assert "1 file changed" in merge(run.root, lead)
    assert checkout.is_tidy()


def test_what_a_task_merged_of_its_own_tasks_is_its_work(run, checkout):
    lead = spawn_apart(run, run.root, "lead", "lead")
    worker = spawn_apart(run, lead, "job")
    worker.do_all([write("work.txt"), write("keeps-its-branch.log")])
    lead.collect(worker, "Done.")
    assert f"Branch {lead.branch} of {lead.place}" in merge(lead, worker)
    run.root.collect(lead, "Done.")
    assert "work.txt +1 -0" in merge(run.root, lead)


def test_a_task_whose_worktree_is_gone_does_not_merge_into_the_users(run, checkout):
    lead = spawn_apart(run, run.root, "lead", "lead")
    worker = spawn_apart(run, lead, "job")
    worker.do(write("work.txt"))
    lead.collect(worker, "Done.")
    checkout.git("worktree", "remove", "--force", lead.place)
    assert f"{lead.place} is gone" in merge(lead, worker)
    assert tracked(checkout) == {"notes.txt"}


def test_the_report_counts_what_landed(run, checkout):
    task = finished(run, "job", write("work.txt"), write("same.txt", "same\n"))
    checkout.commit({"same.txt": "same\n"})
    report = merge(run.root, task)
    assert "1 file changed" in report
    assert "same.txt" not in report


def test_work_merged_into_a_detached_head_outlives_it(run, checkout):
    checkout.git("checkout", "--quiet", "--detach")
    task = finished(run, "job", write("work.txt"))
    report = merge(run.root, task)
    assert f"The detached HEAD of {checkout.path} is now at" in report
    assert checkout.read("work.txt") == "written"
    checkout.git("checkout", "--quiet", "main")
    assert checkout.git("show", f"{report.split()[-1]}:work.txt") == "written"
    assert checkout.is_tidy()


def test_a_message_is_that_of_the_commit_that_lands(covey, run, checkout):
    tasks = [finished(run, name, write(name)) for name in ("model", "live", "stored")]
    run.root.call("merge_background_agent", task_id=tasks[0].id, message="-x `one`")
    covey.command("tasks", "merge", "2", "-m", "Two")
    run.conclude()
    covey.command("tasks", "merge", "3", "--message", "Three")
    landed = checkout.git("log", "--first-parent", "--format=%s").splitlines()
    assert landed == ["Three", "Two", "-x `one`", "By the user"]
