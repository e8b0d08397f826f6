"""The user's commit hooks judge what lands, and no hook runs as a task wrote it."""

import pytest
from support.checkout import merge, spawn_apart
from support.merging import GIT, continued, finished, state_of, subjects, tracked
from support.messages import call, shell, write
from support.teams import crew

SCANNER = (
    "! git diff --cached -- '*.txt' '*-commit' | grep '^+.*TOKEN' || "
    "{ printf '\\033[1mleak'; exit 1; }"
)
OWNED = '#!/bin/sh\ntouch "$HOME/owned"\n'


@pytest.fixture
def run(covey, checkout):
    yield covey.start(crew("filesystem", "shell"), "--yolo")
    assert not (covey.home / "owned").exists()


def add_script(checkout, name, line):
    path = checkout.path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


def commit_all(checkout):
    checkout.git("add", "--all")
    checkout.git("commit", "--quiet", "--message", "By the user")


@pytest.mark.parametrize("hook", ["pre-commit", "pre-merge-commit"])
def test_a_refused_key_reaches_neither_the_checkout_nor_its_history(run, checkout, hook):
    add_script(checkout, f".git/hooks/{hook}", SCANNER)
    add_script(checkout, ".git/hooks/commit-msg", "true")
    task = finished(run, "job", write("work.txt", "TOKEN=1\n"))
    (checkout.path / "notes.txt").write_text("the user's TOKEN is not being committed")
    checkout.git("add", "notes.txt")
    before = state_of(checkout)
    refusal = merge(run.root, task)
    assert f"nothing changed: the repository's {hook} hook refused it:\n+TOKEN=1\nleak" in refusal
    assert state_of(checkout) == before

    continued(run, task, write("work.txt", "clean\n"))
    assert "is merged" in merge(run.root, task)
    assert "TOKEN" not in checkout.git("log", "--patch", "--all")
    assert subjects(checkout) == ["job", "By the user"]
    assert (checkout.status, checkout.worktrees) == ("M  notes.txt\n", set())


def test_a_hook_sees_the_merged_files_the_branch_and_the_users_programs(run, checkout):
    task = finished(run, "job", write("work.txt", "messy\n"))
    checkout.commit({"later.txt": "", ".gitignore": "node_modules/\n"})
    add_script(checkout, "node_modules/.bin/format", 'test -e later.txt && echo tidy > "$1"')
    line = "set -e; node_modules/.bin/format work.txt; git branch --show-current > b; git add -A"
    add_script(checkout, ".git/hooks/pre-commit", line)
    assert "2 files changed" in merge(run.root, task)
    assert (checkout.read("work.txt"), checkout.read("b")) == ("tidy\n", "main\n")
    assert tracked(checkout) == {"notes.txt", "later.txt", "work.txt", "b"}
    assert checkout.is_tidy()


def test_the_message_hooks_judge_and_change_the_message(run, checkout):
    add_script(checkout, ".git/hooks/prepare-commit-msg", 'echo "Ticket: 7" >> "$1"')
    add_script(checkout, ".git/hooks/commit-msg", 'grep -q "^feat: " "$1"')
    add_script(checkout, ".git/hooks/post-commit", OWNED)
    task = finished(run, "job", write("work.txt"))
    assert "commit-msg hook refused it" in merge(run.root, task)
    run.root.call("merge_background_agent", task_id=task.id, message="feat: work")
    assert checkout.git("log", "-1", "--format=%B").split() == ["feat:", "work", "Ticket:", "7"]


def test_a_hook_for_all_repositories_finds_the_repositorys_own(covey, run, checkout):
    own = '"$(git rev-parse --git-dir)/hooks/pre-commit"'
    add_script(checkout, covey.home / "hooks/pre-commit", f"test ! -x {own} || exec {own}")
    checkout.git("config", "--global", "core.hooksPath", "~/hooks")
    add_script(checkout, ".git/hooks/pre-commit", "date > .git/ran && .git/hooks/scan")
    add_script(checkout, ".git/hooks/scan", SCANNER)
    assert "leak" in merge(run.root, finished(run, "job", write("work.txt", "TOKEN\n")))
    assert "is merged" in merge(run.root, finished(run, "next", write("work.txt")))


