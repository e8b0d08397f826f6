"""Real hosts of `covey serve mcp`: the official client, Claude Code and Codex."""

import json
import re
import shlex

import manual
import pytest
from support import PATIENCE_SECONDS
from support.actor import TASK_ID
from support.claude_code import ClaudeCode
from support.codex import Codex
from support.harnesses import JOB, install
from support.hosts import MODERN, TOKEN, HttpServer, official_client, text_of
from support.messages import call
from support.teams import crew

pytestmark = pytest.mark.needs_downloads

DEFAULT_URL = "http://127.0.0.1:8081/mcp"


@pytest.mark.parametrize("revision", ["legacy", "modern"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_official_client_runs_waits_for_views_and_stops_tasks(covey, transport, revision):
    if transport == "http":
        target = [HttpServer(covey, crew()).url, TOKEN]
    else:
        target = [covey.binary, "serve", "mcp", covey.save(crew())]
    host = official_client(covey, revision, *target)
    run = host.run
    assert run.event("connected")["version"] == {"legacy": "2025-11-25", "modern": MODERN}[revision]
    assert {"run_background_agent", "worker"} < host.tools().keys()

    sheep = host.spawn("worker", "count sheep")
    waiting = host.begin("wait_background_agents")
    assert run.event(None, method="notifications/progress")["params"]["message"].startswith(
        "worker"
    )
    run.actor("count sheep").say("twelve, 열둘")
    assert json.loads(text_of(host.result(waiting)))["tasks"][0]["output"] == "twelve, 열둘"
    assert "twelve, 열둘" in host.call("view_background_agent", task_id=sheep)

    goats = host.spawn("worker", "count goats")
    request = run.actor("count goats").arrive()
    assert host.call("stop_background_agent", task_id=goats).endswith("stopped.")
    assert request.is_disconnected(PATIENCE_SECONDS)

    asked = host.begin("worker", message="count hens")
    run.actor("count hens").say("five")
    assert host.result(asked)["structuredContent"]["response"].startswith("five")

    asked = host.begin("worker", message="count stars")
    request = run.actor("count stars").arrive()
    host.cancel(asked)
    assert request.is_disconnected(PATIENCE_SECONDS)
    host.leave()


def set_up(covey, line, url=DEFAULT_URL):
    covey.environment["PATH"] += f":{covey.binary.parent}"
    covey.launch("-c", line.replace(DEFAULT_URL, url), program="sh").finish()


def count_sheep(run, prefix):
    host = run.actor(JOB)
    started = host.do(call(f"{prefix}run_background_agent", agent="worker", task="count sheep"))
    assert re.search(TASK_ID, started), started
    host.send(call(f"{prefix}wait_background_agents"))
    run.actor("count sheep").say("twelve")
    assert '"output":"twelve"' in host.results()[0]
    host.say("There are twelve.")
    assert run.finish().stdout == "There are twelve.\n"


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_claude_code_starts_a_task_and_gets_its_result(covey, model, transport):
    install(covey, model, ClaudeCode())
    if transport == "http":
        line = manual.command("docs/serving.md", "claude mcp add --transport")
        set_up(covey, line, HttpServer(covey, crew()).url)
    else:
        covey.save(crew())
        set_up(covey, manual.command("docs/serving.md", "claude mcp add covey"))
    flags = shlex.split("--model claude-sonnet-4-6 --allowedTools mcp__covey --print")
    count_sheep(covey.launch(*flags, program="claude", stdin=JOB.encode()), "mcp__covey__")


def save_environment(covey):
    names = covey.environment.keys() - {"PATH", "HOME"}
    lines = [f"{name}={covey.environment[name]}\n" for name in names]
    (covey.directory / ".env").write_text("".join(lines))


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_codex_starts_a_task_and_gets_its_result(covey, model, transport):
    install(covey, model, Codex())
    if transport == "http":
        line = manual.command("docs/serving.md", "codex mcp add covey --url")
        set_up(covey, line, HttpServer(covey, crew()).url)
    else:
        covey.save(crew())
        save_environment(covey)
        set_up(covey, manual.command("docs/serving.md", "codex mcp add covey -- "))
    flags = ["exec", "--skip-git-repo-check", "--model", "gpt-5.5"]
    # The test's model does not search for tools, and no one is there to approve their calls.
    for setting in ('omit_tools_from=["deferred"]', 'default_tools_approval_mode="approve"'):
        flags += ["--config", f"mcp_servers.covey.{setting}"]
    flags += ["--config", "mcp_servers.covey.required=true"]
    count_sheep(covey.launch(*flags, "-", program="codex", stdin=JOB.encode()), "")
