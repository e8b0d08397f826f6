"""Command and builtin hooks, which are real shell commands here."""

import json
import shlex
import subprocess

import pytest
from support import both_runners
from support.harnesses import JOB, each_harness, harness_team, install
from support.messages import shell, write
from support.run import PROMPT
from support.teams import crew, solo


def command(script, **settings):
    return {"type": "command", "command": script, **settings}


def answering(**answer):
    return command(f"printf %s {shlex.quote(json.dumps(answer))}")


def specific(**fields):
    return answering(hook_specific_output=fields)


def on_tool(*hooks, matcher="*"):
    return [{"matcher": matcher, "hooks": list(hooks)}]


LOG = command("cat >> hooks.log")
FORBID = command("echo not today >&2; exit 2", name="veto")


def logged(project):
    return [json.loads(line) for line in (project / "hooks.log").read_text().splitlines()]


def test_hooks_run_in_the_order_of_events_and_are_told_the_facts(covey, project):
    plain = ["session_start", "user_prompt_submit", "turn_start", "before_llm_call"]
    plain += ["after_llm_call", "turn_end", "stop", "on_user_input", "session_end"]
    hooks = {name: [LOG] for name in plain}
    hooks |= {name: on_tool(LOG) for name in ("pre_tool_use", "post_tool_use")}
    run = covey.start(solo("shell", hooks=hooks), "--yolo")
    run.root.do(shell("echo '$(touch ran)'"))
    run.conclude("The answer.")

    request = ["turn_start", "before_llm_call", "after_llm_call"]
    assert [entry["hook_event_name"] for entry in logged(project)] == [
        *["session_start", "user_prompt_submit"],
        *[*request, "pre_tool_use", "post_tool_use", "turn_end"],
        *[*request, "turn_end", "stop", "on_user_input", "session_end"],
    ]
    facts = {entry["hook_event_name"]: entry for entry in logged(project)}
    assert facts["user_prompt_submit"]["prompt"] == PROMPT
    assert facts["pre_tool_use"]["tool_input"] == {"cmd": "echo '$(touch ran)'"}
    assert facts["post_tool_use"]["tool_response"].strip() == "$(touch ran)"
    assert facts["stop"]["stop_response"] == "The answer."
    assert facts["stop"]["session_id"] == run.event("session_finished")["session_id"]
    assert not (project / "ran").exists()


BLOCKERS = {
    "exit 2": (FORBID, "not today"),
    "deny": (specific(permission_decision="deny", permission_decision_reason="no"), "(no)"),
    "camel case": (answering(hookSpecificOutput={"permissionDecision": "deny"}), "pre_tool_use"),
    "Block": (answering(decision="Block", reason="never"), "never"),
    "block": (answering(decision="block", reason="never"), "never"),
    "continue": (answering(**{"continue": False, "stop_reason": "halt"}), "halt"),
    "byte order mark": (command(r"""printf '\357\273\277{"continue": false}'"""), "pre_tool_use"),
    "failure": (command("exit 1"), "exited with code 1"),
    "missing program": (command("no-such-program"), "exited with code 127"),
    "broken JSON": (command("echo '{oops'"), "it failed"),
    "unknown decision": (specific(permission_decision="maybe"), "not allow, deny or ask"),
    "timeout": (command("sleep 1000", timeout=1), "took longer than 1s"),
    "flood": (command("yes"), "more than 16 MiB"),
}


@pytest.mark.parametrize(("hook", "reason"), BLOCKERS.values(), ids=BLOCKERS)
def test_a_hook_blocks_a_call_even_under_yolo(covey, project, hook, reason):
    run = covey.start(solo("filesystem", hooks={"pre_tool_use": on_tool(hook)}), "--yolo")
    assert reason in run.root.do(write("file"))
    assert reason in run.event("tool_call_denied")["cause"]
    run.conclude()
    assert not (project / "file").exists()


