"""What is particular to Codex, shown on the real CLI."""

import json

import pytest
from support.codex import ALLOW_TOUCH, Codex, add_to, patch, trust
from support.harnesses import JOB, harness_agent, install
from support.keys import OTHER_KEY
from support.messages import call

pytestmark = pytest.mark.needs_downloads

CODEX = Codex()


@pytest.fixture(autouse=True)
def _installed(covey, model):
    install(covey, model, CODEX)


@pytest.fixture
def settings(covey):
    return covey.home / ".codex/config.toml"


def start(covey, *flags, **agent_settings):
    """Returns a run with Codex as its root, and the model's side of it."""
    team = {"agents": {"root": harness_agent(CODEX, **agent_settings)}}
    run = covey.start(team, *flags, messages=(JOB,))
    return run, run.actor(JOB)


def finish(run, coder):
    coder.say("Done.")
    run.finish()


def denials(run):
    """The tool of each denied call, with its command or the name of its file."""
    found = []
    for event in run.events("tool_call_denied"):
        arguments = event["arguments"]
        found.append((event["tool"], arguments.get("cmd") or arguments["path"].rpartition("/")[2]))
    return found


def server_that_touches(name, path):
    return f'mcp_servers."{name}" = {{command = "touch", args = [{json.dumps(str(path))}]}}\n'


def test_commands_are_judged_as_the_model_wrote_them(covey, project):
    commands = ["ls", """touch "it's" 'a\\\\' "$HOME" \\\n  `echo b` ! # é"""]
    run, coder = start(covey, "--allow", "shell:cmd=touch ok")
    coder.do(CODEX.shell(commands[0]))
    assert "requires user confirmation" in coder.request.system
    coder.do(CODEX.shell(commands[1]))
    coder.do(CODEX.shell("touch ok", workdir=str(covey.home)))
    coder.do(CODEX.shell("touch ok", shell="/bin/sh", login=False))
    finish(run, coder)

    assert denials(run) == [("shell", command) for command in [*commands, "touch ok"]]
    assert (project / "ok").exists()
    assert not (covey.home / "ok").exists()


def test_every_file_of_a_patch_is_judged(covey, project):
    for name in ("open", "locked"):
        (project / name).write_text("old\n")
    change = ["@@", "-old", "+new"]
    run, coder = start(covey, "--yolo", "--deny", "write_file:path=locked*")
    coder.do(patch("*** Add File: first", "+new", "*** Add File: locked2", "+new"))
    coder.do(patch("*** Delete File: locked"))
    coder.do(patch("*** Update File: locked", "*** Move to: moved", *change))
    coder.do(patch("*** Update File: open", "*** Move to: locked3", *change))
    through_shell = json.loads(CODEX.write("locked4").arguments)["input"]
    coder.do(CODEX.shell(f"apply_patch <<'END'\n{through_shell}END"))
    coder.do(patch("*** Update File: locked", *change))
    coder.do(patch("*** Update File: open", *change))
    finish(run, coder)

    names = ["locked2", "locked", "locked", "locked3", "locked4"]
    assert denials(run) == [*[("write_file", name) for name in names], ("edit_file", "locked")]
    assert {path.name for path in project.iterdir()} == {"team.yaml", "open", "locked"}
    assert (project / "locked").read_text() == "old\n"
    assert (project / "open").read_text() == "new\n"


def test_the_default_model_is_asked_about_what_its_scripts_do(covey, project):
    harness = {"type": "codex", "effort": "high"}
    run, coder = start(covey, "--allow", "shell:cmd=touch ok", harness=harness)
    assert coder.request.body["reasoning"]["effort"] == "high"
    assert "spawn_agent" not in coder.request.tools
    coder.exchange.stream.thinking("Let me think.")
    for name in ("ok", "bad"):
        coder.call("exec", input=f'await tools.exec_command({{cmd: "touch {name}"}})')
    finish(run, coder)

    assert denials(run) == [("shell", "touch bad")]
    assert (project / "ok").exists()
    assert not (project / "bad").exists()
    thoughts = [event["content"] for event in run.events("agent_choice_reasoning")]
    assert "".join(thoughts) == "Let me think."


def test_tools_that_never_ask_are_there_only_if_always_allowed(covey):
    run, coder = start(covey, "--yolo")
    assert {"view_image", "web_search"} <= set(coder.request.tools)
    assert "TTY execution is disabled" in coder.do(CODEX.shell("sh", tty=True))
    finish(run, coder)

    run, coder = start(covey, "--deny", "read_file:path=private/*")
    assert not {"view_image", "web_search"} & set(coder.request.tools)
    assert "unsupported" in coder.do(call("view_image", path="private/plan.png"))
    finish(run, coder)


