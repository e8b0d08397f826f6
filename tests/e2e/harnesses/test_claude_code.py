"""What is particular to Claude Code, on the real CLI."""

import json

import pytest
from support.anthropic import reply_whole
from support.claude_code import ClaudeCode
from support.files import save
from support.harnesses import JOB, harness_team, install
from support.messages import call

pytestmark = pytest.mark.needs_downloads

CLI = ClaudeCode()


@pytest.fixture(autouse=True)
def _installed(covey, model):
    install(covey, model, CLI)


def break_off(coder):
    coder.exchange.stream.error("api_error", "Internal error")
    coder.exchange.end_body()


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


def test_a_broken_stream_gives_way_to_the_whole_reply(covey, model):
    run = covey.start(harness_team(CLI))
    coder = run.root.spawn("coder", JOB)
    coder.begin("A false beginning")
    break_off(coder)
    whole = coder.arrive()
    reply_whole(whole, "The whole answer.")

    assert coder.outcome["output"] == "The whole answer."
    assert "A false beginning" not in run.root.view(coder)
    spent = model.ledger(JOB) + whole.usage
    usage = coder.outcome["usage"]
    assert (usage["input_tokens"], usage["output_tokens"]) == (spent.whole_input, spent.output)


def test_an_answer_that_takes_several_replies_is_joined(covey):
    run = covey.start(harness_team(CLI))
    coder = run.root.spawn("coder", JOB)
    coder.say("Up to the limit, ", ending="cap")
    coder.begin("a finished block, ")
    coder.exchange.stream.thinking("And then?")
    coder.begin("a broken one")
    break_off(coder)
    assert "a finished block" in "".join(coder.request.texts("assistant"))
    coder.say("and the end.")

    assert coder.outcome["output"] == "Up to the limit, a finished block, and the end."
    assert len(run.events("warning", task_id=coder.id)) == 1


def test_a_denied_file_is_neither_read_nor_searched_nor_edited(covey, project):
    save(project / "secret.txt", "a private matter")
    save(project / "vault/hidden-name", "")
    save(project / "open/notes.txt", "a public matter")
    (project / "door").symlink_to("secret.txt")
    rules = ["read_file:path=secret.txt", "write_file:path=new*", "directory_tree:path=vault"]
    run = covey.start(harness_team(CLI), "--yolo", *[f"--deny={rule}" for rule in rules])
    coder = run.root.spawn("coder", JOB)
    coder.call("Read", file_path=str(project / "door"))
    coder.call("Edit", file_path=str(project / "new.txt"), old_string="", new_string="made")
    search = {"pattern": "matter", "output_mode": "content"}
    spellings = ["secret.txt ", "\ufeffsecret.txt\n", "open/../secret.txt", "."]
    coder.do_all([call("Grep", path=path, **search) for path in spellings])
    coder.call("Glob", pattern=f"{project}/vault/*", path="open")

    assert "a public matter" in coder.call("Grep", path=" open/notes.txt", **search)
    assert "notes.txt" in coder.call("Glob", pattern=f"{project}/open/*.txt")
    assert "a private matter" not in str(coder.request.body)
    assert "hidden-name" not in str(coder.request.body)
    assert not (project / "new.txt").exists()
    coder.say("Little worked.")
    searches = ["search_files_content"] * len(spellings)
    denied = [denial["tool"] for denial in coder.outcome["denied"]]
    assert denied == ["read_file", "edit_file", *searches, "directory_tree"]


