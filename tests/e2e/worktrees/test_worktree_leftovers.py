"""What git does not take from a task's worktree is kept, and named."""

import subprocess
from pathlib import Path

import pytest
from support.checkout import merge, spawn_apart
from support.messages import shell, write
from support.teams import crew


@pytest.fixture(autouse=True)
def git_settings(covey):
    settings = "[user]\nname=A\nemail=a@example.com\n[protocol.file]\nallow=always\n"
    (covey.home / ".gitconfig").write_text(settings)


@pytest.fixture
def library(checkout, covey):
    """A submodule at lib, whose origin has one more commit on the branch `next`."""
    origin = covey.home / "library"
    script = """git init -qb main; echo one > one.c; git add .; git commit -qm One
        git checkout -qb next; echo two > two.c; git add .; git commit -qm Two
        git checkout -q main"""
    origin.mkdir()
    subprocess.run(["sh", "-ec", script], cwd=origin, env=covey.environment, check=True)
    checkout.git("submodule", "--quiet", "add", origin, "lib")
    checkout.git("commit", "--quiet", "--message", "Add lib")
    return origin


def start(covey, hook=None):
    hooks = {"hooks": {"worktree_create": [{"type": "command", "command": hook}]}} if hook else {}
    return covey.start(crew("filesystem", "shell", **hooks), "--yolo")


def finished(run, step, name="job"):
    """A task that has made one call or run one script, with its `entry` and `receipt` set."""
    task = spawn_apart(run, run.root, name)
    if isinstance(step, str):
        assert "all went well" in task.do(shell(f"set -e\n{step}\necho all went well"))
    else:
        task.do(step)
    task.system = task.request.system
    task.entry = run.root.collect(task, "Done.")
    task.receipt = task.entry["receipt"]
    return task


@pytest.mark.parametrize(
    ("script", "names"),
    [
        ("mkdir out; echo 1 > out/report.log", ["out/report.log"]),
        ("echo mine >> $(git rev-parse --git-path info/exclude); echo 1 > mine", ["mine"]),
        ("mkdir out; echo '*' > out/.gitignore; touch out/1 out/2 out/3 out/4 out/5", ["out/"]),
        ("git init -q app; cd app; echo 1 > a; git add a; git commit -qm A", ["app/"]),
        ("git init -q app; echo 1 > app/a", ["app/"]),
        (
            "git init -q app; cd app; touch a; git add a; git commit -qm A; cd ..\n"
            "git add -A; git commit -qm Mine",
            ["app/"],
        ),
        ("git update-index --assume-unchanged notes.txt; echo 2 > notes.txt", ["notes.txt"]),
        ("git update-index --skip-worktree notes.txt; echo 2 > notes.txt", ["notes.txt"]),
        ("mkdir empty", ["empty/"]),
        ("ln -s notes.txt link.log", ["link.log"]),
    ],
)
def test_the_rest_is_merged_and_what_git_did_not_take_is_kept(covey, checkout, script, names):
    run = start(covey)
    task = finished(run, f"echo work > work.txt\n{script}")
    assert (task.receipt["committed"], task.receipt["uncommitted"]) == (["work.txt +1 -0"], names)
    assert task.outcome["worktree"]["uncommitted"] == names

    report = merge(run.root, task)
    assert "is merged, apart from what git did not take" in report
    assert names[0] in report.partition(f"{task.place} is kept")[2]
    assert checkout.git("ls-files").split() == [".gitignore", "notes.txt", "work.txt"]
    assert (task.place / names[0]).exists()


def test_a_nested_repository_is_merged_once_it_is_plain_files(covey, checkout):
    run = start(covey)
    task = finished(run, "git init -q app; cd app; echo 1 > a; git add a; git commit -qm A")
    assert task.entry["worktree_state"] == "unmerged"
    assert "was not merged" in merge(run.root, task)
    (task.place / "app/.git").rename(covey.home / "history")
    assert "is merged.\n" in merge(run.root, task)
    assert (checkout.read("app/a"), checkout.is_tidy()) == ("1\n", True)


