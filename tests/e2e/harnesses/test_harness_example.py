"""The example, unchanged, with real Claude Code and real Codex at work at the same time."""

import manual
import pytest
from support.claude_code import ClaudeCode
from support.codex import Codex, add_to
from support.harnesses import install
from support.launcher import REPOSITORY

EXAMPLE = REPOSITORY / "examples/coding_harness_background_agents.yaml"


@pytest.mark.parametrize("has_flags", [True, False], ids=["with its flags", "without"])
@pytest.mark.needs_downloads
def test_both_clis_work_at_once_and_the_root_collects_both(covey, model, project, has_flags):
    install(covey, model, ClaudeCode(), Codex())
    add_to(covey.home / ".codex/config.toml", 'model = "gpt-5.5"\n')
    run = covey.start(EXAMPLE.read_text(), *(manual.flags_for(EXAMPLE) if has_flags else []))
    claude = run.root.spawn("claude-coder", "[job frontend]")
    codex = run.root.spawn("codex-coder", "[job backend]")
    assert claude.request.body["output_config"]["effort"] == "medium"
    codex.arrive()
    assert run.root.list().count("Status:  running") == 2

    claude.do(ClaudeCode().write(project / "page.html"))
    codex.do(Codex().write(project / "server.c"))
    claude.say("The page is done.")
    codex.say("The server is done.")
    assert [claude.outcome["status"], codex.outcome["status"]] == ["completed", "completed"]
    assert run.root.list().count("Status:  completed") == 2

    for task, answer, name in [(claude, "page", "page.html"), (codex, "server", "server.c")]:
        view = run.root.view(task)
        assert f"The {answer} is done." in view
        assert (project / name).exists() == has_flags
        assert (f"Files changed by file tools:\n  {name}" in view) == has_flags
        assert (f"Denied calls:\n  write_file {project / name}" in view) != has_flags
    assert codex.outcome["cost_estimated"] is True
    assert "cost_estimated" not in claude.outcome
    assert "~ is an estimate" in run.conclude().stderr
