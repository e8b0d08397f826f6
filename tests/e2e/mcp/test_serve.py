"""What `covey serve mcp` offers, and the rules that hold for its host."""

import re
import resource

import pytest
from support import PATIENCE_SECONDS
from support.actor import TASK_ID
from support.hosts import Host, over_stdio, text_of
from support.messages import shell
from support.teams import agent, crew, solo

TASK_TOOLS = {
    f"{verb}_background_agent{ending}"
    for verbs, ending in [("run view stop message merge", ""), ("list wait", "s")]
    for verb in verbs.split()
}


def choice_of_agent(tools):
    return tools["run_background_agent"]["inputSchema"]["properties"]["agent"]


@pytest.mark.usefixtures("checkout")
def test_it_offers_the_task_tools_and_a_tool_for_each_agent_and_no_others(covey):
    team = crew("shell", description="Counts animals.")
    team["agents"]["night owl"] = agent()
    host = over_stdio(covey, team, "--yolo")
    tools = host.tools()
    assert tools.keys() == TASK_TOOLS | {"root", "lead", "worker", "night_owl"}
    assert choice_of_agent(tools)["enum"] == ["lead", "worker"]
    assert "- worker: Counts animals." in choice_of_agent(tools)["description"]
    assert tools["worker"]["description"].startswith("Counts animals.")
    assert "unknown tool 'shell'" in host.reply(host.begin("shell", cmd="ls"))["error"]["message"]
    assert "Available: lead, worker" in host.call("run_background_agent", agent="root", task="x")

    asked = host.begin("night_owl", message="stay up")
    host.run.actor("stay up").say("Hoot.")
    assert host.result(asked)["structuredContent"]["response"].startswith("Hoot.")
    host.leave()


@pytest.mark.usefixtures("checkout")
def test_one_agent_can_be_picked_and_its_tool_renamed(covey):
    host = over_stdio(covey, crew(), "-a", "lead", "--tool-name", "ask_lead")
    tools = host.tools()
    assert tools.keys() == TASK_TOOLS | {"ask_lead"}
    assert choice_of_agent(tools)["enum"] == ["worker"]
    host.leave()
    assert list(covey.sessions.iterdir()) == []


def test_an_agent_with_no_sub_agents_takes_background_tasks_itself(covey):
    host = over_stdio(covey, solo())
    host.spawn("root", "count sheep")
    host.run.actor("count sheep").say("twelve")
    assert host.wait()["tasks"][0]["output"] == "twelve"
    assert host.wait()["tasks"] == []
    host.leave()


def test_the_roots_own_tool_runs_the_whole_team(covey):
    host = over_stdio(covey, crew())
    asked = host.begin("root", message="take stock")
    root = host.run.actor("take stock")
    root.spawn("worker", "count sheep").say("twelve")
    assert root.wait()["tasks"][0]["output"] == "twelve"
    root.say("Twelve sheep.")
    assert text_of(host.result(asked)).startswith("Twelve sheep.")

    asked = host.begin("worker", message="count goats")
    host.run.actor("count goats").fail("no goats")
    assert host.result(asked)["isError"]
    assert "no goats" in text_of(host.result(asked))
    host.leave()


def test_rules_bind_the_host_and_its_tasks(covey, project):
    denials = ["--deny", "transfer_task:agent=lead", "--deny", "stop_background_agent"]
    host = over_stdio(covey, crew("shell"), *denials, "--max-tasks", "1")
    assert "the deny rule 'transfer_task:agent=lead'" in host.call("lead", message="go")
    task_id = host.spawn("worker", "make a mess")
    assert "is denied" in host.call("stop_background_agent", task_id=task_id)
    assert "task limit reached" in host.call("worker", message="one more")

    worker = host.run.actor("make a mess")
    assert "requires user confirmation" in worker.do(shell("touch mess"))
    worker.say("I could not.")
    assert host.wait()["tasks"][0]["receipt"]["denied"][0].startswith("shell touch mess")
    assert not (project / "mess").exists()
    assert "--allow 'shell:cmd=touch" in host.leave().stderr


def test_the_roots_tool_hooks_bind_the_host_and_its_other_hooks_do_not_run(covey, project):
    team = crew()
    team["agents"]["root"]["hooks"] = {
        "pre_tool_use": [
            {"hooks": [{"type": "command", "command": "! grep -q wolves || exit 2"}]},
        ],
        "stop": [{"type": "command", "command": "touch stopped"}],
    }
    host = over_stdio(covey, team)
    assert "is denied" in host.call("run_background_agent", agent="worker", task="count wolves")
    host.spawn("worker", "count sheep")
    host.run.actor("count sheep").say("twelve")
    assert len(host.wait()["tasks"]) == 1
    host.leave()
    assert not (project / "stopped").exists()


@pytest.mark.parametrize(
    ("flag", "value", "limit"), [("--max-tokens", "1500", "token"), ("--max-time", "1s", "time")]
)
def test_a_spent_budget_ends_tasks_and_leaves_their_results_readable(covey, flag, value, limit):
    host = over_stdio(covey, crew("think"), flag, value)
    first = host.spawn("worker", "count sheep")
    if limit == "token":
        host.run.actor("count sheep").exchange.reply("", shell("true"))
    host.run.await_stderr("[#1 worker] failed:")
    assert "Status:  failed" in host.call("view_background_agent", task_id=first)
    assert re.search(f"(?s)task failed.*{limit}", host.call("worker", message="count goats"))
    assert host.call("list_background_agents").count("Status:  failed") == 2
    host.leave()