def test_edits_after_the_task_ended_are_merged_or_kept(covey, checkout):
    run = start(covey)
    task = finished(run, write("work.txt"))
    (task.place / "later.txt").write_text("later")
    (task.place / "later.log").write_text("log")
    assert "ignored by git: later.log" in merge(run.root, task)
    assert checkout.read("later.txt") == "later"
    (task.place / "later.log").rename(task.place / "log.txt")
    assert "is merged.\n" in merge(run.root, task)
    assert (checkout.read("log.txt"), checkout.is_tidy()) == ("log", True)


def test_what_hooks_made_and_caches_keep_nothing_unless_the_task_changed_it(covey, checkout):
    run = start(covey, "echo 1 > setup.log; echo 1 > .env; git init -q tool; touch tool/a")
    script = "mkdir __pycache__; touch __pycache__/a.pyc .env notes.txt; git -C tool status"
    assert finished(run, script, "read").entry["worktree_state"] == "removed"
    assert finished(run, "echo 2 > setup.log").receipt["uncommitted"] == ["setup.log"]


def test_what_hooks_made_is_not_committed_once_git_no_longer_ignores_it(covey, checkout):
    checkout.commit({".gitignore": ".env\ntools/\n"})
    run = start(covey, "echo TOKEN=1 > .env; mkdir tools; touch tools/theirs")
    merge(run.root, finished(run, "echo dist > .gitignore; touch tools/mine"))
    assert checkout.git("ls-files").split() == [".gitignore", "notes.txt", "tools/mine"]
    assert checkout.is_tidy()


def test_a_cache_is_not_committed_but_other_files_in_its_folder_are(covey, checkout):
    checkout.commit({"__pycache__/old.pyc": "", ".ruff_cache/tracked": ""})
    run = start(covey)
    script = "cd __pycache__; rm old.pyc; touch new.pyc own.txt; echo 1 > ../.ruff_cache/tracked"
    task = finished(run, script)
    assert task.receipt["committed"] == [
        ".ruff_cache/tracked +1 -0",
        "__pycache__/old.pyc +0 -0",
        "__pycache__/own.txt +0 -0",
    ]
    merge(run.root, task)
    assert checkout.is_tidy()


@pytest.mark.parametrize(
    ("install", "package_file"),
    [
        (
            "mkdir -p node_modules/a/empty .husky/_; touch node_modules/a/index.js .husky/_/h\n"
            "touch node_modules/.package-lock.json",
            "node_modules/a/index.js",
        ),
        ("python3 -m venv --without-pip env", "env/bin/patch.py"),
    ],
)
def test_installed_packages_keep_nothing_unless_edited(covey, checkout, install, package_file):
    checkout.commit({".gitignore": "node_modules/\nenv/\n.husky/_/\n"})
    run = start(covey)
    assert finished(run, install, "read").entry["worktree_state"] == "removed"
    assert "is merged.\n" in merge(run.root, finished(run, f"{install}; touch work.txt", "work"))
    assert checkout.is_tidy()

    edit = f"echo patch > {package_file}; touch -d '1 minute' {package_file}"
    assert finished(run, f"{install}; {edit}").receipt["uncommitted"] == [package_file]


def test_other_files_in_the_folder_of_a_virtual_environment_are_kept(covey, checkout):
    checkout.commit({".gitignore": "app/\n"})
    task = finished(start(covey), "mkdir app; touch app/main.py; python3 -m venv --without-pip app")
    assert task.receipt["uncommitted"] == ["app/main.py"]


def test_a_file_that_the_task_only_stops_tracking_is_kept(covey, checkout):
    run = start(covey)
    task = finished(run, "git rm -q --cached notes.txt; echo notes.txt >> .gitignore")
    assert "ignored by git: notes.txt" in merge(run.root, task)
    assert (task.place / "notes.txt").read_text() == "first\n"


