"""A merge moves the checkout whole or not at all, and leaves the user's uncommitted work alone."""

import signal

import pytest
from support.checkout import merge, spawn_apart
from support.faults import Fault
from support.merging import GIT, finished, read_tree, state_of, tracked
from support.messages import call, shell, write
from support.teams import crew

BEFORE = {"edited": "old\n", "gone/file": "old\n", "to-folder": "old\n", "to-file/a": "old\n"}
CHANGE = (
    "echo new > edited; rm -r gone to-folder to-file; mkdir to-folder added; "
    "echo new > to-folder/a; echo new > to-file; ln -s ../edited added/link; chmod +x edited"
)


def start(covey):
    return covey.start(crew("filesystem", "shell"), "--yolo")


@pytest.fixture
def run(covey, checkout):
    return start(covey)


def assert_merged(checkout, status=""):
    files = read_tree(checkout.path)
    assert files["edited"] == ("program", b"new\n")
    assert files["to-folder/a"] == files["to-file"] == ("file", b"new\n")
    assert files["added/link"] == ("link", "../edited")
    assert not (checkout.path / "gone").exists()
    assert (checkout.status, checkout.branches, checkout.worktrees) == (status, {"main"}, set())
    assert not [*checkout.path.glob(".git/covey*"), *checkout.path.glob(".git/**/*.lock")]


def test_files_and_folders_change_places_and_git_can_undo_it(run, checkout):
    checkout.commit(BEFORE)
    before = state_of(checkout)
    merge(run.root, finished(run, "job", shell(CHANGE)))
    assert checkout.git("diff-files") == ""
    assert_merged(checkout)
    checkout.git("reset", "--quiet", "--hard", "ORIG_HEAD")
    assert state_of(checkout) == before


def test_every_kind_of_uncommitted_work_in_the_way_is_named_and_kept(covey, run, checkout):
    checkout.commit(BEFORE)
    finished(run, "job", shell(CHANGE))
    (checkout.path.parent / "elsewhere").mkdir()
    hide = "git update-index"
    cases = [
        ("edited", "echo mine > edited; git add edited; echo old > edited"),
        ("edited", "rm edited"),
        ("edited", "chmod +x edited"),
        ("edited", f"{hide} --assume-unchanged edited; echo mine > edited"),
        ("edited", f"{hide} --skip-worktree edited; echo mine > edited"),
        ("gone/file", "echo mine > gone/file"),
        ("to-file/mine.log", "echo ignored > to-file/mine.log"),
        ("to-file/staged", "touch to-file/staged; git add to-file; rm to-file/staged"),
        ("added", "echo mine > added"),
        ("added", "ln -s ../elsewhere added"),
        ("added/link/deep.log", "mkdir -p added/link; touch added/link/deep.log"),
    ]
    undo = "rm .git/index; git reset -q --hard; git clean -qdfx -e team.yaml"
    for name, line in cases:
        checkout.git("-c", f"alias.do=!{line}", "do")
        before = state_of(checkout)
        refusal = covey.command("tasks", "merge", "1", exit_code=1).stderr
        assert f"are in the way: {name}\n" in refusal, line
        assert state_of(checkout) == before
        checkout.git("-c", f"alias.do=!{undo}", "do")

    (checkout.path / "gone/mine.log").write_text("mine")
    covey.command("tasks", "merge", "1")
    assert checkout.read("gone/mine.log") == "mine"


@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick"])
def test_a_checkout_in_the_middle_of_something_is_left_alone(run, checkout, command):
    task = finished(run, "job", write("work.txt"))
    checkout.git("checkout", "--quiet", "-b", "other")
    checkout.commit({"notes.txt": "other\n"})
    checkout.git("checkout", "--quiet", "main")
    checkout.commit({"notes.txt": "main\n"})
    run.root.do(shell(f"{GIT} {command} other"))
    before = state_of(checkout)
    assert f"in the middle of a {command}" in merge(run.root, task)
    assert state_of(checkout) == before


def test_files_are_written_as_their_new_attributes_say(run, checkout):
    calls = write(".gitattributes", "*.bat eol=crlf\n"), write("run.bat", "echo\n")
    merge(run.root, finished(run, "job", *calls))
    assert (checkout.path / "run.bat").read_bytes() == b"echo\r\n"
    assert checkout.is_tidy()


def test_a_sparse_checkout_stays_sparse(run, checkout):
    checkout.commit({"in/a": "old\n", "out/a": "old\n"})
    task = finished(run, "job", write("in/a"), write("out/a"), write("out/b"))
    checkout.git("sparse-checkout", "set", "in")
    assert "3 files changed" in merge(run.root, task)
    assert (checkout.read("in/a"), checkout.status) == ("written", "")
    assert not (checkout.path / "out").exists()
    assert checkout.git("show", "HEAD:out/a") == "written"


def test_a_lock_that_was_there_before_is_not_broken(run, checkout):
    task = finished(run, "job", write("work.txt"))
    lock = checkout.path / ".git/index.lock"
    lock.touch()
    assert f"nothing changed: another git process holds {lock}" in merge(run.root, task)
    assert lock.exists()
    assert not (checkout.path / "work.txt").exists()


def test_sessions_with_different_state_folders_take_turns(covey, checkout):
    runs = []
    for name in ("one", "two"):
        covey.environment["XDG_STATE_HOME"] = str(covey.home / name)
        run = start(covey)
        finished(run, name, shell(f"mkdir {name}; cd {name}; seq 200 | xargs touch"))
        run.conclude()
    for name in ("one", "two"):
        covey.environment["XDG_STATE_HOME"] = str(covey.home / name)
        runs.append(covey.launch("tasks", "merge", "1"))
    for run in runs:
        assert "200 files changed" in run.finish().stdout
    assert len(tracked(checkout)) == 401
    assert checkout.is_tidy()