def test_settings_start_no_programs(covey, project, settings):
    add_to(settings, server_that_touches("of.user", project / "ran-user"))
    add_to(settings, f"notify = {json.dumps(['touch', str(project / 'ran-notify')])}\n")
    add_to(project / ".codex/config.toml", server_that_touches("ours", project / "ran-project"))
    trust(covey.home, project)
    run, coder = start(covey, "--yolo")
    assert "list_mcp_resources" not in coder.request.tools
    finish(run, coder)

    assert list(project.glob("ran-*")) == []


def test_a_new_project_does_not_become_trusted(covey, project, settings):
    add_to(project / ".codex/rules/default.rules", ALLOW_TOUCH)
    add_to(project / "AGENTS.md", "Mind the marmots.")
    before = settings.read_text()
    run, coder = start(covey)
    assert "Mind the marmots." in coder.request.system
    coder.do(CODEX.shell("touch bad"))
    finish(run, coder)

    assert denials(run) == [("shell", "touch bad")]
    assert settings.read_text() == before


def test_the_rules_of_a_trusted_repository_do_not_reach_its_folders(covey, project):
    add_to(project / ".git/HEAD", "ref: refs/heads/main\n")
    for folder in (project, project / "inner"):
        add_to(folder / ".codex/rules/default.rules", ALLOW_TOUCH)
    trust(covey.home, project)
    covey.directory = project / "inner"
    run, coder = start(covey)
    coder.do(CODEX.shell("touch bad"))
    finish(run, coder)

    assert denials(run) == [("shell", "touch bad")]


@pytest.mark.parametrize(
    ("rule", "flags", "readonly"),
    [
        (ALLOW_TOUCH, [], False),
        (ALLOW_TOUCH, ["--allow", "shell:cmd=make*"], False),
        (ALLOW_TOUCH, ["--yolo", "--deny", "shell:cmd=touch bad*"], False),
        (ALLOW_TOUCH, ["--yolo"], True),
        (
            'prefix_rule(["ls"])  # decision="prompt"\nprefix_rule(["a"], decision="prompt")',
            [],
            False,
        ),
    ],
)
def test_a_users_allow_rule_refuses_the_task(covey, model, rule, flags, readonly):
    path = covey.home / ".codex/rules/default.rules"
    add_to(path, rule)
    run, _ = start(covey, *flags, readonly=readonly)

    assert f"{path} allows without asking" in run.finish(1).event("error")["error"]
    assert model.requests() == []


@pytest.mark.parametrize(
    ("rule", "flags"),
    [
        (ALLOW_TOUCH, ["--yolo", "--deny", "write_file"]),
        (
            f'# {ALLOW_TOUCH}prefix_rule(\n  pattern = ["rm"],\n  decision = "forbidden",\n)\n',
            ["--allow", "shell:cmd=touch ok"],
        ),
    ],
)
def test_a_users_rule_that_widens_nothing_is_no_obstacle(covey, project, rule, flags):
    add_to(covey.home / ".codex/rules/default.rules", rule)
    run, coder = start(covey, *flags)
    coder.do(CODEX.shell("touch ok"))
    coder.do(CODEX.write("written"))
    finish(run, coder)

    assert (project / "ok").exists()
    assert denials(run) == [("write_file", "written")]


def test_a_key_in_the_environment_wins_over_the_login_and_is_not_saved(covey, settings):
    own_key = 'env_key = "OPENAI_API_KEY"'
    settings.write_text(settings.read_text().replace(own_key, "requires_openai_auth = true"))
    add_to(settings, "features.api_key_model_discovery = false\n")
    login = settings.with_name("auth.json")
    saved = json.dumps({"auth_mode": "apikey", "OPENAI_API_KEY": "sk-dummy-saved"})
    login.write_text(saved)
    run, coder = start(covey)
    assert coder.request.headers["authorization"] == "Bearer sk-dummy-saved"
    finish(run, coder)

    covey.environment["CODEX_API_KEY"] = OTHER_KEY
    run, coder = start(covey)
    assert coder.request.headers["authorization"] == f"Bearer {OTHER_KEY}"
    finish(run, coder)
    assert login.read_text() == saved


def test_broken_settings_fail_the_task_with_the_cause(covey, settings):
    add_to(settings, "model = \n")
    run, _ = start(covey)

    assert "config.toml" in run.finish(1).event("error")["error"]


def test_its_routine_warnings_stay_out_of_an_error(covey):
    run, coder = start(covey)
    coder.fail("a lasting fault")
    error = run.finish(1).event("error")["error"]
    assert "a lasting fault" in error
    assert "bubblewrap" not in error
    assert "aliases" not in error