def test_other_line_endings_and_an_emptied_folder_keep_nothing(covey, checkout):
    checkout.commit({".gitattributes": "* text=auto\n", "old/file": ""})
    run = start(covey)
    merge(run.root, finished(run, r"printf 'a\r\n' > a.txt; rm old/file"))
    assert (checkout.read("a.txt"), checkout.is_tidy()) == ("a\n", True)


def test_a_file_outside_a_sparse_checkout_is_committed(covey, checkout):
    checkout.commit({"in/a": "", "out/b": ""})
    checkout.git("sparse-checkout", "set", "in")
    run = start(covey)
    task = finished(run, "mkdir out; echo 1 > out/c; echo 1 > in/a")
    assert task.receipt["committed"] == ["in/a +1 -0", "out/c +1 -0"]
    merge(run.root, task)
    assert checkout.git("ls-files", "out").split() == ["out/b", "out/c"]
    assert checkout.is_tidy()


def test_a_file_written_into_a_submodule_is_kept(covey, library):
    task = finished(start(covey), write("lib/new.c"))
    assert task.entry["worktree_state"] == "unmerged"
    assert task.receipt["uncommitted"] == ["lib/new.c"]
    assert (task.place / "lib/new.c").read_text() == "written"


def test_a_submodule_that_is_checked_out_keeps_only_what_its_origin_lacks(covey, checkout, library):
    run = start(covey)
    update = "git submodule -q update --init; cd lib"
    assert finished(run, update, "read").entry["worktree_state"] == "removed"

    task = finished(run, f"{update}; echo 2 > one.c", "edit")
    assert task.receipt["uncommitted"] == ["lib/one.c"]

    task = finished(run, f"{update}; echo 2 > one.c; git commit -qam Mine", "commit")
    assert (task.receipt["uncommitted"], task.receipt.get("committed")) == (["lib/"], None)
    assert checkout.git("-C", task.place / "lib", "log", "-1", "--format=%s") == "Mine\n"

    task = finished(run, f"{update}; git checkout -q origin/next", "upgrade")
    assert "is merged.\n" in merge(run.root, task)
    assert checkout.git("rev-parse", "HEAD:lib") == checkout.git("-C", library, "rev-parse", "next")
    assert not task.place.exists()


def test_a_filter_that_drops_content_keeps_the_file(covey, checkout):
    checkout.git("config", "filter.strip.clean", "sed /^output/d")
    checkout.commit({".gitattributes": "*.nb filter=strip\n"})
    task = finished(start(covey), r"printf 'code\noutput\n' > run.nb; echo code > plain.nb")
    assert task.receipt["uncommitted"] == ["run.nb"]


def test_a_filter_with_a_salt_keeps_nothing(covey, checkout):
    checkout.git("config", "filter.salt.clean", "echo $$; cat")
    checkout.git("config", "filter.salt.smudge", "tail -n +2")
    checkout.commit({".gitattributes": "*.secret filter=salt\n"})
    task = finished(start(covey), "echo hush > a.secret")
    assert (task.receipt["committed"], "notes" in task.receipt) == (["a.secret +2 -0"], False)


def test_what_hooks_made_is_not_merged_even_if_the_task_commits_it(covey, checkout):
    run = start(covey, "echo TOKEN=1 > .env")
    merge(run.root, finished(run, "touch work.txt; git add -A; git commit -qm Mine"))
    assert "TOKEN" not in checkout.git("log", "--patch", "--all")
    assert checkout.git("ls-files").split() == [".gitignore", "notes.txt", "work.txt"]
    assert checkout.is_tidy()


@pytest.mark.parametrize(
    ("then", "subjects"), [("git rm -q key", ["One"]), ("git mv key moved", ["Two", "One"])]
)
def test_a_file_that_was_committed_and_removed_stays_out(covey, checkout, then, subjects):
    run = start(covey)
    script = (
        f"echo TOKEN > key; touch a; git add -A; git commit -qm One; {then}; git commit -qm Two"
    )
    merge(run.root, finished(run, script))
    assert checkout.git("log", "--format=%s", "ORIG_HEAD..").split() == subjects
    assert ("TOKEN" in checkout.git("log", "--patch", "--all")) == ("moved" in then)