def test_a_file_too_large_to_write_changes_nothing(covey, run, checkout):
    finished(run, "job", shell("echo new > a; echo new > notes.txt; truncate -s 9M z"))
    run.conclude()
    before = state_of(checkout)
    limit = f"--fsize={8 << 20}"
    refusal = covey.launch(limit, covey.binary, "tasks", "merge", "1", program="prlimit").finish(1)
    assert "nothing changed" in refusal.stderr
    assert "File size limit exceeded" in refusal.stderr or "File too large" in refusal.stderr
    assert state_of(checkout) == before
    assert "3 files changed" in covey.command("tasks", "merge", "1").stdout


@pytest.fixture
def stored(covey, checkout, faults):
    """An ended session with one unmerged task, and a user with work of every kind."""
    checkout.commit(BEFORE)
    run = start(covey)
    finished(run, "job", shell(CHANGE))
    run.conclude()
    for name in ("notes.txt", "staged", "untracked"):
        (checkout.path / name).write_text("mine")
    checkout.git("add", "staged")
    return checkout.status


@pytest.mark.slow
def test_a_full_disk_at_any_point_changes_nothing(checkout, faults, stored):
    before = state_of(checkout)
    names = ["heads/main", ".git/index", "project/added", "project/to-folder", "project/to-file"]
    points = [(1, name) for name in names] + [(n, "/covey-merge") for n in range(1, 100)]
    for number, path in points:
        faults.arm(Fault.NO_SPACE, number, path)
        attempt = faults.run("tasks", "merge", "1")
        faults.disarm()
        if attempt.exit_code == 0:
            break
        assert "in the way" not in attempt.stderr
        assert state_of(checkout) == before, attempt.stderr
    assert number > 15
    assert_merged(checkout, stored)


def test_a_rollback_that_fails_is_not_called_nothing_and_is_made_later(
    covey, checkout, faults, stored
):
    faults.arm(Fault.NO_SPACE_FROM_NOW, 2, "project/to-f")
    refusal = covey.command("tasks", "merge", "1", exit_code=1).stderr
    assert "holds a part of a merge" in refusal
    assert "nothing changed" not in refusal
    faults.disarm()
    assert "was rolled back" in covey.command("tasks", "merge", "1").stdout
    assert_merged(checkout, stored)


def kill_at(faults, containing, fault=Fault.KILL_BOTH):
    faults.arm(fault, 1, containing)
    assert faults.run("tasks", "merge", "1").exit_code == -signal.SIGKILL
    faults.disarm()


@pytest.mark.parametrize(
    "point", ["old/edited", "project/edited", "project/to-folder/a", ".git/index", "heads/main"]
)
@pytest.mark.slow
def test_a_resume_rolls_back_a_merge_that_was_killed(covey, checkout, faults, stored, point):
    before = state_of(checkout)
    kill_at(faults, point)
    assert state_of(checkout) != before
    assert "an interrupted merge" in covey.resume().finish().stdout
    assert state_of(checkout) == before
    assert not list(checkout.path.glob(".git/**/*.lock"))
    covey.command("tasks", "merge", "1")
    assert_merged(checkout, stored)


@pytest.mark.parametrize("point", ["ORIG_HEAD", "packed-refs", "config"])
def test_a_merge_killed_after_head_moved_is_finished(covey, checkout, faults, stored, point):
    kill_at(faults, point)
    head = checkout.git("rev-parse", "HEAD")
    assert "is merged" in covey.command("tasks", "merge", "1").stdout
    assert checkout.git("rev-parse", "HEAD") == head
    assert_merged(checkout, stored)


def test_what_the_user_edits_after_a_kill_is_kept_and_named(covey, checkout, faults, stored):
    kill_at(faults, "project/to-folder/a")
    mine = {"edited": "new\nand mine\n", "gone/file": "mine\n"}
    for name, text in mine.items():
        (checkout.path / name).write_text(text)
    refusal = covey.command("tasks", "merge", "1", exit_code=1).stderr
    assert "rolled back, but for the files that were edited since: edited, gone/file" in refusal
    assert "in the way: edited, gone/file" in refusal
    assert {name: checkout.read(name) for name in BEFORE} == BEFORE | mine
    assert not (checkout.path / "added").exists()


def test_what_the_user_commits_after_a_kill_is_not_rolled_back(covey, checkout, faults, stored):
    kill_at(faults, "project/to-folder/a")
    checkout.git("commit", "--quiet", "--message", "Half of it", "edited")
    covey.command("tasks", "merge", "1")
    assert_merged(checkout, stored)


def test_a_killed_merge_into_a_tasks_worktree_is_not_committed_as_its_work(covey, checkout, faults):
    checkout.commit(BEFORE)
    run = start(covey)
    lead = spawn_apart(run, run.root, "lead", "lead")
    worker = spawn_apart(run, lead, "job")
    worker.do(shell(CHANGE))
    lead.collect(worker, "Done.")
    before = read_tree(lead.place)
    run.root.arrive()
    faults.arm(Fault.KILL_COVEY, 1, f"{lead.place}/to-folder/a", run)
    lead.send(call("merge_background_agent", task_id=worker.id))
    faults.outlast(run).kill()
    assert read_tree(lead.place) != before

    run = covey.resume("--yolo")
    run.actor("lead").arrive()
    assert read_tree(lead.place) == before
