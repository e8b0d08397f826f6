"""A real git repository, in the directory in which covey runs."""

import subprocess
from pathlib import Path

from .messages import call

AUTHOR = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]


class Checkout:
    def __init__(self, covey):
        self.path = covey.directory
        self._environment = covey.environment
        self.git("init", "--quiet", "--initial-branch=main")
        (self.path / ".git/info").mkdir(exist_ok=True)
        (self.path / ".git/info/exclude").write_text("team.yaml\n")

    def git(self, *arguments):
        command = ["git", *AUTHOR, "-c", "core.quotePath=false", *arguments]
        return subprocess.check_output(command, cwd=self.path, env=self._environment, text=True)

    def commit(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(content)
        self.git("add", "--", *files)
        self.git("commit", "--quiet", "--message", "By the user")

    def read(self, name):
        return (self.path / name).read_text()

    @property
    def status(self):
        return self.git("status", "--porcelain")

    @property
    def branches(self):
        return set(self.git("branch", "--format=%(refname:short)").split())

    @property
    def worktrees(self):
        """All but the checkout itself."""
        lines = self.git("worktree", "list", "--porcelain").splitlines()
        places = {Path(line.partition(" ")[2]) for line in lines if line.startswith("worktree ")}
        return places - {self.path}

    def is_tidy(self):
        return (self.status, self.branches, self.worktrees) == ("", {"main"}, set())


def start_apart(task, agent="worker"):
    return call("run_background_agent", agent=agent, task=task, worktree=True)


def spawn_apart(run, parent, task, agent="worker"):
    """Returns the actor of a task in its own worktree, with `place` and `branch` set."""
    return find_apart(run, task, parent.do(start_apart(task, agent)))


def find_apart(run, task, announcement):
    assert "\nWorktree: " in announcement, announcement
    lines = dict(line.split(":", 1) for line in announcement.splitlines() if ":" in line)
    actor = run.actor(task)
    actor.announcement = announcement
    actor.place = Path(lines["Worktree"].strip())
    actor.branch = lines["Branch"].strip()
    return actor


def merge(caller, task):
    return caller.call("merge_background_agent", task_id=task.id)
