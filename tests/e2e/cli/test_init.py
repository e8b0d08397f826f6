"""covey init writes a team that runs."""

import json
import os

import pytest
from support.codex import Codex
from support.downloads import downloaded
from support.harnesses import JOB, install
from support.messages import call
from support.run import PROMPT


def drop_keys(covey, *names):
    for name in names or ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        del covey.environment[name]


@pytest.mark.parametrize(
    ("missing", "chosen"),
    [("OPENAI_API_KEY", "claude-sonnet-5-6"), ("ANTHROPIC_API_KEY", "gpt-6.2-sol")],
)
def test_with_a_key_the_team_has_background_readers(covey, project, missing, chosen):
    drop_keys(covey, missing)
    assert chosen in covey.launch("init").finish().stdout
    assert covey.launch("check").finish().stderr == ""

    (project / "notes").write_text("voles")
    run = covey.launch("run", "--json", PROMPT)
    assert run.root.request.body["model"] == chosen
    reader = run.root.spawn("reader", "job")
    assert "voles" in reader.call("read_file", path="notes")
    assert run.root.collect(reader, "It is about voles.")["status"] == "completed"
    run.conclude()


def task_tool(name, **arguments):
    """Codex's default model calls MCP tools from a script."""
    script = f"text(await tools.mcp__covey_tasks__{name}({json.dumps(arguments)}))"
    return call("exec", input=script)


@pytest.mark.needs_downloads
def test_with_only_a_cli_it_leads_readers_that_cannot_write(covey, model, project, tmp_path):
    cli = Codex()
    install(covey, model, cli)
    environment = covey.environment
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/codex").symlink_to(downloaded("harnesses") / "codex")
    covey.environment = {**environment, "PATH": str(tmp_path / "bin")}
    drop_keys(covey)
    assert "codex" in covey.launch("init", "내 팀.yaml").finish().stdout

    covey.environment = environment
    (project / "notes").write_text("voles")
    run = covey.launch("run", "--json", "내 팀.yaml", JOB)
    root = run.actor(JOB)
    spawn = task_tool("run_background_agent", agent="reader", task="[job two]")
    assert "task started" in root.do(spawn)
    reader = run.actor("[job two]")
    assert "voles" in reader.do(cli.shell("cat notes"))
    reader.do(cli.shell("touch touched"))
    reader.say("Voles.")
    assert "Voles." in root.do(task_tool("wait_background_agents"))
    root.say("It is about voles.")
    run.finish()
    assert not (project / "touched").exists()


def test_a_cli_that_cannot_lead_works_alone(covey, tmp_path):
    (tmp_path / "pi").touch(mode=0o700)
    covey.environment["PATH"] = str(tmp_path)
    drop_keys(covey)
    covey.command("init")
    assert covey.command("check").stdout == "covey.yaml: ok, 1 agent\n"


def test_with_neither_it_says_what_to_set(covey, project):
    drop_keys(covey)
    covey.environment["PATH"] = os.devnull
    assert "ANTHROPIC_API_KEY" in covey.launch("init").finish(1).stderr
    assert list(project.iterdir()) == []


@pytest.mark.parametrize("arguments", [[], ["docker-agent.yaml"]])
def test_it_neither_overwrites_nor_hides_a_team(covey, project, arguments):
    (project / "docker-agent.yaml").write_text("mine")
    assert "docker-agent.yaml" in covey.launch("init", *arguments).finish(1).stderr
    assert [path.read_text() for path in project.iterdir()] == ["mine"]
