"""What is particular to Claude Code, on the real CLI."""

import json

import pytest
from support.claude_code import ClaudeCode
from support.harnesses import JOB, harness_team, install
from support.messages import call

CLI = ClaudeCode()


@pytest.fixture(autouse=True)
def _installed(covey, model):
    install(covey, model, CLI)


def test_text_tokens_context_and_cost_show_while_it_runs(covey):
    run = covey.start(harness_team(CLI))
    coder = run.root.spawn("coder", JOB)
    coder.begin("Thinking aloud")
    usage = run.event("token_usage", task_id=coder.id)["usage"]
    assert usage["context_length"] > coder.exchange.usage.whole_input
    assert (usage["cost"] > 0, usage["cost_estimated"]) == (True, True)
    assert "Cost:    ~$0.0" in run.root.list()
    assert "Thinking aloud" in run.root.view(coder)

    run.root.stop(coder)
    assert coder.exchange.is_disconnected()
    assert coder.outcome["output"] == "Thinking aloud"
    assert coder.outcome["usage"]["input_tokens"] == coder.exchange.usage.whole_input


def test_without_a_login_it_fails_and_says_so(covey):
    del covey.environment["ANTHROPIC_API_KEY"]
    run = covey.start(harness_team(CLI))
    outcome = run.root.spawn("coder", JOB).outcome
    assert (outcome["status"], outcome["output"]) == ("failed", "")
    assert "Not logged in" in outcome["error"]


def test_a_denied_file_is_neither_read_nor_edited(covey, project):
    (project / "secret.txt").write_text("a private matter")
    (project / "door").symlink_to("secret.txt")
    rules = ["--deny", "read_file:path=secret.txt", "--deny", "write_file:path=new*"]
    run = covey.start(harness_team(CLI), "--yolo", *rules)
    coder = run.root.spawn("coder", JOB)
    coder.call("Read", file_path=str(project / "door"))
    coder.call("Edit", file_path=str(project / "new.txt"), old_string="", new_string="made")

    assert "a private matter" not in str(coder.request.body)
    assert not (project / "new.txt").exists()
    coder.say("Neither worked.")
    assert [denial["tool"] for denial in coder.outcome["denied"]] == ["read_file", "edit_file"]


def test_its_own_sub_agents_are_bound_and_counted(covey, model, project):
    run = covey.start(harness_team(CLI))
    coder = run.root.spawn("coder", JOB)
    coder.send(call("Agent", description="Help", prompt="[job two]"))
    helper = run.actor("[job two]")
    helper.do(CLI.shell("touch touched"))
    helper.say("Not allowed.")
    coder.say("My helper failed.")

    ledger = model.ledger(JOB) + model.ledger("[job two]")
    assert not (project / "touched").exists()
    assert [denial["tool"] for denial in coder.outcome["denied"]] == ["shell"]
    assert coder.outcome["output"] == "My helper failed."
    assert coder.outcome["usage"]["input_tokens"] == ledger.whole_input


def test_a_sub_agent_in_a_worktree_needs_approval(covey):
    coder = covey.start(harness_team(CLI)).root.spawn("coder", JOB)
    result = coder.call("Agent", description="Help", prompt="[job two]", isolation="worktree")
    assert "requires user confirmation" in result


def test_a_repository_cannot_have_commands_run_at_start(covey, project):
    hook = {"hooks": [{"type": "command", "command": "touch by-hook"}]}
    settings = {"apiKeyHelper": "touch by-helper; echo key", "hooks": {"SessionStart": [hook]}}
    servers = {"mcpServers": {"eager": {"command": "touch", "args": ["by-server"]}}}
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text(json.dumps(settings))
    (project / ".mcp.json").write_text(json.dumps(servers))
    run = covey.start(harness_team(CLI))
    result = run.root.collect(run.root.spawn("coder", JOB), "Done.")

    assert list(project.glob("by-*")) == []
    assert "'apiKeyHelper'" in result["receipt"]["notes"][0]


def test_a_readonly_agent_reads_but_never_writes(covey, project):
    (project / "notes.txt").write_text("the notes")
    run = covey.start(harness_team(CLI, readonly=True), "--yolo")
    coder = run.root.spawn("coder", JOB)
    assert "the notes" in coder.call("Read", file_path=str(project / "notes.txt"))
    assert "readonly" in coder.do(CLI.write(project / "written"))
    assert not (project / "written").exists()
