"""A task in its own git worktree: where it works, what it may touch, and where its work goes."""

import json
import os
import shlex
import subprocess

from support import PATIENCE_SECONDS
from support.checkout import Checkout, find_apart, merge, spawn_apart, start_apart
from support.messages import call, shell, write
from support.teams import agent, crew, solo


def command(line, **settings):
    return [{"type": "command", "command": line, **settings}]


def test_eight_tasks_write_the_same_path(covey, checkout):
    run = covey.start(crew("filesystem"), "--yolo")
    names = [f"job {number}" for number in range(8)]
    announcements = run.root.do_all([start_apart(name) for name in names])
    tasks = [find_apart(run, *pair) for pair in zip(names, announcements, strict=True)]
    for task in tasks:
        task.send(write("result.txt", task.subject), write(checkout.path / "stray.txt"))
    for task in tasks:
        assert "the task's worktree" in task.results()[1]
        task.say("Written.")

    for task, entry in zip(tasks, run.root.wait(*tasks)["tasks"], strict=True):
        assert (task.place / "result.txt").read_text() == task.subject
        assert checkout.git("show", f"{entry['branch']}:result.txt") == task.subject
        assert entry["receipt"]["diffstat"] == "1 file changed, 1 insertion(+)"
        assert entry["receipt"]["committed"] == ["result.txt +1 -0"]
        assert entry["receipt"]["denied"] == [f"write_file {checkout.path}/stray.txt"]
    assert checkout.status == ""

    assert "is merged" in merge(run.root, tasks[0])
    head = checkout.git("rev-parse", "HEAD")
    assert "conflicts in: result.txt" in merge(run.root, tasks[1])
    assert (checkout.git("rev-parse", "HEAD"), checkout.status) == (head, "")
    assert checkout.read("result.txt") == "job 0"
    run.conclude()
    assert checkout.worktrees == {task.place for task in tasks[1:]}
    assert checkout.branches == {"main", *(task.branch for task in tasks[1:])}
    listed = run.stderr.partition("Not merged")[2]
    assert [task for task in tasks if task.branch in listed] == tasks[1:]


def test_no_file_tool_reaches_outside(covey, checkout):
    (checkout.path / "empty").mkdir()
    run = covey.start(crew("filesystem"), "--yolo")
    lead = spawn_apart(run, run.root, "lead", "lead")
    helper = lead.spawn("worker", "job")
    (lead.place / "exit").symlink_to(checkout.path)
    edits = [{"oldText": "first", "newText": "second"}]
    attempts = [
        write("../beside"),
        write("exit/linked"),
        write(".git"),
        call("edit_file", path=str(checkout.path / "notes.txt"), edits=edits),
        call("create_directory", paths=["inside", str(checkout.path / "made")]),
        call("remove_directory", paths=[str(checkout.path / "empty")]),
    ]
    for result in helper.do_all(attempts):
        assert "the task's worktree" in result
    assert helper.call("read_file", path=str(checkout.path / "notes.txt")) == "first\n"
    helper.do(write("shared.txt"))
    assert (lead.place / "shared.txt").exists()
    assert checkout.status == ""


def test_rules_and_lists_mean_the_same_paths_in_a_worktree(covey, checkout):
    checkout.commit({"secret.txt": "hush", "private/key": "hush"})
    toolset = {"type": "filesystem", "allow_list": ["."], "deny_list": ["private"]}
    denial = f"read_file:path={checkout.path}/secret.txt"
    run = covey.start(crew(toolset), "--allow", "write_file:path=src/*", "--deny", denial)
    task = spawn_apart(run, run.root, "job")
    assert "deny rule" in task.call("read_file", path="secret.txt")
    assert "deny_list" in task.call("read_file", path="private/key")
    assert "hush" not in task.call("search_files_content", path=".", query="hus")
    task.do_all([write("src/a.c"), write("b.c")])
    assert run.root.collect(task, "Done.")["receipt"]["committed"] == ["src/a.c +1 -0"]

    assert "requires user confirmation" in merge(run.root, task)
    assert not (checkout.path / "src").exists()


def test_its_shell_scripts_hooks_and_servers_start_there(covey, checkout, puppet):
    log = covey.home / "places"
    note = f"pwd >> {shlex.quote(str(log))}"
    server = puppet.toolset()
    server["args"] = ["-c", f"{note}; exec {shlex.join([server['command'], *server['args']])}"]
    script = {"type": "script", "shell": {"locate": {"cmd": note, "description": "Locate"}}}
    toolsets = ["shell", script, {**server, "command": "sh"}]
    worker = agent(*toolsets, worktree=True, hooks={"session_start": command(note)})
    team = {"agents": {"root": agent(delegates_to=["worker"]), "worker": worker}}
    checkout.commit({"part/file": ""})
    covey.directory /= "part"
    run = covey.start(team, "--yolo")
    task = run.root.transfer("worker", "job")
    task.do_all([shell(note), call("locate")])

    (place,) = checkout.worktrees
    assert log.read_text().splitlines() == [str(place / "part")] * 4
    assert str(place / "part") in task.request.system
    task.say("Nothing to change.")
    assert "the worktree is removed" in run.root.results()[0]
    assert checkout.is_tidy()
    run.conclude()


