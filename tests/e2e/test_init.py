"""covey init writes a team that runs."""

import os

import pytest
from support.codex import Codex
from support.harnesses import JOB, PROGRAMS, install
from support.run import PROMPT


def drop_keys(covey, *names):
    for name in names or ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        del covey.environment[name]


@pytest.mark.parametrize(
    ("missing", "chosen"),
    [("OPENAI_API_KEY", "claude-sonnet-4-6"), ("ANTHROPIC_API_KEY", "gpt-5.6")],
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


def test_with_only_a_cli_the_team_can_read_but_not_write(covey, model, project, tmp_path):
    cli = Codex()
    install(covey, model, cli)
    environment = covey.environment
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/codex").symlink_to(PROGRAMS / "codex")
    covey.environment = {**environment, "PATH": str(tmp_path / "bin")}
    drop_keys(covey)
    assert "codex" in covey.launch("init", "내 팀.yaml").finish().stdout

    covey.environment = environment
    (project / "notes").write_text("voles")
    run = covey.launch("run", "--json", "내 팀.yaml", JOB)
    root = run.actor(JOB)
    assert "voles" in root.do(cli.shell("cat notes"))
    root.do(cli.shell("touch touched"))
    root.say("It is about voles.")
    run.finish()
    assert not (project / "touched").exists()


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
