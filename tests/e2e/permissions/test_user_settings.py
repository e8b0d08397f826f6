"""The settings that the user keeps for Docker Agent."""

import pytest
import yaml
from support.keys import KEYS
from support.messages import shell, write
from support.run import PROMPT
from support.teams import crew, solo, with_model

GATEWAY = "https://user:hunter2@gateway.example"


@pytest.fixture
def keep(covey):
    def write(content, name="config.yaml", folder=".config/cagent"):
        path = covey.home / folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))

    return write


@pytest.mark.parametrize("variable", [None, "DOCKER_AGENT_CONFIG_DIR", "CAGENT_CONFIG_DIR"])
def test_their_deny_rule_binds_every_task_even_under_yolo(covey, keep, project, variable):
    rules = {"deny": ["shell:cmd=touch*", "a_tool_of_another_team"]}
    config = {"version": "v1", "settings": {"theme": "dark", "permissions": rules}, "board": {}}
    keep(config, folder="other" if variable else ".config/cagent")
    if variable:
        covey.environment[variable] = str(covey.home / "other")
    run = covey.start(crew("shell"), "--yolo")
    worker = run.root.spawn("worker", "job")
    assert "denied" in worker.do(shell("touch made"))
    run.root.collect(worker, "Done.")
    assert "warning" not in run.conclude().stderr
    assert not (project / "made").exists()


def test_their_allow_and_ask_rules_hold(covey, keep):
    keep({"settings": {"permissions": {"allow": ["shell:cmd=echo *"], "ask": ["think"]}}})
    run = covey.start(solo("shell", "think"))
    assert run.root.do(shell("echo allowed")).strip() == "allowed"
    assert "confirmation" in run.root.call("think", thought="Hm.")
    run.conclude()


@pytest.mark.parametrize(
    ("settings", "team_mode", "flags", "runs"),
    [
        ({"safety": "strict"}, "autonomous", [], False),
        ({"safety": "strict"}, None, ["--yolo"], True),
        ({"YOLO": True}, None, [], False),
    ],
)
def test_their_mode_beats_the_files_but_never_approves_all(
    covey, keep, project, settings, team_mode, flags, runs
):
    keep({"settings": settings})
    run = covey.start(solo("shell", safety=team_mode), *flags)
    run.root.do(shell("touch made"))
    assert ("give --yolo" in run.conclude().stderr) == ("YOLO" in settings)
    assert (project / "made").exists() == runs


@pytest.mark.parametrize("name", ["config.yaml", "hooks.d/guard.yml"])
def test_their_hooks_guard_each_call_once(covey, keep, project, name):
    guard = {"type": "command", "command": "echo user >>log; exit 2"}
    hooks = {"pre_tool_use": [{"matcher": "shell", "hooks": [guard]}]}
    keep({"settings": {"hooks": hooks}} if name == "config.yaml" else hooks, name)
    own = {"pre_tool_use": {"hooks": {"type": "command", "command": "echo team >>log"}}}
    run = covey.start(crew("shell", hooks=own), "--yolo")
    worker = run.root.spawn("worker", "job")
    worker.do(shell("touch made"))
    run.root.collect(worker, "Done.")
    run.conclude()
    assert not (project / "made").exists()
    assert sorted((project / "log").read_text().split()) == ["team", "user"]


def test_their_default_model_and_provider_are_what_auto_means(covey, keep, model):
    keep({"default_model": "mine/local", "providers": {"mine": {"base_url": f"{model.url}/v1"}}})
    model.play(lambda exchange: exchange.reply("Done."))
    covey.command("run", PROMPT)
    assert [request.body["model"] for request in model.requests()] == ["local"]


def test_a_rule_for_all_writes_does_not_cover_them(covey, project):
    covey.environment["DOCKER_AGENT_CONFIG_DIR"] = str(project / "settings")
    run = covey.start(solo("filesystem"), "--allow", "write_file")
    run.root.do_all([write("settings/config.yaml"), write("other")])
    run.conclude()
    assert (project / "other").exists()
    assert not (project / "settings").exists()


def test_they_are_no_change_of_the_team(covey, keep):
    covey.start(solo()).conclude()
    keep({"settings": {"hooks": {"stop": [{"type": "command", "command": "true"}]}}})
    assert "changed" not in covey.resume().finish().stderr


@pytest.mark.parametrize(
    ("text", "exit_code"),
    [
        ("", 0),
        ("\ufeff# Nothing yet\r\n---\r\n", 0),
        ("settings: {permissions: {deny: [a}", 1),
        ("settings: {permissions: {denny: [a]}}", 1),
        ("settings: {permissions: {deny: ['shell:cmd=[']}}", 1),
        ("settings: [permissions]", 1),
        ("settings: {safety: strikt}", 1),
    ],
)
def test_a_file_whose_rules_cannot_be_read_stops_the_run(covey, keep, text, exit_code):
    keep(text)
    stderr = covey.start_plain(solo(), "--dry-run").finish(exit_code).stderr
    assert ("config.yaml:1:" in stderr) == bool(exit_code)


def test_their_env_file_fills_gaps_and_stays_out_of_commands(covey, keep):
    del covey.environment["OPENAI_API_KEY"], covey.environment["ANTHROPIC_API_KEY"]
    covey.environment["SET"] = "by-shell"
    keep(f"OPENAI_API_KEY={KEYS['openai']}\nSET=by-file\nOWN=first\nOWN=private\n", ".env")
    toolset = {"type": "shell", "env": {"NAMED": "${env.OWN}"}}
    run = covey.start(solo(toolset, instruction="${env.SET} ${env.OWN}"), "--yolo")
    assert run.root.request.system.startswith("by-shell private")
    assert "[by-shell][][private]" in run.root.do(shell('echo "[$SET][$OWN][$NAMED]"'))
    run.conclude()
    assert "OPENAI_API_KEY is set" in covey.command("init").stdout


@pytest.mark.parametrize(
    "source", ["DOCKER_AGENT_MODELS_GATEWAY", "CAGENT_MODELS_GATEWAY", "config.yaml", ".env"]
)
def test_a_gateway_is_not_gone_round_unless_the_user_says_so(covey, keep, model, source):
    if source == "config.yaml":
        keep({"models_gateway": GATEWAY})
    elif source == ".env":
        keep(f"CAGENT_MODELS_GATEWAY={GATEWAY}", source)
    else:
        covey.environment[source] = GATEWAY
    stderr = covey.start_plain(solo()).finish(1).stderr
    assert "models gateway" in stderr
    assert "hunter2" not in stderr
    assert model.requests() == []

    for setting in ({"bypass_models_gateway": True}, {"base_url": f"{model.url}/v1"}):
        covey.start(with_model(solo(), **setting)).conclude()
    covey.environment["DOCKER_AGENT_MODELS_GATEWAY"] = "none"
    covey.start(solo()).conclude()


def test_a_fallback_does_not_go_round_it_either(covey):
    covey.environment["DOCKER_AGENT_MODELS_GATEWAY"] = GATEWAY
    team = with_model(solo(fallback={"models": ["openai/spare"]}), bypass_models_gateway=True)
    assert "openai/spare" in covey.start_plain(team).finish(1).stderr