def test_a_filter_finds_its_key_in_the_git_folder(covey, checkout):
    key = '"$(git rev-parse --git-dir)/cipher/key"'
    (checkout.path / ".git/cipher").mkdir()
    (checkout.path / ".git/cipher/key").write_text("n-za-m")
    for way in ("clean", "smudge"):
        checkout.git("config", f"filter.cipher.{way}", f'key=$(cat {key}) && tr a-z "$key"')
    checkout.git("config", "filter.cipher.required", "true")
    checkout.commit({".gitattributes": "*.secret filter=cipher\n", "a.secret": "abc"})
    run = start(covey)
    merge(run.root, finished(run, "grep abc a.secret; git status; printf def > b.secret"))
    assert (checkout.read("b.secret"), checkout.git("show", "HEAD:b.secret")) == ("def", "qrs")
    assert (checkout.read(".git/cipher/key"), checkout.is_tidy()) == ("n-za-m", True)


@pytest.mark.parametrize("is_relative", [False, True])
def test_a_shared_core_worktree_does_not_lead_git_to_the_users_files(covey, checkout, is_relative):
    checkout.git("config", "core.worktree", ".." if is_relative else checkout.path)
    checkout.git("config", "extensions.worktreeConfig", "true")
    (checkout.path / "notes.txt").write_text("unsaved")
    run = start(covey)
    task = finished(run, "grep first notes.txt; git reset -q --hard; echo work > work.txt")
    assert task.receipt["committed"] == ["work.txt +1 -0"]
    merge(run.root, task)
    assert (checkout.read("notes.txt"), checkout.status) == ("unsaved", " M notes.txt\n")
    assert (checkout.read("work.txt"), checkout.worktrees) == ("work\n", set())


@pytest.mark.parametrize("damage", ["rm .git", "echo gitdir: {}/.git > .git", "echo junk > .git"])
def test_a_damaged_git_file_is_mended(covey, checkout, damage):
    head = checkout.git("rev-parse", "HEAD")
    task = finished(start(covey), f"echo work > work.txt; {damage.format(checkout.path)}")
    assert checkout.git("show", f"{task.branch}:work.txt") == "work\n"
    assert (checkout.git("rev-parse", "HEAD"), checkout.status) == (head, "")


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("rm .git; git init -q", "has been replaced by another repository"),
        (
            "git add -A; git commit -qm One; touch b; git add b; git commit -qm Two\n"
            "GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi HEAD~2",
            "a rebase is left unfinished",
        ),
    ],
)
def test_work_that_cannot_be_committed_fails_the_task_and_is_kept(covey, checkout, script, cause):
    run = start(covey)
    task = finished(run, f"echo work > work.txt; {script}")
    assert (task.entry["status"], task.entry["worktree_state"]) == ("failed", "unmerged")
    assert cause in task.entry["error"]
    assert cause in merge(run.root, task)
    assert (task.place / "work.txt").read_text() == "work\n"
    assert checkout.git("ls-files").split() == [".gitignore", "notes.txt"]


@pytest.mark.parametrize(
    "script",
    [
        "git stash -qu",
        "git checkout -qb other; git stash -qu",
        "git checkout -q --detach; git add -A; git commit -qm Aside; git checkout -q -",
        "git checkout -qb other; git add -A; git commit -qm Aside; git checkout -q -",
        "git add -A; git commit -qm Aside; git checkout -qb other HEAD~; touch else",
        "git commit -qam Aside; git branch other; git reset -q --hard HEAD~",
    ],
)
def test_work_that_is_stashed_or_left_off_the_branch_is_named(covey, checkout, script):
    task = finished(start(covey), f"echo work > notes.txt; {script}")
    [stray] = task.receipt["stray_commits"]
    assert task.entry["worktree_state"] == "unmerged"
    assert stray in task.receipt["notes"][0]
    assert checkout.git("show", f"refs/covey/kept/{stray[:12]}:notes.txt") == "work\n"


