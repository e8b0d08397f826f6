"""A real coding CLI with sub-agents of its own."""

import re
import shlex
import subprocess
from pathlib import Path

import manual
import pytest
from support import PATIENCE_SECONDS
from support.actor import TASK_ID
from support.claude_code import ClaudeCode
from support.codex import Codex, add_to
from support.harnesses import JOB, harness_agent, install
from support.launcher import REPOSITORY
from support.messages import call
from support.opencode import Opencode
from support.pi import Pi
from support.teams import agent

pytestmark = pytest.mark.needs_downloads

EXAMPLE = REPOSITORY / "examples/led_by_claude_code.yaml"
CLAUDE = ClaudeCode()


def led_team(cli=CLAUDE):
    return {
        "agents": {
            "root": harness_agent(cli, sub_agents=["worker"]),
            "worker": agent(description="Counts animals."),
        }
    }


def tool(name, /, cli=CLAUDE, **arguments):
    return call(cli.task_tool_prefix + name, **arguments)


def spawn(leader, task, agent="worker", cli=CLAUDE):
    """Returns the task's ID."""
    started = leader.do(tool("run_background_agent", cli, agent=agent, task=task))
    assert re.search(TASK_ID, started), started
    return re.search(TASK_ID, started)[0]


@pytest.fixture(autouse=True)
def _installed(covey, model):
    install(covey, model, CLAUDE, Codex(), Opencode())


@pytest.mark.parametrize("cli", [CLAUDE, Codex(), Opencode()], ids=lambda cli: cli.type)
def test_it_starts_a_task_and_waits_under_the_sessions_rules(covey, cli):
    run = covey.start(led_team(cli), "--deny", "stop_background_agent", messages=[JOB])
    root = run.actor(JOB)
    schema = root.request.tools[cli.task_tool_prefix + "run_background_agent"]
    assert "worker: Counts animals." in schema["properties"]["agent"]["description"]
    task_id = spawn(root, "count sheep", cli=cli)
    assert "is denied" in root.do(tool("stop_background_agent", cli, task_id=task_id))
    root.send(tool("wait_background_agents", cli))
    run.actor("count sheep").say("twelve")
    assert '"output":"twelve"' in root.results()[0]
    root.say("There are twelve.")

    calls = [event["tool_call"]["function"]["name"] for event in run.finish().events("tool_call")]
    assert calls == ["run_background_agent", "stop_background_agent", "wait_background_agents"]


@pytest.mark.parametrize("cli", [CLAUDE, Codex()], ids=lambda cli: cli.type)
def test_it_sleeps_while_its_tasks_run_and_is_woken_once_with_their_results(covey, cli):
    run = covey.start_plain(led_team(cli), "--last", messages=[JOB])
    root = run.actor(JOB)
    spawn(root, "count sheep", cli=cli)
    root.say("I shall hear from it.")
    run.actor("count sheep").say("twelve")
    assert "I shall hear from it." in root.request.texts("assistant")
    assert "1 background task ended" in " ".join(root.request.texts("user"))
    assert " ".join(root.request.texts("user")).count('"output":"twelve"') == 1
    assert '"tasks":[]' in root.do(tool("wait_background_agents", cli))
    root.say("There are twelve.")
    assert run.finish().stdout == "There are twelve.\n"


def bridge_below(run):
    """The command by which the one leading CLI reaches its task tools."""
    waiting = [run.process.pid]
    for pid in waiting:
        words = Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:-1]
        if words[1:2] == ["--task-tools"]:
            return words
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            waiting += children.read_text().split()
    return pytest.fail("there is no bridge")


def begin_waiting(run, lead):
    earlier = run.stdout.count("wait_background_agents")
    lead.send(tool("wait_background_agents"))
    run.await_stdout("wait_background_agents", earlier + 1)


