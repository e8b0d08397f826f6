"""A CLI that misbehaves. A script stands in for it, as no real one does so on demand."""

import json
import os

import pytest
from support.claude_code import ClaudeCode
from support.harnesses import harness_team
from support.keys import KEYS
from support.opencode import save

TEAM = harness_team(ClaudeCode())
RESULT = json.dumps({"type": "result", "is_error": False, "result": "Done."})
DELTA = json.dumps({"type": "stream_event", "event": {"delta": {"text": "Half of it"}}})


def outcome_of(covey, *flags, task="job"):
    run = covey.start(TEAM, *flags)
    outcome = run.root.spawn("coder", task).outcome
    run.root.wait()
    run.conclude()
    return outcome


@pytest.mark.usefixtures("stand_in")
def test_a_missing_cli_says_how_to_install_it(covey):
    outcome = outcome_of(covey)
    assert outcome["status"] == "failed"
    assert "npm install -g @anthropic-ai/claude-code" in outcome["error"]


@pytest.mark.parametrize(
    ("script", "causes"),
    [
        (
            r"printf '\033[91mbad\033[0m flag' >&2; exit 2",
            ["exited with code 2", "ends with: bad flag"],
        ),
        ("exit 0", ["exited with code 0 without giving a result"]),
        ("kill -SEGV $$", ["Segmentation fault"]),
        (r"printf 'Welcome! \377\033[2J\n[1]\nnot JSON'", ["it last printed: not JSON"]),
        ("seq 100000 >&2; echo $ANTHROPIC_API_KEY >&2", ["99999 100000 [redacted]"]),
        ("yes | tr -d '\\n'", ["a line of over 64 MiB"]),
    ],
    ids=["crash", "no result", "signal", "garbage", "long stderr", "endless line"],
)
def test_a_cli_that_gives_no_result_fails_with_the_cause(covey, stand_in, script, causes):
    stand_in(f"ulimit -c 0; echo '{DELTA}'; {script}")
    outcome = outcome_of(covey)
    assert (outcome["status"], outcome["output"]) == ("failed", "Half of it")
    assert all(cause in outcome["error"] for cause in causes), outcome["error"]
    assert len(outcome["error"]) < 2000


@pytest.mark.parametrize("chatter", ["exec sleep 300", "while sleep 0.05; do echo noise; done"])
def test_a_cli_with_no_events_is_stalled(covey, stand_in, chatter):
    stand_in(chatter)
    team = {"agents": {"root": TEAM["agents"]["coder"]}}
    run = covey.start(team, "--idle-timeout", "300ms").finish(1)
    assert "claude-code: stalled" in run.event("error")["error"]


@pytest.mark.parametrize(
    "script",
    [
        f"echo '{RESULT}'; exit 1",
        f"echo '{RESULT}'; exec sleep 300",
        f"""echo '{{"type":"novel"}}'; echo garbage; printf '%s' '{RESULT}'""",
        f"""printf '{{"type":"novel","data":"%05000000d"}}\\n' 0; echo '{RESULT}'""",
    ],
    ids=["exit code 1", "never exits", "unknown event", "5 MB line"],
)
def test_a_result_stands_whatever_else_happens(covey, stand_in, script):
    stand_in(script)
    outcome = outcome_of(covey)
    assert (outcome["status"], outcome["output"]) == ("completed", "Done.")


def test_an_error_subtype_fails_the_task_even_without_the_flag(covey, stand_in):
    result = {"type": "result", "subtype": "error_max_turns", "is_error": False, "result": ""}
    stand_in(f"echo '{json.dumps(result)}'")
    outcome = outcome_of(covey)
    assert outcome["status"] == "failed"
    assert outcome["error"] == "claude-code: it ended with the result 'error_max_turns'"


def test_endless_retries_are_shown_and_then_ended(covey, stand_in):
    retry = json.dumps({"type": "system", "subtype": "api_retry", "error_status": 500})
    stand_in(f"while echo '{retry}'; do sleep 0.01; done")
    run = covey.start(TEAM)
    coder = run.root.spawn("coder", "job")
    assert "HTTP 500: error (gave up after 5 tries)" in coder.outcome["error"]
    assert len(run.events("warning", task_id=coder.id)) == 4


def test_an_unknown_request_is_refused_and_not_left_waiting(covey, stand_in, project):
    request = json.dumps({"type": "control_request", "request_id": "r", "request": {}})
    stand_in(f"read -r task; echo '{request}'; head -n 1 > answer; echo '{RESULT}'")
    outcome_of(covey)
    answer = json.loads((project / "answer").read_text())["response"]
    assert (answer["request_id"], answer["subtype"]) == ("r", "error")


def test_a_long_task_goes_whole_on_stdin_and_never_in_the_arguments(covey, stand_in, project):
    task = "--help\n" + "한글 'quoted' $(true) " * 20000
    stand_in(f"""echo "$@" > arguments; head -n 1 > input; echo '{RESULT}'""")
    outcome_of(covey, task=task)
    assert json.loads((project / "input").read_text())["message"]["content"] == task
    assert "--help" not in (project / "arguments").read_text()