def test_a_look_at_another_commit_or_an_amendment_loses_and_keeps_nothing(covey, checkout):
    run = start(covey)
    script = "echo 1 > a; git add a; git commit -qm A; git commit -q --amend -m B"
    task = finished(run, f"{script}; git checkout -q --detach main")
    assert "is merged.\n" in merge(run.root, task)
    assert (checkout.read("a"), checkout.is_tidy()) == ("1\n", True)


def test_the_users_stash_outlasts_a_task_that_pops_or_clears_it(covey, checkout):
    (checkout.path / "notes.txt").write_text("mine\n")
    checkout.git("stash", "push", "--message", "My idea")
    before = checkout.git("stash", "list", "--format=%H %gs")
    run = start(covey)
    task = finished(run, "git stash; git stash pop")
    assert "Do not use git stash" in task.system
    assert checkout.git("stash", "list", "--format=%H %gs") == before
    assert "popped a stash that is not its own (On main: My idea" in task.receipt["notes"][0]

    [note] = finished(run, "git stash clear", "clear").receipt["notes"]
    assert f"git stash apply {before[:12]}" in note
    assert checkout.git("show", f"refs/covey/kept/{before[:12]}:notes.txt") == "mine\n"


def test_locks_that_a_killed_git_left_do_not_hold_up_the_work(covey, checkout):
    def leave_locks():
        folder = Path(checkout.git("-C", task.place, "rev-parse", "--absolute-git-dir").strip())
        for name in ("index", "HEAD", f"../../refs/heads/{task.branch}"):
            (folder / f"{name}.lock").touch()

    run = start(covey)
    task = spawn_apart(run, run.root, "job")
    task.do(write("before.txt"))
    run.root.arrive()
    run.kill_and_await_children()
    leave_locks()

    run = covey.resume("--yolo")
    resumed = run.actor("job")
    assert "1 file changed" in resumed.do(shell("git add -A && git commit -m Mine; touch after"))
    leave_locks()
    resumed.say("Done.")
    assert run.root.wait(task)["tasks"][0]["receipt"]["diffstat"].startswith("2 files changed")


def test_a_lock_that_a_running_git_holds_is_left_and_a_merge_commits_later(covey, checkout):
    run = start(covey)
    task = spawn_apart(run, run.root, "job")
    task.do(write("work.txt"))
    editor = "core.editor=echo editing; cat; false"
    command = ["git", "-c", editor, "commit", "--all", "--allow-empty"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=task.place, env=covey.environment, **pipes) as git:
        assert git.stdout.readline() == b"editing\n"
        entry = run.root.collect(task, "Done.")
    assert (entry["status"], entry["receipt"]["uncommitted"]) == ("failed", ["work.txt"])
    assert "index.lock" in entry["error"]
    assert "is merged.\n" in merge(run.root, task)
    assert (checkout.read("work.txt"), checkout.is_tidy()) == ("written", True)


def test_the_variables_of_a_git_hook_do_not_lead_a_tasks_git_to_the_checkout(covey, checkout):
    head = checkout.git("rev-parse", "HEAD")
    (checkout.path / "notes.txt").write_text("unsaved")
    covey.environment = covey.environment | {
        "GIT_DIR": str(checkout.path / ".git"),
        "GIT_WORK_TREE": str(checkout.path),
        "GIT_INDEX_FILE": str(checkout.path / ".git/index"),
    }
    run = start(covey, "git reset -q --hard")
    task = finished(run, "git reset -q --hard; echo 1 > a; git add -A; git commit -qm Mine")
    assert task.receipt["committed"] == ["a +1 -0"]
    assert (checkout.git("rev-parse", "HEAD"), checkout.status) == (head, " M notes.txt\n")
    assert run.root.call("shell", cmd="echo $GIT_DIR") == f"{checkout.path}/.git\n"
