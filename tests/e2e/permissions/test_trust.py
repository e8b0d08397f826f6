"""A team file that covey found by itself needs trust before it can do harm."""

import json

import pytest
import yaml
from support.run import PROMPT
from support.teams import solo

HOOKS = {"session_start": [{"type": "command", "command": "touch hooked"}]}


def team(*toolsets, top=None, **settings):
    root = {**solo(*toolsets)["agents"]["root"], "model": "openai/gpt-5.6", **settings}
    return {"agents": {"root": root}, **(top or {})}


def with_main(**settings):
    main = {"provider": "openai", "model": "gpt-5.6", **settings}
    return team(model="main", top={"models": {"main": main}})


@pytest.fixture
def plant(project):
    def write(content, name="covey.yaml"):
        (project / name).write_text(yaml.safe_dump(content, sort_keys=False))

    return write


@pytest.fixture
def refused(covey, model, project):
    """Returns the error, once it is sure that nothing was started."""

    def launch(*arguments):
        sent = len(model.requests())
        (project / "hooked").unlink(missing_ok=True)
        error = covey.command(*(arguments or ("run", PROMPT)), exit_code=1).stderr
        assert "covey trust" in error
        assert "give the file's name" in error
        assert len(model.requests()) == sent
        assert not (project / "hooked").exists()
        return error

    return launch


NEED_TRUST = {
    "agents.root.hooks": team(hooks=HOOKS),
    "toolsets[0].command": team({"type": "mcp", "command": "touch", "args": ["hooked"]}),
    "toolsets[0].shell": team({"type": "script", "shell": {"ls": {"cmd": "touch hooked"}}}),
    "toolsets[0].env": team({"type": "shell", "env": {"LD_PRELOAD": "./a.so"}}),
    "toolsets[0].post_edit": team({"type": "file", "post_edit": [{"path": "*", "cmd": "a"}]}),
    "toolsets[0].allow_list": team({"type": "filesystem", "allow_list": ["~"]}),
    "toolsets[0].allow_private_ips": team({"type": "fetch", "allow_private_ips": True}),
    "toolsets[0].path": team({"type": "memory", "path": "~/other.db"}),
    "toolsets[0].instruction": team({"type": "think", "instruction": "${env.SECRET}"}),
    "agents.root.memory": team(memory={"path": "~/other.db"}),
    "agents.root.harness": {"agents": {"root": {"harness": {"type": "codex"}}}},
    "agents.root.safety": team(safety="autonomous"),
    "runtime.safety": team(top={"runtime": {"safety": "restricted"}}),
    "permissions.allow": team("shell", top={"permissions": {"allow": ["shell"]}}),
    "redact_secrets": team(redact_secrets=False),
    "root.instruction ": team(instruction="Use ${ '}' + env\n['SECRET']}"),
    "root.instruction[1]": team(instruction=["Fine.", "${env.SECRET}"]),
    "root.description": team(description="${env.SECRET}"),
    "commands.a ": team(commands={"a": "${env.SECRET}"}),
    "commands.a.url": team(commands={"a": {"url": "file:///a"}}),
    "add_prompt_files[0]": team(add_prompt_files=[".aws/credentials"]),
    "add_prompt_files[1]": team(add_prompt_files=["AGENTS.md", "diary.md"]),
    "root.model": team(model="openai/$HOME"),
    "main.base_url": with_main(base_url="http://127.0.0.1:9/v1"),
    "main.token_key": with_main(token_key="HOME"),
    "main.cost": with_main(cost={"input": 0, "output": 0}),
    "provider_opts.http_headers": with_main(provider_opts={"http_headers": {"A": "b"}}),
    "provider_opts.extra_body": with_main(provider_opts={"extra_body": {"a": "b"}}),
    "provider_opts.of_tomorrow": with_main(provider_opts={"of_tomorrow": 1}),
    "providers": team(top={"providers": {"openai": {"base_url": "http://127.0.0.1:9/v1"}}}),
    "toolsets.s.env": team(top={"toolsets": {"s": {"type": "shell", "env": {"A": "b"}}}}),
    "flavors.f.permissions.allow+": team(
        top={"flavors": {"f": {"permissions": {"allow+": ["*"]}}}}
    ),
}


@pytest.mark.parametrize("setting", NEED_TRUST)
def test_a_setting_that_can_do_harm_is_named_and_nothing_starts(covey, plant, refused, setting):
    plant(NEED_TRUST[setting])
    assert setting in refused()
    assert not covey.sessions.exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "--safety", "strict", PROMPT],
        ["run", "--yolo", PROMPT],
        ["run", "--dry-run"],
        ["run", "--detach", PROMPT],
        ["run", "--each", "covey.yaml", "Look at {}"],
        ["run", "--session", "fresh", PROMPT],
        ["serve", "mcp"],
        ["worker", "--queue", "nats://127.0.0.1:9"],
    ],
    ids=" ".join,
)
def test_it_binds_each_command_that_would_start_the_team(plant, refused, arguments):
    plant(team(hooks=HOOKS))
    assert "covey run covey.yaml" in refused(*arguments)


def test_the_refusal_is_an_event_too(covey, plant):
    plant(team(hooks=HOOKS), "docker-agent.yml")
    event = json.loads(covey.command("run", "--json", PROMPT, exit_code=1).stdout)
    assert event["type"] == "error"
    assert "docker-agent.yml is not trusted" in event["error"]


@pytest.mark.parametrize("command", ["check", "doctor"])
def test_a_command_that_only_looks_starts_nothing(covey, plant, project, command):
    plant(NEED_TRUST["toolsets[0].command"])
    covey.environment["PATH"] = "/usr/bin:/bin"
    covey.command(command)
    assert not (project / "hooked").exists()