def test_a_long_result_comes_in_pages(covey):
    host = over_stdio(covey, crew())
    asked = host.begin("worker", message="recite")
    host.run.actor("recite").say("verse " * 10_000 + "The end.")
    task_id, offset = re.search(
        rf"task_id=({TASK_ID}) offset=(\d+)", text_of(host.result(asked))
    ).groups()
    assert "The end." in host.call("view_background_agent", task_id=task_id, offset=int(offset))
    host.leave()


def test_a_cancelled_wait_loses_no_result(covey):
    host = over_stdio(covey, crew())
    for task in ("count sheep", "count goats"):
        host.spawn("worker", task)
    waiting = host.send("tools/call", name="wait_background_agents", _meta={"progressToken": "w"})
    host.run.actor("count sheep").say("twelve")
    counts = "1 running, 1 completed"
    host.run.await_stderr("[#1 worker] completed")
    host.run.await_stdout(counts)
    host.cancel(waiting)
    assert "Status:  running" in host.call("list_background_agents")

    host.run.actor("count goats").say("three")
    assert [task["output"] for task in host.wait()["tasks"]] == ["twelve", "three"]
    assert host.leave().events(id=waiting) == []


@pytest.mark.parametrize("has_crashed", [False, True], ids=["host leaves", "crash"])
def test_the_next_host_takes_up_the_session(covey, model, has_crashed):
    host = over_stdio(covey, crew(), "--session", "farm")
    host.spawn("worker", "count sheep")
    host.run.actor("count sheep").say("twelve")
    host.run.await_stderr("[#1 worker] completed")
    host.begin("worker", message="count goats")
    unfinished = host.run.actor("count goats").arrive()
    if has_crashed:
        host.run.kill()
    else:
        host.leave()
    assert unfinished.is_disconnected(PATIENCE_SECONDS)

    host = Host(covey.launch("serve", "mcp", "--session", "farm", stdin=None))
    assert {"root", "lead", "worker"} < host.tools().keys()
    host.run.actor("count goats").say("three")
    assert [task["output"] for task in host.wait()["tasks"]] == ["twelve", "three"]
    host.leave()
    assert len(model.requests("count sheep")) == 1


def test_other_commands_reach_a_served_session(covey):
    host = over_stdio(covey, crew())
    first = host.spawn("worker", "count sheep")
    host.spawn("worker", "count goats")
    host.run.actor("count goats").arrive()
    assert "is an MCP host" in covey.command("tasks", "message", "root", "Hi", exit_code=1).stderr
    covey.command("tasks", "stop", first)
    assert host.wait(mode="any")["tasks"][0]["status"] == "stopped"
    host.leave()

    assert "has no root to take a message" in covey.resume("Hello there").finish(1).stderr
    run = covey.resume()
    run.actor("count goats").say("three")
    assert run.finish().events("task_finished")[-1]["output"] == "three"
    assert "count sheep" in covey.command("sessions").stdout


def test_a_disk_that_fills_while_the_server_is_idle_is_named(covey):
    host = over_stdio(covey, crew())
    host.spawn("worker", "count sheep")
    host.run.actor("count sheep").say("twelve")
    host.wait()
    resource.prlimit(host.run.process.pid, resource.RLIMIT_FSIZE, (1, 1))
    assert "cannot write to" in host.leave(1).stderr


def test_a_full_disk_ends_the_server_and_loses_nothing_that_was_stored(covey, model):
    host = over_stdio(covey, crew())
    host.spawn("worker", "count sheep")
    host.run.actor("count sheep").say("twelve")
    host.run.await_stderr("[#1 worker] completed")
    resource.prlimit(host.run.process.pid, resource.RLIMIT_FSIZE, (1, 1))
    host.begin("worker", message="count goats")
    assert "cannot write to" in host.run.finish(1).stderr
    assert model.requests("count goats") == []

    host = Host(covey.launch("serve", "mcp", "--session", "-1", stdin=None))
    assert host.wait()["tasks"][0]["output"] == "twelve"
    host.leave()


def test_a_session_that_a_model_led_is_not_served(covey):
    covey.start(crew()).conclude()
    refused = covey.command("serve", "mcp", "--session", "-1", exit_code=1)
    assert "was not served" in refused.stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("a2a team.yaml", "covey serves only MCP"),
        ("mcp team.yaml hello", "one team file and no message"),
        ("mcp missing.yaml", "missing.yaml"),
        ("mcp team.yaml --json", "unknown flag '--json'"),
        ("mcp team.yaml --listen 127.0.0.1:0", "--listen needs --http"),
        ("mcp team.yaml --tool-name ask", "--tool-name needs --agent"),
        ("mcp team.yaml -a lead --tool-name a/b", "--tool-name takes letters"),
        ("mcp team.yaml -a lead --tool-name run_background_agent", "as another one is"),
        ("mcp team.yaml --http --listen 0.0.0.0:0", "not a loopback address"),
        ("mcp team.yaml --http --listen :0", "not a loopback address"),
        ("mcp team.yaml --http --listen 127.0.0.1", "with a port"),
    ],
)
def test_a_wrong_command_line_is_explained(covey, arguments, complaint):
    covey.save(crew())
    run = covey.command("serve", *arguments.split(), exit_code=1)
    assert complaint in run.stderr
    assert run.stdout == ""
