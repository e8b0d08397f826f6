"""Tasks that have ended in a worktree, and a record of all that a checkout holds."""

import os
from pathlib import Path

from .checkout import spawn_apart

# For a task's shell, which has no name of its own to commit with.
GIT = "git -c user.name=Task -c user.email=task@example.com"


def finished(run, name, *calls):
    task = spawn_apart(run, run.root, name)
    for each in calls:
        task.do(each)
    task.receipt = run.root.collect(task, "Done.")["receipt"]
    return task


def continued(run, task, *calls):
    run.root.call("message_background_agent", task_id=task.id, message="Go on.")
    for each in calls:
        task.do(each)
    task.receipt = run.root.collect(task, "Done again.")["receipt"]


def describe(path):
    """What git would keep of a file or a link."""
    if path.is_symlink():
        return "link", str(path.readlink())
    return "program" if path.stat().st_mode & 0o100 else "file", path.read_bytes()


def read_tree(top):
    """Every file and link below a folder, by its relative path, apart from git's own."""
    found = {}
    for folder, folders, files in os.walk(top):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(folder, name) for name in [*folders, *files] if name != ".git"):
            if path.is_symlink() or not path.is_dir():
                found[str(path.relative_to(top))] = describe(path)
    return found


def state_of(checkout):
    """Its commit, its index and its files."""
    return (
        checkout.git("rev-parse", "HEAD"),
        checkout.git("ls-files", "--stage"),
        read_tree(checkout.path),
    )


def tracked(checkout):
    return set(checkout.git("ls-tree", "-r", "--name-only", "HEAD").split()) - {".gitignore"}


def subjects(checkout):
    return checkout.git("log", "--format=%s").splitlines()
