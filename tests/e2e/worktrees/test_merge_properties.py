"""No work is lost and none arrives unasked, wherever covey is killed in a commit or a merge.

COVEY_SEEDS=100:600 tries other seeds.
"""

import contextlib
import json
import os
import queue
import signal
import time
from random import Random

import pytest
from support import PATIENCE_SECONDS
from support.checkout import Checkout, spawn_apart
from support.faults import Fault
from support.merging import describe, read_tree
from support.messages import call
from support.random_changes import NAMES, User, fill, task_calls
from support.run import PROMPT
from support.teams import crew

SEEDS = range(*map(int, os.environ.get("COVEY_SEEDS", "0:4").split(":")))
# About how many changes of folders each stage makes. A kill that is set for later does not come.
COMMIT_CHANGES = 25
MERGE_CHANGES = 75


def difference(before, after):
    """What each path that differs holds afterwards, with None for nothing."""
    return {name: after.get(name) for name in before | after if before.get(name) != after.get(name)}


def overlaps(one, other):
    return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")


def play(run, model, calls):
    """The task answers, and the root makes those calls and answers, until covey ends or dies."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while run.process.poll() is None:
        assert time.monotonic() < deadline, "covey neither ended nor died"
        for subject in (PROMPT, "job"):
            with contextlib.suppress(queue.Empty):
                exchange = model.inbox(subject).get(timeout=0.005)
                if subject == PROMPT and calls:
                    each = calls.pop(0)
                    exchange.stream.call(f"call_{exchange.number}", each.name, [each.arguments])
                else:
                    exchange.stream.text("Done.")
                exchange.finish("natural")


class Story:
    def __init__(self, covey, model, faults, seed):
        self.covey, self.model, self.faults = covey, model, faults
        self.random = Random(seed)
        self.checkout = Checkout(covey)
        self.user = User(self.checkout, self.random)
        self.kills = []

    def let_the_task_work(self):
        """It may start on a branch that the user leaves, and the user may commit meanwhile."""
        checkout, random = self.checkout, self.random
        fill(checkout)
        if random.random() < 0.3:
            checkout.git("checkout", "--quiet", "-b", "wip")
            checkout.commit({"unfinished.txt": "wip\n"})
        run = self.covey.start(crew("filesystem", "shell"), "--yolo")
        self.task = spawn_apart(run, run.root, "job")
        self.task.arrive()
        before = read_tree(self.task.place)
        for each in task_calls(random):
            self.task.do(each)
        self.changes = difference(before, read_tree(self.task.place))
        # Checking a submodule out changes nothing of it.
        if self.changes.get("lib/lib.c") == describe(checkout.path / "lib/lib.c"):
            del self.changes["lib/lib.c"]
        self.histories = [path.parent for path in self.task.place.glob("app*/.git")]

        checkout.git("checkout", "--quiet", *["--detach"] * (random.random() < 0.1), "main")
        if random.random() < 0.5:
            checkout.commit({"later.txt": "later\n"})
        if random.random() < 0.2:
            hook = checkout.path / ".git/hooks/pre-commit"
            hook.write_text("#!/bin/sh\ngit diff --cached --stat\n")
            hook.chmod(0o755)
        return run

    def let_the_user_work(self):
        touched = list(self.changes)
        free = [name for name in NAMES if not any(overlaps(name, each) for each in touched)]
        self.user.work_on(free)
        self.edit_a_file_of_the_task(0.1)
        self.files_before = read_tree(self.checkout.path)
        self.head_before = self.checkout.git("rev-parse", "HEAD").strip()
        self.staged_before = self.checkout.git("diff", "--cached", "--raw")

    def edit_a_file_of_the_task(self, chance):
        if self.random.random() < chance:
            self.user.edit(self.random.choice(sorted(self.changes)))

    def arm(self, changes, run=None):
        fault = self.random.choice([Fault.KILL_COVEY, Fault.KILL_BOTH])
        self.faults.arm(fault, self.random.randint(1, changes), run=run)

    def outlast(self, run, merges):
        """Returns whether it was killed."""
        calls = [call("wait_background_agents", task_ids=[self.task_id])]
        calls += [call("merge_background_agent", task_id=self.task_id)] * merges
        play(run, self.model, calls)
        self.faults.outlast(run)
        self.faults.disarm()
        self.model.drop_unanswered()
        if run.exit_code != -signal.SIGKILL:
            return False
        is_half_merged = (self.checkout.path / ".git/covey-merge/plan").exists()
        self.kills.append("half merged" if is_half_merged else "elsewhere")
        self.edit_a_file_of_the_task(0.15)
        return True

    def commit_and_merge(self, run):
        """The root may merge, and then the user does, each until covey survives it."""
        self.task_id = self.task.id
        merges = self.random.choice([0, 1])
        run.root.send(call("wait_background_agents", task_ids=[self.task_id]))
        self.arm(COMMIT_CHANGES + MERGE_CHANGES * merges, run)
        self.task.say("Done.")
        while self.outlast(run, merges):
            if len(self.kills) < 2:
                self.arm(COMMIT_CHANGES + MERGE_CHANGES * merges)
            run = self.covey.resume("--yolo")
        assert run.exit_code == 0, run.stderr
        while True:
            if len(self.kills) < 3:
                self.arm(MERGE_CHANGES)
            run = self.covey.launch("tasks", "merge", "1")
            if not self.outlast(run, 0):
                break
        self.report = run.stdout + run.stderr
        [listed] = map(json.loads, self.covey.command("tasks", "--json").stdout.splitlines()[-1:])
        self.worktree = listed["worktree"]

    def changed_paths(self, since, commit):
        names = self.checkout.git("diff-tree", "-r", "--name-only", "-z", since, commit)
        return set(names.split("\0")[:-1])

    def is_named_uncommitted(self, name):
        entries = self.worktree["uncommitted"]
        return any(name == each or (each[-1] == "/" and name.startswith(each)) for each in entries)


def check_every_change_has_landed_or_is_kept_and_named(story, files, landed):
    worktree, place = story.worktree, story.task.place
    kept = read_tree(place)
    is_unmerged = worktree["state"] == "unmerged"
    branched = (
        story.changed_paths(worktree["base_commit"], worktree["branch"]) if is_unmerged else ()
    )
    for name, content in story.changes.items():
        if name in landed:
            assert name in story.user.work or files.get(name) == content, f"{name} landed wrong"
        else:
            assert place.exists(), f"{name} is lost"
            assert kept.get(name) == content, f"{name} is lost"
            assert name in branched or story.is_named_uncommitted(name), f"{name} is not named"
    for repository in story.histories:
        assert (repository / ".git/HEAD").exists(), f"the history of {repository.name} is lost"
    assert landed.isdisjoint(branched), "a part of it was merged"
    if branched:
        collisions = [name for name in story.user.work if any(overlaps(name, b) for b in branched)]
        assert collisions, f"nothing stood in the way of the merge: {story.report}"


def check_the_users_work_is_untouched(story, files):
    assert {name: files.get(name) for name in story.user.work} == story.user.work
    assert story.checkout.git("diff", "--cached", "--raw") == story.staged_before


def check_nothing_else_has_arrived(story, files, landed):
    checkout = story.checkout
    assert landed <= set(story.changes)
    for name in difference(story.files_before, files).keys() - landed - story.user.work.keys():
        # After a kill, the user may have made a file where a folder was, or the other way round.
        assert name not in files, f"{name} has arrived"
        assert any(overlaps(name, each) for each in story.user.work), f"{name} is gone"
    new_subjects = checkout.git("log", "--format=%s", f"{story.head_before}..").splitlines()
    assert set(new_subjects) <= {"job", "Own", "Merge: job"}
    assert not [*checkout.path.glob(".git/*.lock"), *checkout.path.glob(".git/refs/**/*.lock")]
    assert not (checkout.path / ".git/covey-merge").exists()
    if story.worktree["state"] == "merged" and not story.worktree["uncommitted"]:
        assert (checkout.worktrees, story.task.branch in checkout.branches) == (set(), False)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_task_that_is_killed_at_random(covey, model, faults, seed, record_property):
    story = Story(covey, model, faults, seed)
    run = story.let_the_task_work()
    story.let_the_user_work()
    story.commit_and_merge(run)
    record_property("kills", story.kills)
    record_property("state", story.worktree["state"])

    files = read_tree(covey.directory)
    landed = story.changed_paths(story.head_before, "HEAD")
    check_every_change_has_landed_or_is_kept_and_named(story, files, landed)
    check_the_users_work_is_untouched(story, files)
    check_nothing_else_has_arrived(story, files, landed)