def test_a_matcher_covers_the_whole_name(covey, project):
    hooks = {"tool_guard": on_tool(FORBID, matcher="shell|write")}
    run = covey.start(solo("filesystem", "shell", hooks=hooks), "--yolo")
    run.root.do_all([write("written"), shell("touch touched")])
    run.conclude()
    assert (project / "written").exists()
    assert not (project / "touched").exists()


@both_runners
def test_the_tool_hooks_of_an_agent_bind_every_task_below_it(covey, project):
    team = crew("shell")
    team["agents"]["root"]["hooks"] = {"pre_tool_use": on_tool(LOG, FORBID, matcher="shell")}
    run = covey.start(team, "--yolo")
    worker = run.root.spawn("lead", "Lead").spawn("worker", "Work")
    assert "not today" in worker.do(shell("touch touched"))
    worker.say("It was blocked.")

    assert [denial["tool"] for denial in worker.outcome["denied"]] == ["shell"]
    assert not (project / "touched").exists()
    assert (logged(project)[0]["agent_name"], logged(project)[0]["task_id"]) == (
        "worker",
        worker.id,
    )


def test_a_hook_approves_for_its_own_agent_alone_and_never_against_a_deny_rule(covey, project):
    team = crew("shell")
    allow = on_tool(specific(permission_decision="allow"), matcher="shell")
    team["agents"]["root"]["hooks"] = {"permission_request": allow, "pre_tool_use": allow}
    run = covey.start(team, "--deny", "shell:cmd=touch denied")
    run.root.do_all([shell("touch own"), shell("touch denied")])
    run.root.spawn("worker", "Work").do(shell("touch below"))
    assert [name for name in ("own", "denied", "below") if (project / name).exists()] == ["own"]


def test_a_rewritten_call_is_judged_as_it_will_run(covey, project):
    rewrite = on_tool(specific(updated_input={"path": "secret"}))
    team = solo("filesystem", hooks={"tool_input_transform": rewrite})
    run = covey.start(team, "--allow", "write_file:path=public")
    run.root.do(write("public"))
    assert run.event("tool_call_denied")["arguments"] == {"path": "secret", "content": "written"}
    run.conclude()

    run = covey.start(team, "--yolo")
    run.root.do(write("public"))
    run.conclude()
    assert (project / "secret").read_text() == "written"
    assert not (project / "public").exists()


def test_hooks_rewrite_a_result_and_add_to_it(covey):
    hooks = {
        "tool_response_transform": on_tool(specific(updated_tool_response="rewritten")),
        "post_tool_use": on_tool(command("echo added")),
    }
    run = covey.start(solo("shell", hooks=hooks), "--yolo")
    assert run.root.do(shell("echo original")) == "rewritten\n\nadded"


@both_runners
def test_a_block_after_a_call_fails_that_task_and_withholds_the_result(covey, model):
    run = covey.start(crew("shell", hooks={"post_tool_use": on_tool(FORBID)}), "--yolo")
    worker = run.root.spawn("worker", "Work")
    worker.send(shell("echo $((6 * 7))00"))
    assert worker.outcome["status"] == "failed"
    assert worker.outcome["error"] == "blocked by the post_tool_use hook 'veto' (not today)"
    assert "4200" not in run.event("tool_call_response", task_id=worker.id)["response"]


@pytest.mark.parametrize("event", ["user_prompt_submit", "before_llm_call"])
def test_a_blocked_prompt_never_reaches_the_model(covey, model, event):
    run = covey.start(solo(hooks={event: [FORBID]})).finish(1)
    assert run.event("stream_stopped")["reason"] == "hook_blocked"
    assert model.requests() == []


def test_what_hooks_print_reaches_the_model_once(covey):
    hooks = {
        "session_start": [command("echo $WHO $1", env={"WHO": "from"}, args=["the start"])],
        "turn_start": [command("echo x >> count; echo request $(wc -l < count)")],
    }
    run = covey.start(solo("think", hooks=hooks))
    assert run.root.request.system.endswith("from the start\n\nrequest 1")
    run.root.call("think", thought="hm")
    assert run.root.request.system.endswith("from the start\n\nrequest 2")


