"""covey check: every mistake in one pass, each at its place."""

import re

import pytest
from support.teams import agent, crew, solo, with_model

MANY_MISTAKES = """\
agents:
  root:
    model: fsat
    instructoin: Be brief.
    max_iterations: many
    sub_agents: [reseacher]
    toolsets:
      - type: filesytem
      - type: filesystem
        alow_list: [.]
  researcher:
    model: opnai/gpt-4o
    toolsets:
      - type: background_agents
  idle:
    description: 모델이 없다
models:
  fast: {description: 빠른 모델, provider: openai, model: gpt-4o, temprature: 1}
  dear:
    provider: anthropic
    model: claude-sonnet-4-5
    cost: {input: -1}
permissions:
  alow: [shell]
"""


def reports(text, severity):
    """Maps each line and column to its message."""
    pattern = rf"^team\.yaml:(\d+):(\d+): {severity}: (.*)$"
    found = re.findall(pattern, text, re.MULTILINE)
    return {(int(line), int(column)): message for line, column, message in found}


def test_every_mistake_is_reported_in_one_pass_and_in_order(covey):
    expected = {
        (3, 12): "did you mean 'fast'?",
        (4, 5): "did you mean 'instruction'?",
        (5, 21): "'max_iterations' must be a whole number",
        (6, 18): "did you mean 'researcher'?",
        (8, 15): "did you mean 'filesystem'?",
        (10, 9): "did you mean 'allow_list'?",
        (12, 12): "did you mean 'openai'?",
        (14, 9): "'sub_agents'",
        (15, 3): "needs a 'model'",
        (18, 63): "did you mean 'temperature'?",
        (22, 19): "'input' must be a number",
        (24, 3): "did you mean 'allow'?",
    }
    errors = reports(covey.check(MANY_MISTAKES, exit_code=1), "error")
    assert list(errors) == list(expected)
    for place, message in expected.items():
        assert message in errors[place]


def test_run_refuses_the_same_file_with_the_same_words(covey, model):
    run = covey.start_plain(MANY_MISTAKES).finish(1)
    assert run.stderr == covey.check(MANY_MISTAKES, exit_code=1)
    assert (run.stdout, model.requests()) == ("", [])


def test_a_sound_file_passes_without_keys_or_requests(covey, model):
    del covey.environment["OPENAI_API_KEY"]
    team = with_model(crew("think", "shell", "filesystem"), token_key="UNSET", base_url="${UNSET}")
    assert covey.check(team, exit_code=0) == "team.yaml: ok, 3 agents\n"
    assert model.requests() == []


def test_what_covey_lacks_is_named_in_one_warning_and_the_team_runs(covey):
    team = {**solo("think", "lsp", "a2a", code_mode_tools=True), "rag": {"docs": {}}}
    report = covey.check(team, exit_code=0)
    (warning,) = reports(report, "warning").values()
    assert all(f"'{name}'" in warning for name in ("lsp", "a2a", "code_mode_tools", "rag"))

    run = covey.start_plain(team)
    assert list(run.root.request.tools) == ["think"]
    assert run.conclude().stderr.count(warning) == 1


@pytest.mark.parametrize(
    ("team", "named"),
    [
        ({**solo(), "runtime": {"sandbox": True}}, "sandbox"),
        ({**solo(), "runtime": {"network_allowlist": ["example.com"]}}, "network_allowlist"),
        (solo(hooks={"prompt_file_guard": [{"type": "command", "command": "x"}]}), "file_guard"),
    ],
    ids=["sandbox", "network list", "guard hook"],
)
def test_a_guard_that_covey_lacks_is_an_error(covey, team, named):
    (error,) = reports(covey.check(team, exit_code=1), "error").values()
    assert named in error
    assert named in covey.start_plain(team).finish(1).stderr


def test_a_guard_that_is_switched_off_is_no_loss(covey):
    assert "warning" not in covey.check({**solo(), "runtime": {"sandbox": False}}, exit_code=0)


@pytest.mark.parametrize(
    ("team", "complaint"),
    [
        (solo(model="amazon-bedrock/some-model"), "cannot call"),
        (solo(model="gpt-4o"), "gpt-4o"),
        ({"agents": {}}, "at least one agent"),
        ({}, "needs 'agents'"),
        ({"agents": [agent()]}, "mapping"),
        (solo(toolsets=["shell"]), "- type: shell"),
        (solo({"type": "filesystem", "tools": ["reed_file"]}), "did you mean 'read_file'?"),
        (solo(safety="stirct"), "did you mean 'strict'?"),
        ({**solo(), "permissions": {"deny": "shell"}}, "list"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_an_error_that_says_what_to_do(covey, team, complaint):
    (error,) = reports(covey.check(team, exit_code=1), "error").values()
    assert complaint in error


def test_a_rule_that_could_never_match_is_pointed_out(covey):
    team = {**solo("shell"), "permissions": {"deny": ["shel:cmd=rm *", "shell:cdm=rm *"]}}
    report = covey.check(team, exit_code=1)
    (tool,) = reports(report, "warning").values()  # it could be meant for an MCP server's tool
    (argument,) = reports(report, "error").values()
    assert "did you mean 'shell'?" in tool
    assert "did you mean 'cmd'?" in argument


@pytest.mark.parametrize("command", [["check"], ["run", "--exec"]], ids=["check", "run"])
@pytest.mark.parametrize(("path", "reason"), [("없는.yaml", "No such file"), (".", "directory")])
def test_a_file_that_cannot_be_read_is_named(covey, command, path, reason):
    error = covey.launch(*command, path, stdin=b"Hello").finish(1).stderr
    assert path in error
    assert reason in error


@pytest.mark.parametrize("old_key", ["memory: {path: a.db, paht: b}", "todo: {paht: b}"])
def test_a_bad_key_under_a_key_of_version_0_is_reported_once(covey, old_key):
    report = covey.check(f"agents:\n  root:\n    model: openai/any\n    {old_key}\n", 1)
    assert report.count("unknown key 'paht'") == 1
