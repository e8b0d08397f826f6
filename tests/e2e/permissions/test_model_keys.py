"""No program that covey starts inherits a model key, unless its `env` names that key."""

import re
from pathlib import Path

import pytest
from support.keys import KEYS, OTHER_KEY
from support.messages import call, shell
from support.teams import agent, crew, solo, with_model

KEY_NAMES = {"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GROQ_API_KEY", "CODEX_API_KEY", "OWN_KEY"}
# The shell's parent is its keeper, and the keeper's is covey.
DUMP_ANCESTORS = "cat /proc/$PPID/environ /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/environ"


def names_in(path):
    return set(re.findall(r"(?:^|[\0\n])(\w+)=", path.read_text()))


def assert_keyless(path, but=()):
    assert names_in(path) & (KEY_NAMES | {"ORDINARY"}) == {"ORDINARY", *but}, path.name


@pytest.fixture(autouse=True)
def _variables(covey):
    covey.environment.update(OWN_KEY=OTHER_KEY, CODEX_API_KEY="dummy-c0dex", ORDINARY="plain")


def keyed(team):
    return with_model(team, token_key="OWN_KEY")


def test_no_kind_of_child_has_them(covey, project, puppet):
    (project / "keys.txt").write_text("GROQ_API_KEY=dummy-gr0q\nFROM_FILE=plain\n")
    server = puppet.toolset()
    words = ["-c", 'env > server; exec "$@"', "sh", server["command"], *server["args"]]
    team = solo(
        "shell",
        {"type": "script", "shell": {"dump": {"cmd": "env > script", "description": "Dumps."}}},
        {"type": "filesystem", "post_edit": [{"path": "*.txt", "cmd": "env > post_edit"}]},
        {"type": "mcp", "command": "sh", "args": words},
        hooks={"session_start": [{"type": "command", "command": "env > hook"}]},
    )
    run = covey.start(keyed(team), "--yolo", "--env-from-file", "keys.txt")
    run.root.do(shell(f"env > shell; {DUMP_ANCESTORS} > ancestors"))
    run.root.do_all([call("dump"), call("write_file", path="new.txt", content="new")])
    run.conclude()

    for name in ("shell", "ancestors", "script", "post_edit", "server", "hook"):
        assert_keyless(project / name)
    assert (project / "ancestors").read_text().count("ORDINARY=") == 2
    assert "FROM_FILE" in names_in(project / "shell")


def test_an_env_that_names_one_gets_just_that_one(covey, project):
    named = {"env": {"OPENAI_API_KEY": "${env.OPENAI_API_KEY}"}}
    hook = {"type": "command", "command": "env > hook", **named}
    team = solo({"type": "shell", **named}, hooks={"session_start": [hook]})
    covey.start(keyed(team), "--yolo").root.do(shell("env > shell"))

    for name in ("shell", "hook"):
        assert_keyless(project / name, but=["OPENAI_API_KEY"])
        assert KEYS["openai"] in (project / name).read_text()


def test_the_programs_that_git_runs_have_none(covey, checkout, project, tmp_path):
    checkout.commit({".gitattributes": "*.txt filter=dump\n"})
    with (project / ".git/config").open("a") as config:
        config.write(f'[filter "dump"]\nsmudge = env > {tmp_path}/filter && cat\n')
    run = covey.start(keyed(crew("shell", worktree=True)), "--yolo")
    run.root.spawn("worker", "job").do(shell("true"))
    assert_keyless(tmp_path / "filter")


@pytest.mark.parametrize(
    ("keys", "withheld"),
    [
        ({"provider": "openai"}, set()),
        ({"provider": "github-copilot"}, {"GITHUB_TOKEN", "GH_TOKEN"}),
        ({"provider": "huggingface"}, {"HF_TOKEN"}),
        ({"provider": "huggingface", "token_key": "STRIPE_API_KEY"}, {"STRIPE_API_KEY"}),
        (
            {
                "provider": "openai",
                "provider_opts": {
                    "http_headers": {"X-Auth": "Bearer ${env.GH_TOKEN}", "X-For": "${env.HF_TOKEN}"}
                },
            },
            {"GH_TOKEN"},
        ),
    ],
    ids=["unused", "copilot", "hugging face", "token_key", "header"],
)
def test_a_token_with_other_uses_is_withheld_if_a_model_uses_it(covey, project, keys, withheld):
    tokens = {"GITHUB_TOKEN", "GH_TOKEN", "HF_TOKEN", "STRIPE_API_KEY"}
    covey.environment.update(dict.fromkeys(tokens, "dummy-t0ken"))
    team = {
        "agents": {"root": agent("shell", delegates_to=["other"]), "other": agent(model="other")},
        "models": {"other": {"model": "any", "base_url": "http://127.0.0.1:1", **keys}},
    }
    covey.start(team, "--yolo").root.do(shell("env > shell"))
    assert tokens - names_in(project / "shell") == withheld


def test_a_detached_run_shows_none(covey, project, terminal):
    covey.start_plain(keyed(solo("shell")), "--detach", "--yolo").finish()
    terminal.root.do(shell(f"{DUMP_ANCESTORS} > ancestors"))
    assert_keyless(project / "ancestors")


def test_a_worker_shows_none_and_no_password_of_its_queue(covey, project):
    covey.runner = "remote"
    covey.environment["COVEY_QUEUE_TOKEN"] = "dummy-queue-t0ken"
    run = covey.start(keyed(crew("shell")), "--yolo")
    run.root.spawn("worker", "job").do(shell(f"env > shell; {DUMP_ANCESTORS} > ancestors"))

    for path in (
        project / "shell",
        project / "ancestors",
        Path(f"/proc/{run.process.pid}/environ"),
    ):
        assert_keyless(path)
        assert "COVEY_QUEUE_TOKEN" not in names_in(path)