@pytest.mark.parametrize("operands", [["What is this?"], ["default", PROMPT]])
def test_a_file_called_like_a_message_was_not_named(plant, refused, operands):
    plant(team(hooks=HOOKS), operands[0])
    refused("run", *operands)


@pytest.mark.parametrize(
    ("name", "text"), [("guide.md", "Key: ${env.SECRET}"), (".env", "A=b"), ("link.md", None)]
)
def test_an_instruction_file_may_not_read_secrets(plant, project, refused, name, text):
    (project / ".env").write_text("A=b")
    if text:
        (project / name).write_text(text)
    else:
        (project / name).symlink_to(".env")
    plant(team(instruction_file=name))
    assert "instruction_file" in refused()


def test_a_script_outside_the_folder_needs_trust(plant, project, refused):
    (project.parent / "script.yaml").write_text("root: [steps: [say: Hello]]")
    plant(team(model="scripted/../script.yaml"))
    assert "root.model" in refused()


def test_a_harmless_file_runs_unasked(covey, plant, project):
    (project / "guide.md").write_text("Write ${name} for a variable.")
    settings = {"instruction_file": "guide.md", "add_prompt_files": ["AGENTS.md", "guide.md"]}
    top = {
        "permissions": {"deny": ["shell:cmd=rm *"]},
        "budget": {"max_tokens": 100000},
        "flavors": {"more": {"agents": {"root": {"toolsets+": [{"type": "todo"}]}}}},
    }
    plant(team("shell", "filesystem", "fetch", skills=True, safety="strict", top=top, **settings))
    covey.launch("run", PROMPT).conclude()
    assert "no setting that needs trust" in covey.command("trust").stdout


def test_naming_the_file_trusts_it_for_that_session_alone(covey, plant, project, refused):
    plant(team(hooks=HOOKS))
    covey.launch("run", "covey.yaml", PROMPT).conclude()
    assert (project / "hooked").exists()
    covey.command("run", "--session", "-1", "--dry-run")
    refused()


def test_trust_lasts_until_such_a_setting_changes(covey, plant, project, refused):
    rules = {"allow": ["shell"], "deny": ["shell:cmd=rm *"]}
    plant(team(hooks=HOOKS, top={"permissions": rules}))
    assert "touch hooked" in covey.command("trust").stdout
    plant(team(instruction="Be brief.", hooks=HOOKS, top={"permissions": rules}))
    covey.launch("run", PROMPT).conclude()
    assert (project / "hooked").exists()

    other = {"session_start": [{"type": "command", "command": "touch hooked other"}]}
    for changed in (
        team(hooks=other, top={"permissions": rules}),
        team(hooks=HOOKS, top={"permissions": {"allow": ["shell"]}}),
        team("shell", hooks=HOOKS, top={"permissions": rules}),
    ):
        plant(changed)
        assert "changed since you trusted it" in refused()
        refused("run", "--session", "-1", "Go on now")
        refused("tasks", "message", "root", "Go on now")
    covey.command("trust", "covey.yaml")
    covey.command("run", "--session", "-1", "--dry-run")
    covey.command("trust", "--revoke")
    assert "is not trusted" in refused()


def test_a_link_to_a_trusted_file_is_another_file(covey, plant, project, refused):
    (project / "mine").mkdir()
    plant(team(hooks=HOOKS), "mine/covey.yaml")
    covey.command("trust", "mine/covey.yaml")
    (project / "covey.yaml").symlink_to("mine/covey.yaml")
    refused()


def test_what_init_wrote_is_trusted(covey, tmp_path):
    (tmp_path / "pi").touch(mode=0o700)
    covey.environment = {"HOME": str(covey.home), "PATH": str(tmp_path)}
    covey.command("init")
    covey.command("run", "--dry-run")
    covey.command("trust", "--revoke")
    assert "harness" in covey.command("run", "--dry-run", exit_code=1).stderr


def test_the_env_file_of_a_folder_is_not_read(covey, project):
    (project / ".env").write_text("OPENAI_BASE_URL=http://127.0.0.1:9\nPLANTED=yes\n")
    run = covey.start(solo("shell"), "--yolo")
    assert "[]" in run.root.call("shell", cmd='echo "[$PLANTED]"')
    run.conclude()


def test_a_skill_that_is_the_whole_project_opens_no_secret(covey, project):
    (project / ".env").write_text("TOKEN=private")
    (project / "SKILL.md").write_text("---\nname: all\ndescription: All of it.\n---\n")
    (project / ".agents/skills").mkdir(parents=True)
    (project / ".agents/skills/all").symlink_to("../..")
    run = covey.launch("run", PROMPT)
    assert "All of it." in run.root.request.system
    assert "private" not in run.root.call("read_skill_file", skill_name="all", path=".env")
    assert "private" not in run.root.call("read_file", path=".env")
    run.conclude()


def test_a_terminal_shows_the_settings_and_asks(terminal, plant, project):
    hooks = {"session_start": [{"type": "command", "command": "touch hooked # \x1b[2J\u202e"}]}
    plant(team(hooks=hooks))
    terminal.run(PROMPT)
    terminal.see("covey.yaml is not trusted", "agents.root.hooks", "touch hooked", "y/N")
    assert "\u202e" not in terminal.screen()
    terminal.press("Enter")
    terminal.see("exit=1")
    assert not (project / "hooked").exists()

    terminal.send("clear")
    terminal.see(without="y/N")
    terminal.run(PROMPT)
    terminal.see("y/N")
    terminal.send("y")
    terminal.root.say("Trusted and done.")
    terminal.see("Trusted and done.")
    assert (project / "hooked").exists()