def test_its_connection_is_its_own_and_bound_to_its_place_in_the_tree(covey):
    team = {
        "agents": {
            "root": agent(delegates_to=["lead", "worker"]),
            "lead": harness_agent(CLAUDE, sub_agents=["worker", "root"]),
            "worker": agent("shell"),
        }
    }
    run = covey.start(team, "--yolo")
    lead = run.root.spawn("lead", JOB)
    sibling = run.root.spawn("worker", "count goats")
    spawn(lead, "count sheep")
    own = run.actor("count sheep")
    assert run.event("task_started", task_id=own.id)["parent_task_id"] == lead.id
    assert "task not found" in lead.do(tool("view_background_agent", task_id=sibling.id))
    assert "cycle detected" in lead.do(tool("run_background_agent", agent="root", task="again"))

    # The line stays open until the bridge has answered or given up.
    ping = shlex.quote('{"jsonrpc":"2.0","id":"knock","method":"ping"}')
    bridge = shlex.join(bridge_below(run))
    script = f"coproc {bridge}; exec 9<&${{COPROC[0]}}; echo {ping} >&${{COPROC[1]}}; head -n 1 <&9"
    knock = shlex.join(["bash", "-c", script])
    answer = '"id":"knock","result":{}'
    assert answer in lead.do(CLAUDE.shell(knock))
    assert answer not in sibling.call("shell", cmd=knock)
    outsider = subprocess.run(
        ["bash", "-c", script], capture_output=True, timeout=PATIENCE_SECONDS, check=False
    )
    assert outsider.stdout == b""

    begin_waiting(run, lead)
    run.root.call("message_background_agent", task_id=lead.id, message="Mind the wolves.")
    assert '"interrupted":true' in lead.results()[0]
    assert "Mind the wolves." in str(lead.request.body)

    begin_waiting(run, lead)
    request = own.arrive()
    run.root.stop(lead)
    assert (lead.outcome["status"], own.outcome["status"]) == ("stopped", "stopped")
    assert request.is_disconnected(PATIENCE_SECONDS)


def test_after_a_crash_it_hears_of_the_task_that_it_was_blocked_on(covey):
    run = covey.start(led_team(), messages=[JOB])
    run.actor(JOB).send(tool("transfer_task", agent="worker", task="count sheep"))
    run.actor("count sheep").arrive()
    run.kill_and_await_children()

    run = covey.resume()
    root = run.actor(JOB)
    root.say("I was interrupted.")
    run.actor("count sheep").say("twelve")
    assert '"output":"twelve"' in " ".join(root.request.texts("user"))
    root.say("There are twelve.")
    run.finish()


def log_in_instead_of_keys(covey):
    """Each CLI has a credential of its own, and covey none."""
    covey.environment["ANTHROPIC_AUTH_TOKEN"] = covey.environment.pop("ANTHROPIC_API_KEY")
    covey.environment["CODEX_LOGIN"] = covey.environment.pop("OPENAI_API_KEY")
    settings = covey.home / ".codex/config.toml"
    settings.write_text(settings.read_text().replace("OPENAI_API_KEY", "CODEX_LOGIN"))
    add_to(settings, 'model = "gpt-5.5"\n')


def test_the_example_needs_no_key_and_its_leader_takes_no_workers_slot(covey, project):
    log_in_instead_of_keys(covey)
    flags = [*manual.flags_for(EXAMPLE), "--max-harnesses", "1"]
    run = covey.start(EXAMPLE.read_text(), *flags, messages=[JOB])
    root = run.actor(JOB)
    spawn(root, "[job frontend]", "claude-coder")
    spawn(root, "[job backend]", "codex-coder")
    root.send(tool("wait_background_agents"))
    for cli, job, name in [(CLAUDE, "frontend", "page.html"), (Codex(), "backend", "server.c")]:
        worker = run.actor(f"[job {job}]")
        assert not [name for name in worker.request.tools if "background_agent" in name]
        worker.do(cli.write(project / name))
        worker.say(f"The {job} is done.")
        assert (project / name).exists()
    assert re.search("The frontend is done.*The backend is done", root.results()[0])
    root.say("Both are done.")
    run.finish()


def test_doctor_points_to_the_example_when_it_finds_a_cli_and_no_key(covey):
    hint = str(EXAMPLE.relative_to(REPOSITORY))
    programs = covey.home / "bin"
    programs.mkdir()
    found = covey.launch("-c", "command -v claude", program="sh").finish().stdout.strip()
    covey.environment["PATH"] = str(programs)
    key = covey.environment.pop("OPENAI_API_KEY")
    del covey.environment["ANTHROPIC_API_KEY"]
    assert hint not in covey.command("doctor").stdout
    (programs / "claude").symlink_to(found)
    assert hint in covey.command("doctor").stdout
    covey.environment["OPENAI_API_KEY"] = key
    assert hint not in covey.command("doctor").stdout


def test_a_cli_that_cannot_lead_is_a_mistake_in_the_file(covey):
    assert "pi cannot have sub-agents" in covey.check(led_team(Pi()), 1)