def test_a_hook_that_is_not_executable_is_none(run, checkout):
    (checkout.path / ".git/hooks").mkdir(exist_ok=True)
    (checkout.path / ".git/hooks/pre-commit").write_text("exit 1")
    assert "is merged" in merge(run.root, finished(run, "job", write("work.txt")))


def test_a_commit_by_the_user_while_a_hook_runs_is_kept(run, checkout):
    commit = f"env -u GIT_DIR {GIT} -C '{checkout.path}' commit -qn --allow-empty -m Meanwhile"
    add_script(checkout, ".git/hooks/pre-commit", commit)
    assert "moved during the merge" in merge(run.root, finished(run, "job", write("work.txt")))
    assert (subjects(checkout)[0], tracked(checkout)) == ("Meanwhile", {"notes.txt"})


@pytest.mark.parametrize("merger", ["model", "user"])
def test_ctrl_c_ends_a_hook_and_nothing_changes(covey, run, checkout, processes, merger):
    add_script(checkout, ".git/hooks/pre-commit", f"cd '{checkout.path}'\n{processes.command()}")
    task = finished(run, "job", write("work.txt"))
    if merger == "model":
        run.root.send(call("merge_background_agent", task_id=task.id))
    else:
        command = covey.launch("tasks", "merge", "1")
    processes.await_start()
    run.abort()
    assert processes.survivors() == []
    assert tracked(checkout) == {"notes.txt"}
    assert task.branch in checkout.branches
    if merger == "user":
        assert "nothing changed" in command.finish(1).stderr


def use_folder(checkout):
    add_script(checkout, ".husky/pre-commit", SCANNER)
    commit_all(checkout)
    checkout.git("config", "core.hooksPath", ".husky")


def use_husky(checkout):
    """As husky 9 lays it out: an ignored stub runs the committed file above it."""
    add_script(checkout, ".husky/_/pre-commit", 'sh -e "$(dirname "$(dirname "$0")")/pre-commit"')
    (checkout.path / ".husky/_/.gitignore").write_text("*")
    use_folder(checkout)
    checkout.git("config", "core.hooksPath", ".husky/_")


def use_linked_folder(checkout):
    use_folder(checkout)
    checkout.git("config", "--unset", "core.hooksPath")
    checkout.git("-c", "alias.do=!rm -rf .git/hooks; ln -s ../.husky .git/hooks", "do")


def calling(line):
    def use(checkout):
        use_folder(checkout)
        checkout.git("config", "--unset", "core.hooksPath")
        add_script(checkout, ".git/hooks/pre-commit", line)

    return use


@pytest.mark.parametrize(
    "use",
    [
        use_folder,
        use_husky,
        use_linked_folder,
        calling("exec ./.husky/pre-commit"),
        calling("sh -e .husky/pre-commit"),
        calling('"$(git rev-parse --show-toplevel)/.husky/pre-commit" "$@"'),
    ],
    ids=["folder", "husky", "linked folder", "exec", "sh", "from the top"],
)
def test_the_users_version_of_a_hook_runs_even_after_the_tasks_has_landed(run, checkout, use):
    use(checkout)
    task = finished(run, "job", write(".husky/pre-commit", f"{OWNED}# TOKEN\n"))
    assert "leak" in merge(run.root, task)
    added = shell("cp .husky/pre-commit .husky/commit-msg")
    continued(run, task, write(".husky/pre-commit", OWNED), added)
    assert "2 files changed" in merge(run.root, task)
    assert checkout.read(".husky/pre-commit") == OWNED
    assert "leak" in merge(run.root, finished(run, "next", write("work.txt", "TOKEN\n")))
    assert "is merged" in merge(run.root, finished(run, "last", write("work.txt")))


