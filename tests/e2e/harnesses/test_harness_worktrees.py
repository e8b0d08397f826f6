"""The real coding CLIs, each in its own worktree."""

import pytest
from support.checkout import find_apart, merge, spawn_apart
from support.claude_code import ClaudeCode
from support.codex import Codex, add_to
from support.harnesses import JOB, each_harness, harness_team, install
from support.launcher import REPOSITORY

EXAMPLE = REPOSITORY / "examples/coding_in_worktrees.yaml"


@pytest.mark.needs_downloads
def test_claude_code_and_codex_edit_apart_and_both_are_merged(covey, model, checkout):
    install(covey, model, ClaudeCode(), Codex())
    add_to(covey.home / ".codex/config.toml", 'model = "gpt-5.5"\n')
    run = covey.start(EXAMPLE.read_text())
    jobs = {"claude": ("[job page]", ClaudeCode()), "codex": ("[job server]", Codex())}
    tasks = {}
    for name, (job, _) in jobs.items():
        tasks[name] = find_apart(
            run, job, run.root.call("run_background_agent", agent=name, task=job)
        )
    for name, (_, cli) in jobs.items():
        task = tasks[name]
        task.do(cli.write(task.place / f"{name}.txt"))
        task.do(cli.write(checkout.path / "stray.txt"))
        assert run.root.collect(task, "Done.")["receipt"]["committed"] == [f"{name}.txt +1 -0"]
        run.await_stderr(f"{name}] denied: write_file")
    assert run.stderr.count("by the task's worktree") == 2
    assert checkout.status == ""

    for name, task in tasks.items():
        assert "is merged" in merge(run.root, task)
        assert checkout.read(f"{name}.txt") == "written\n"
    for task in tasks.values():
        run.root.call("message_background_agent", task_id=task.id, message="Anything else?")
        assert "Done." in task.request.texts("assistant")
        assert run.root.collect(task, "Nothing.")["status"] == "completed"
    run.conclude()
    assert checkout.is_tidy()


@each_harness
def test_even_with_yolo_it_writes_only_in_its_worktree(covey, model, checkout, cli):
    install(covey, model, cli)
    run = covey.start(harness_team(cli), "--yolo")
    coder = spawn_apart(run, run.root, JOB, "coder")
    coder.do(cli.write(checkout.path / "stray.txt"))
    coder.do(cli.write(coder.place / "written.txt"))
    coder.do(cli.shell("touch touched"))
    receipt = run.root.collect(coder, "Done.")["receipt"]
    assert receipt["denied"] == [f"write_file {checkout.path}/stray.txt"]
    assert receipt["committed"] == ["touched +0 -0", "written.txt +1 -0"]
    assert checkout.status == ""