def test_the_hook_prepares_it_and_is_not_part_of_the_work(covey, checkout):
    (checkout.path / ".env").write_text("TOKEN=local")
    (checkout.path / "notes.txt").write_text("unsaved\n")
    team = crew("filesystem")
    line = 'cp "$COVEY_SOURCE_DIR/.env" . && cat > input.log'
    team["agents"]["root"]["hooks"] = {"worktree_create": command(line)}
    assert "warning" not in covey.check(team, 0)
    run = covey.start(team, "--yolo")
    task = spawn_apart(run, run.root, "job")
    assert "without the uncommitted changes to: notes.txt, .env" in task.announcement
    assert task.call("read_file", path=".env") == "TOKEN=local"
    assert task.call("read_file", path="notes.txt") == "first\n"
    told = json.loads((task.place / "input.log").read_text())
    assert (told["worktree_path"], told["worktree_branch"]) == (str(task.place), task.branch)

    task.do(write("work.txt"))
    assert run.root.collect(task, "Done.")["receipt"]["committed"] == ["work.txt +1 -0"]
    assert "is merged" in merge(run.root, task)
    assert checkout.status == " M notes.txt\n?? .env\n"
    assert checkout.worktrees == set()


def test_a_hook_that_blocks_fails_the_task_and_leaves_nothing(covey, checkout):
    hooks = {"worktree_create": command("touch half; echo no packages >&2; exit 2")}
    run = covey.start(crew(hooks=hooks))
    task = spawn_apart(run, run.root, "job")
    assert task.outcome["status"] == "failed"
    assert "no packages" in task.outcome["error"]
    assert checkout.is_tidy()


def test_a_stop_during_the_hook_leaves_nothing(covey, checkout):
    gate = covey.home / "gate"
    os.mkfifo(gate)
    hooks = {"worktree_create": command('touch half; echo begun > "$HOME/gate"; sleep 1000')}
    run = covey.start(crew(hooks=hooks))
    task = spawn_apart(run, run.root, "job")
    assert subprocess.check_output(["cat", gate], timeout=PATIENCE_SECONDS) == b"begun\n"
    run.root.stop(task)
    assert task.outcome["status"] == "stopped"
    assert checkout.is_tidy()


def test_the_work_of_a_stopped_or_failed_task_is_committed(covey, checkout):
    run = covey.start(crew("filesystem"), "--yolo")
    stopped, failed = (spawn_apart(run, run.root, name) for name in ("stopped", "failed"))
    for task in (stopped, failed):
        task.do(write("half.txt", task.subject))
    failed.fail()
    assert "half.txt +1 -0" in run.root.stop(stopped)
    assert failed.outcome["worktree"]["state"] == "unmerged"
    for task in (stopped, failed):
        assert checkout.git("show", f"{task.branch}:half.txt") == task.subject


def test_a_file_that_git_ignores_keeps_its_worktree(covey, checkout):
    run = covey.start(crew("filesystem"), "--yolo")
    task = spawn_apart(run, run.root, "job")
    task.do(write("findings.log"))
    assert "findings.log" in run.root.collect(task, "Done.")["receipt"]["notes"][0]
    assert "is kept" in merge(run.root, task)
    assert (task.place / "findings.log").read_text() == "written"


def test_a_task_that_leaves_its_branch_does_not_commit_to_the_users(covey, checkout):
    checkout.git("branch", "release")
    run = covey.start(crew("shell"), "--yolo")
    task = spawn_apart(run, run.root, "job")
    task.do(shell("git checkout -q release && echo work > work.txt"))
    run.root.collect(task, "Done.")
    assert checkout.git("show", f"{task.branch}:work.txt") == "work\n"
    assert checkout.git("rev-parse", "release") == checkout.git("rev-parse", "main")


def test_odd_names_stay_text(covey):
    covey.directory /= "-내 프로젝트 $(touch owned)"
    covey.directory.mkdir()
    covey.environment["XDG_STATE_HOME"] = str(covey.home / "상태 폴더")
    checkout = Checkout(covey)
    checkout.commit({"a": ""})
    name, text = "코더 one", "--amend 고쳐 주세요 `touch owned`"
    files = ["--force", "한글 이름.txt", ":(glob)*"]
    team = {"agents": {"root": agent(delegates_to=[name]), name: agent("filesystem")}}
    run = covey.start(team, "--yolo")
    task = spawn_apart(run, run.root, text, name)
    task.do_all([write(file) for file in files])
    committed = run.root.collect(task, "Done.")["receipt"]["committed"]
    assert committed == [f"{file} +1 -0" for file in sorted(files)]
    assert "is merged" in merge(run.root, task)
    assert checkout.git("log", "--format=%s").splitlines() == [text, "By the user"]
    assert {path.name for path in checkout.path.iterdir()} == {".git", "team.yaml", "a", *files}
    assert checkout.is_tidy()


def test_it_needs_a_repository_and_a_commit(covey):
    run = covey.start(crew())
    assert "needs a git repository" in run.root.do(start_apart("job"))
    assert run.conclude().events("task_started") == []

    run = covey.start(solo(worktree=True), "--each", "-", stdin=b"a\nb\n").finish(1)
    assert run.stderr.count("needs a git repository") == 1

    Checkout(covey)
    run = covey.start(crew())
    assert "Make the first commit" in run.root.do(start_apart("job"))
    assert run.conclude().events("task_started") == []


def test_each_line_gets_a_worktree(covey, checkout):
    team = solo("filesystem", worktree=True)
    run = covey.start(team, "--yolo", "--each", "-", stdin=b"a\nb\n", messages=["Fix {}"])
    for task in map(run.actor, ["Fix a", "Fix b"]):
        task.do(write("notes.txt", task.subject))
        task.say("Fixed.")
        branch = task.outcome["worktree"]["branch"]
        assert checkout.git("show", f"{branch}:notes.txt") == task.subject
    assert run.finish().stderr.count("  covey-root-") == 2
    assert checkout.status == ""