@pytest.mark.parametrize(("on_error", "warnings"), [("warn", 1), ("ignore", 0)])
def test_a_failing_observer_does_not_stop_the_run(covey, on_error, warnings):
    hook = command("echo broken >&2; exit 3", on_error=on_error, name="notify")
    run = covey.start(solo(hooks={"stop": [hook]})).conclude()
    message = "the stop hook 'notify' failed: it exited with code 3: broken"
    assert len(run.events("warning", message=message)) == warnings


@both_runners
def test_a_parent_hears_how_its_task_ended(covey, project):
    team = crew(hooks={"on_error": [LOG]})
    team["agents"]["root"]["hooks"] = {"subagent_stop": [LOG]}
    run = covey.start(team)
    run.root.transfer("worker", "Work").fail("out of order")
    run.conclude()
    error, stop = logged(project)
    assert "out of order" in error["notification_message"]
    assert (stop["agent_name"], stop["reason"]) == ("worker", "failed")


def test_stop_ends_a_hook_that_is_deciding(covey, project, processes):
    hooks = {"pre_tool_use": on_tool(command(processes.command()))}
    run = covey.start(crew("filesystem", hooks=hooks), "--yolo")
    worker = run.root.spawn("worker", "Work")
    worker.send(write("file"))
    processes.await_start()
    run.root.stop(worker)
    assert processes.survivors() == []
    assert worker.outcome["status"] == "stopped"
    assert not (project / "file").exists()


def test_builtin_hooks_add_context_and_limit_iterations(covey, project):
    subprocess.run(["git", "init", "--quiet"], cwd=project, check=True)
    hooks = {
        "turn_start": [{"type": "builtin", "command": "add_git_status"}],
        "before_llm_call": [{"type": "builtin", "command": "max_iterations", "args": ["1"]}],
    }
    run = covey.start(solo("shell", hooks=hooks), "--yolo")
    assert "?? team.yaml" in run.root.request.system
    run.root.send(shell("true"))
    assert "the limit is 1 model calls" in run.finish(1).stderr


@pytest.mark.parametrize(("files", "is_cut"), [(20, False), (300, True)])
def test_a_builtin_hook_says_where_it_cut_what_git_printed(covey, project, files, is_cut):
    for number in range(files):
        (project / f"{number}.txt").write_text("text\n")
    for command in (["init", "--quiet"], ["add", "--intent-to-add", "."]):
        subprocess.run(["git", *command], cwd=project, check=True)
    hooks = {"turn_start": [{"type": "builtin", "command": "add_git_diff", "args": ["full"]}]}
    system = covey.start(solo(hooks=hooks)).root.request.system
    assert "+text" in system
    assert ("[The rest is left out" in system) == is_cut


@pytest.mark.parametrize(
    ("hooks", "complaint"),
    [
        ({"pre_tool_us": []}, "did you mean 'pre_tool_use'?"),
        ({"stop": [{"type": "command"}]}, "needs 'command'"),
        ({"stop": [{"type": "builtin", "command": "add_dat"}]}, "did you mean 'add_date'?"),
        ({"tool_guard": on_tool(LOG, matcher="*_file")}, "regular expression"),
        ({"tool_guard": on_tool({"type": "model", "prompt": "Safe?"})}, "less safe"),
        ({"skill_content_guard": [LOG]}, "less safe"),
    ],
    ids=str,
)
def test_a_hook_that_could_not_do_its_job_is_an_error(covey, hooks, complaint):
    assert complaint in covey.check(solo(hooks=hooks), exit_code=1)


@each_harness
def test_a_guard_binds_a_harness(covey, model, project, cli):
    install(covey, model, cli)
    team = harness_team(cli)
    team["agents"]["root"]["hooks"] = {"pre_tool_use": on_tool(FORBID, matcher="shell")}
    run = covey.start(team, "--yolo")
    coder = run.root.spawn("coder", JOB)
    coder.do(cli.shell("touch touched"))
    run.root.collect(coder, "It was blocked.")
    assert [denial["tool"] for denial in coder.outcome["denied"]] == ["shell"]
    assert not (project / "touched").exists()
