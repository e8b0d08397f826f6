"""What covey decides before it starts a CLI: its version, its keys, and who is billed."""

import json

import pytest
from support.harnesses import JOB, harness_team, install
from support.keys import KEYS, OTHER_KEY
from support.opencode import FOLDER, Opencode, save

RESULT = json.dumps({"type": "result", "is_error": False, "result": "Done."})
LOGIN = json.dumps({"claudeAiOauth": {"accessToken": "dummy-l0gin"}})


def team(cli, **options):
    return {"agents": {"root": {"harness": {"type": cli, **options}}}}


@pytest.mark.parametrize(
    ("cli", "program", "printed"),
    [
        ("claude-code", "claude", "2.1.240 (Claude Code)"),
        ("claude-code", "claude", "2.1.99 (Claude Code)"),
        ("codex", "codex", "codex-cli 0.172.0"),
        ("codex", "codex", "codex-cli 0.177.3-alpha.2"),
        ("opencode", "opencode", "1.3.2"),
        ("pi", "pi", "0.9.0"),
    ],
)
def test_a_version_that_is_too_old_is_refused_and_doctor_agrees(
    covey, project, stand_in, cli, program, printed
):
    stand_in("touch started", program, printed)
    refusal = covey.start_plain(team(cli), "--yolo").finish(1).stderr
    report = covey.command("doctor", "team.yaml", exit_code=1).stdout

    assert not (project / "started").exists()
    for text in (refusal, report):
        assert "is too old to hold covey's rules" in text
        assert "npm install -g " in text


@pytest.mark.parametrize(
    ("script", "cause"), [("echo Hello", "it printed no version"), ("exit 9", "with code 9")]
)
def test_a_cli_that_names_no_version_is_refused(covey, stand_in, script, cause):
    stand_in(script, version=None)
    assert cause in covey.start_plain(team("claude-code")).finish(1).stderr
    assert cause in covey.command("doctor", "team.yaml", exit_code=1).stdout


@pytest.mark.parametrize("version", ["2.1.1000", "2.10.0", "10.0.0-beta.1"])
def test_a_newer_version_runs_and_is_asked_once(covey, project, stand_in, version):
    stand_in(f"echo $1 >> calls; echo '{version}'; echo '{RESULT}'", version=None)
    covey.start_plain(team("claude-code"), messages=["One", "Two"]).finish()
    assert (project / "calls").read_text().split() == ["--version", *["--setting-sources"] * 2]


def test_a_version_on_standard_error_counts(covey, stand_in):
    stand_in("echo 999.0.0 >&2", "pi", version=None)
    assert "999.0.0 (tested" in covey.command("doctor", covey.save(team("pi"))).stdout


def keys_given(covey, stand_in, cli, **options):
    stand_in("env > given", cli.removesuffix("-code"))
    run = covey.start(team(cli, **options)).finish(1)
    lines = (covey.directory / "given").read_text().splitlines()
    names = {line.partition("=")[0] for line in lines}
    notes = [event["message"] for event in run.events("warning")]
    return {name.removesuffix("_API_KEY") for name in names if name.endswith("_API_KEY")}, notes


@pytest.mark.parametrize(
    ("cli", "chosen", "settings", "expected"),
    [
        ("claude-code", "sonnet", None, {"ANTHROPIC"}),
        ("claude-code", "sonnet", ".claude/settings.json", {"ANTHROPIC", "GROQ"}),
        ("codex", "gpt-5.5", None, {"OPENAI"}),
        ("codex", "gpt-5.5", ".codex/config.toml", {"OPENAI", "GROQ"}),
        ("opencode", "zai-coding-plan/glm", None, {"ZHIPU"}),
        ("opencode", "openai/gpt-5.5", ".config/opencode/opencode.jsonc", {"OPENAI", "GROQ"}),
        ("pi", "anthropic/claude", ".pi/agent/models.json", {"ANTHROPIC", "GROQ"}),
        ("pi", "sonnet", None, {"ANTHROPIC", "OPENAI", "GROQ", "ZHIPU"}),
    ],
)
def test_a_cli_gets_the_keys_that_it_can_use(covey, stand_in, cli, chosen, settings, expected):
    covey.environment.update(GROQ_API_KEY=OTHER_KEY, ZHIPU_API_KEY=OTHER_KEY)
    if settings:
        save(covey.home / settings, '{"key": "$GROQ_API_KEY"}')
    assert keys_given(covey, stand_in, cli, model=chosen) == (expected, [])


@pytest.mark.parametrize("login", ["file", "variable"])
def test_claude_code_runs_on_a_subscription_if_there_is_one(covey, stand_in, login):
    del covey.environment["ANTHROPIC_BASE_URL"]
    if login == "file":
        save(covey.home / ".claude/.credentials.json", LOGIN)
    else:
        covey.environment["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy-l0gin"
    assert keys_given(covey, stand_in, "claude-code") == (set(), [])
    assert ("dummy-l0gin" in (covey.directory / "given").read_text()) == (login == "variable")


@pytest.mark.parametrize("reason", ["you approved that key", "names another server"])
def test_a_key_that_must_outrank_the_subscription_is_named(covey, stand_in, reason):
    save(covey.home / ".claude/.credentials.json", LOGIN)
    if "approved" in reason:
        del covey.environment["ANTHROPIC_BASE_URL"]
        state = {"customApiKeyResponses": {"approved": [KEYS["anthropic"][-20:]]}}
        save(covey.home / ".claude.json", json.dumps(state))
    keys, [note] = keys_given(covey, stand_in, "claude-code")

    assert keys == {"ANTHROPIC"}
    assert "billed to ANTHROPIC_API_KEY and not to your subscription" in note
    assert reason in note


def test_codex_says_when_its_key_outranks_a_login(covey, stand_in):
    save(covey.home / ".codex/auth.json", '{"tokens": {"access_token": "dummy-l0gin"}}')
    covey.environment["CODEX_API_KEY"] = OTHER_KEY
    _, [note] = keys_given(covey, stand_in, "codex")
    assert "billed to CODEX_API_KEY and not to your subscription" in note


@pytest.mark.needs_downloads
def test_opencode_asks_a_failing_registry_once_and_goes_on(covey, model, project, site):
    cli = Opencode()
    install(covey, model, cli)
    (covey.home / FOLDER / "node_modules").rmdir()
    del covey.environment["npm_config_offline"]
    covey.environment["npm_config_registry"] = site.url
    site.serve("/@opencode-ai%2fplugin", status=503)
    covey.start(harness_team(cli), "--yolo").root.spawn("coder", JOB).do(cli.shell("env > seen"))

    assert [visit.target for visit in site.visits] == ["/@opencode-ai%2fplugin"]
    assert "npm_config_fetch" not in (project / "seen").read_text()