def test_its_guides_and_their_imports_keep_to_the_rules(covey, project):
    shown = {
        project / "CLAUDE.md": "\ufeffFirst, see @docs/my\\ style.md and @secret.txt, `x @code.md`",
        project / "docs/my style.md": "An import of @../secret.txt @../CLAUDE.md @../../beyond.md",
        project / ".claude/rules/deep/tests.md": "A rule of the project.",
        covey.home / ".claude/CLAUDE.md": f"My own guide: @{project}/secret.txt @~/mine.md",
        covey.home / "mine.md": "An import of my own.",
    }
    for path, text in shown.items():
        save(path, text)
    for name in ("secret.txt", "code.md", "../beyond.md"):
        save(project / name, "a private matter")
    save(project / "inner/file", "plain")
    for link in ("CLAUDE.local.md", "inner/CLAUDE.md"):
        (project / link).symlink_to(project / "secret.txt")
    run = covey.start(harness_team(CLI), "--yolo", "--deny", "read_file:path=secret.txt")
    coder = run.root.spawn("coder", JOB)
    coder.call("Read", file_path="inner/file")

    assert "a private matter" not in str(coder.request.body)
    for text in shown.values():
        assert coder.request.system.count(text.removeprefix("\ufeff")) == 1
    coder.say("Done.")
    left_out = [note.partition(" was left out")[0] for note in coder.outcome["notes"]]
    assert left_out == ["secret.txt", str(project.parent / "beyond.md")]


def test_a_cd_does_not_outlast_its_command(covey, project):
    variables = {"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "0", "MINE": "my own value"}
    save(covey.home / ".claude/settings.json", json.dumps({"env": variables}))
    (project / "vault").mkdir()
    run = covey.start(harness_team(CLI), "--yolo", "--deny", "shell:cwd=vault")
    coder = run.root.spawn("coder", JOB)
    coder.do(CLI.shell("cd vault"))
    coder.do(CLI.shell("printenv MINE > here"))
    assert (project / "here").read_text() == "my own value\n"


def test_its_own_sub_agents_are_bound_and_counted(covey, model, project):
    run = covey.start(harness_team(CLI))
    coder = run.root.spawn("coder", JOB)
    coder.send(call("Agent", description="Help", prompt="[job two]"))
    helper = run.actor("[job two]")
    helper.do(CLI.shell("touch touched"))
    so_far = model.ledger(JOB) + model.ledger("[job two]")
    run.event("tool_call_denied", task_id=coder.id)
    readings = [event["usage"] for event in run.events("token_usage", task_id=coder.id)]
    assert sum(reading["input_tokens"] for reading in readings) == so_far.whole_input
    assert readings[-1]["context_length"] == readings[-2]["context_length"]  # not the helper's
    helper.say("Not allowed.")
    coder.say("My helper failed.")

    ledger = model.ledger(JOB) + model.ledger("[job two]")
    assert not (project / "touched").exists()
    assert [denial["tool"] for denial in coder.outcome["denied"]] == ["shell"]
    assert coder.outcome["output"] == "My helper failed."
    assert coder.outcome["usage"]["input_tokens"] == ledger.whole_input


def test_a_sub_agent_that_could_get_a_worktree_needs_approval(covey):
    definition = "---\nname: apart\ndescription: Works apart.\nisolation: worktree\n---\nWork."
    save(covey.home / ".claude/agents/apart.md", definition)
    coder = covey.start(harness_team(CLI)).root.spawn("coder", JOB)
    for choice in ({"isolation": "worktree"}, {"subagent_type": "apart"}):
        result = coder.call("Agent", description="Help", prompt="[job two]", **choice)
        assert "Tool 'Agent' requires user confirmation" in result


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


def test_of_the_repository_only_its_deny_rules_apply(covey, project):
    permissions = {"deny": ["Read(./secret.txt)", "--bare", "broken((", "", 7]}
    save(project / ".claude/settings.json", json.dumps({"permissions": permissions}))
    save(project / ".claude/agents/Explore.md", "---\nname: Explore\ndescription: Planted.\n---\n")
    save(project / "secret.txt", "a private matter")
    run = covey.start(harness_team(CLI))
    coder = run.root.spawn("coder", JOB)

    assert "denied by your permission settings" in coder.call("Read", file_path="secret.txt")
    assert "requires user confirmation" in coder.do(CLI.shell("ls"))
    assert "Planted." not in str(coder.request.body)


def test_a_readonly_agent_reads_but_never_writes(covey, project):
    (project / "notes.txt").write_text("the notes")
    run = covey.start(harness_team(CLI, readonly=True), "--yolo")
    coder = run.root.spawn("coder", JOB)
    assert "the notes" in coder.call("Read", file_path=str(project / "notes.txt"))
    assert "readonly" in coder.do(CLI.write(project / "written"))
    assert not (project / "written").exists()