def test_a_key_that_a_cli_prints_is_masked(covey, stand_in):
    key = KEYS["anthropic"]
    blocks = [
        {"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": f"echo {key}"}},
        {"type": "tool_result", "tool_use_id": "a", "content": key},
        {"type": "text", "text": f"It is {key}."},
    ]
    event = json.dumps({"type": "assistant", "message": {"role": "assistant", "content": blocks}})
    stand_in(f"echo '{event}'; echo '{RESULT}'")
    assert outcome_of(covey)["output"] == "It is [redacted]."


def test_max_harnesses_queues_the_rest(covey, stand_in, project):
    os.mkfifo(project / "gate")
    stand_in(f"echo '{DELTA}'; head -n 1 gate > /dev/null; echo '{RESULT}'")
    run = covey.start(TEAM, "--max-harnesses", "1")
    first, dropped, last = run.root.spawn_all("coder", ["first", "dropped", "last"])
    run.event("agent_choice", task_id=first.id)
    assert run.root.list().count("Status:  queued") == 2

    run.root.stop(dropped)
    for task in (first, last):
        run.event("agent_choice", task_id=task.id)
        (project / "gate").write_text("go\n")
        assert task.outcome["status"] == "completed"
    assert run.events("agent_choice", task_id=dropped.id) == []


def test_a_killed_covey_leaves_no_process_of_a_harness(covey, stand_in, processes):
    stand_in(processes.command())
    run = covey.start(TEAM)
    run.root.spawn("coder", "job")
    processes.await_start()
    run.process.kill()
    run.finish(-9)
    assert processes.survivors(after_seconds=60) == []


@pytest.mark.parametrize("spelling", ["link", "home/"])
def test_the_users_own_plugin_is_theirs_however_home_is_spelled(covey, stand_in, spelling):
    events = [("text", {"text": "Done."}), ("step_finish", {"reason": "stop"})]
    lines = [f"echo '{json.dumps({'type': kind, 'part': part})}'" for kind, part in events]
    stand_in("; ".join(lines), program="opencode")
    save(covey.home / ".opencode/plugin/mine.js", "")
    (covey.home.parent / "link").symlink_to(covey.home)
    covey.environment["HOME"] = f"{covey.home.parent}/{spelling}"
    covey.directory = covey.home / "work"
    covey.directory.mkdir()
    run = covey.start({"agents": {"root": {"harness": {"type": "opencode"}}}})
    assert run.finish().events("error") == []


def test_doctor_tells_what_is_installed_broken_or_missing(covey, stand_in):
    stand_in("echo 'warning from 0.0.1'; echo '9.9.9 (Claude Code)'", version=None)
    stand_in("echo 'cannot load module' >&2; exit 1", program="codex", version=None)
    stand_in("exit 7", program="pi", version=None)
    del covey.environment["OPENAI_API_KEY"]
    report = " ".join(covey.launch("doctor").finish().stdout.split())

    assert "ANTHROPIC_API_KEY set OPENAI_API_KEY not set" in report
    assert "claude-code 9.9.9 (tested: " in report
    assert "cannot load module npm install -g @openai/codex@" in report
    assert "it exited with code 7" in report
    assert "opencode not installed" in report
    assert "npm install -g opencode-ai@" in report


@pytest.mark.usefixtures("stand_in")
def test_doctor_lists_each_key_once_and_apart_from_its_state(covey):
    keys = covey.launch("doctor").finish().stdout.split("\n\n")[0].splitlines()[1:]
    states = dict(line.split(maxsplit=1) for line in keys)

    assert len(states) == len(keys)
    assert set(states.values()) == {"set", "not set"}
    assert states["OVH_AI_ENDPOINTS_ACCESS_TOKEN"] == "not set"


LED_TEAM = {
    "agents": {
        "root": {**TEAM["agents"]["coder"], "sub_agents": ["coder"]},
        "coder": TEAM["agents"]["coder"],
    }
}


def tool_request(name, **arguments):
    parameters = {"name": name, "arguments": arguments, "_meta": {"progressToken": name}}
    return json.dumps({"jsonrpc": "2.0", "id": name, "method": "tools/call", "params": parameters})


def test_a_leader_that_is_silent_while_it_waits_has_not_stalled(covey, project, stand_in):
    stand_in(rf"""
        tick() {{ while echo '{{"type":"system"}}'; do sleep 0.1; done; }}
        case "$*" in *--mcp-config*) tick & ;; *) tick ;; esac
        ticker=$!
        bridge=$(echo "$*" | sed -E 's/.*"command":"([^]]*)].*/\1/; s/"args":.|[",]/ /g')
        {{
            echo '{tool_request("run_background_agent", agent="coder", task="job")}'
            echo '{tool_request("wait_background_agents", timeout=3)}'
            while read -r line; do echo "$line" >> heard; done
        }} | $bridge | while read -r line; do
            case $line in
                *'"progressToken":"wait'*) kill $ticker 2> /dev/null ;;
                *timed_out*) echo '{RESULT}' ;;
            esac
        done
    """)
    run = covey.start(LED_TEAM, "--idle-timeout", "1500ms")
    run.await_text("Done.")
    assert "interrupt" not in (project / "heard").read_text()


def test_a_leader_that_did_not_get_its_task_tools_fails(covey, stand_in):
    start = json.dumps({"type": "system", "subtype": "init", "mcp_servers": []})
    stand_in(f"echo '{start}'; echo '{RESULT}'")
    assert "did not connect to its task tools" in covey.start(LED_TEAM).finish(1).stderr