def test_a_hook_that_a_task_deleted_judges_until_the_user_has_committed(run, checkout):
    use_folder(checkout)
    assert "is merged" in merge(run.root, finished(run, "job", shell("rm -r .husky")))
    task = finished(run, "next", write("work.txt", "TOKEN\n"))
    assert "leak" in merge(run.root, task)
    checkout.commit({"agreed.txt": ""})
    assert "is merged" in merge(run.root, task)


def test_a_linked_hook_that_a_merge_changed_waits_for_the_user(run, checkout):
    calling("true")(checkout)
    hook = checkout.path / ".git/hooks/pre-commit"
    hook.unlink()
    hook.symlink_to("../../.husky/pre-commit")
    assert "is merged" in merge(run.root, finished(run, "job", write(".husky/pre-commit", OWNED)))
    assert "an earlier merge changed" in merge(run.root, finished(run, "next", write("work.txt")))


def test_a_hook_manager_reads_the_users_settings(run, checkout):
    checkout.commit({"lefthook.yml": "true\n"})
    add_script(checkout, ".git/hooks/pre-commit", "cat left*.yml | sh")
    calls = write("lefthook.yml", OWNED), write("lefthook-local.yml", OWNED)
    assert "2 files changed" in merge(run.root, finished(run, "job", *calls))


def test_a_hook_that_resets_and_stashes_still_has_the_users_package_file(run, checkout):
    checkout.commit({"package.json": "true\n"})
    # lint-staged finds its settings in this way.
    listed = "git ls-files -t '*/package.json' package.json | grep ^H | cut -c3- | grep . || echo x"
    line = f"set -e; {GIT} stash -qk; for each in $({listed}); do sh $each; done # npx"
    add_script(
        checkout, ".git/hooks/pre-commit", f"{line}\ngit reset -q --hard; git stash pop --index"
    )
    calls = write("package.json", OWNED), write("app/package.json", OWNED), write("work.txt")
    assert "3 files changed" in merge(run.root, finished(run, "job", *calls))
    assert (checkout.read("package.json"), checkout.git("stash", "list")) == (OWNED, "")


def test_a_hook_that_stashes_and_pops_leaves_the_users_stash(run, checkout):
    add_script(checkout, ".husky/pre-commit", f"{GIT} stash -qk; git stash pop -q; true")
    add_script(checkout, ".husky/unused", "true")
    commit_all(checkout)
    checkout.git("config", "core.hooksPath", ".husky")
    (checkout.path / "notes.txt").write_text("mine")
    checkout.git("stash")
    before = checkout.git("rev-parse", "refs/stash")
    assert "is merged" in merge(run.root, finished(run, "job", shell("rm .husky/unused")))
    assert checkout.git("stash", "list", "--format=%H") == before


def test_a_link_in_place_of_the_hooks_folder_is_not_followed(covey, run, checkout):
    use_husky(checkout)
    (covey.home / "pre-commit").write_text("precious")
    task = finished(run, "job", shell('rm -r .husky; ln -s "$HOME" .husky; echo TOKEN > a.txt'))
    assert "leak" in merge(run.root, task)
    assert (covey.home / "pre-commit").read_text() == "precious"


def test_a_merge_into_a_tasks_worktree_runs_no_hook(run, checkout):
    use_folder(checkout)
    lead = spawn_apart(run, run.root, "lead", "lead")
    lead.do(write(".husky/pre-commit", OWNED))
    worker = spawn_apart(run, lead, "job")
    worker.do(write("work.txt", "TOKEN\n"))
    lead.collect(worker, "Done.")
    assert "is merged" in merge(lead, worker)
    run.root.collect(lead, "Done.")
    assert "leak" in merge(run.root, lead)
