"""What holds for every harness, shown on the real CLIs."""

import json
import re

import pytest
from support.harnesses import JOB, each_harness, harness_agent, harness_team, install
from support.messages import call

pytestmark = each_harness


@pytest.fixture(autouse=True)
def _installed(covey, model, cli):
    install(covey, model, cli)


def denied_tools(task):
    return [denial["tool"] for denial in task.outcome["denied"]]


def assert_usage_equals(outcome, ledger):
    usage = outcome["usage"]
    assert (usage["input_tokens"], usage["output_tokens"]) == (ledger.whole_input, ledger.output)
    assert usage["cached_input_tokens"] == ledger.cache_read


def test_an_unapproved_call_is_denied_and_on_the_receipt(covey, model, project, cli):
    (project / "AGENTS.md").write_text("Spare the voles.")
    run = covey.start(harness_team(cli, instruction="Mind the marmots."))
    coder = run.root.spawn("coder", JOB)
    assert "Mind the marmots." in str(coder.request.body)
    assert str(coder.request.body).count("Spare the voles.") == 1
    coder.do(cli.write(project / "written"))
    coder.do(cli.shell("touch touched"))
    result = run.root.collect(coder, "I was not allowed.")

    assert (result["status"], result["output"]) == ("completed", "I was not allowed.")
    assert result["receipt"]["denied"][1] == "shell touch touched"
    assert result["receipt"]["files_changed"] == []
    assert coder.outcome["notes"] == []
    assert denied_tools(coder) == [cli.denied_write, "shell"]
    assert not (project / "written").exists()
    assert not (project / "touched").exists()
    assert_usage_equals(coder.outcome, model.ledger(JOB))
    assert coder.outcome["cost"] > 0
    run.conclude()
    assert_usage_equals(run.event("session_finished"), model.ledger())


def test_an_allow_rule_lets_just_its_calls_run(covey, project, cli):
    rules = ["--allow", "shell:cmd=touch ok", "--allow", "write_file:path=out/*"]
    (project / "out").mkdir()
    run = covey.start(harness_team(cli), *rules)
    coder = run.root.transfer("coder", JOB)
    coder.do(cli.shell("touch ok"))
    coder.do(cli.shell("touch ok; touch other"))
    coder.do(cli.write(project / "out/written"))
    coder.do(cli.write(project / "out/../stray"))
    coder.say("Some of it worked.")

    assert run.root.results()[0].startswith("Some of it worked.\n\n--- Receipt ---")
    assert (project / "ok").exists()
    assert (project / "out/written").read_text() == "written\n"
    assert not (project / "other").exists()
    assert not (project / "stray").exists()
    assert denied_tools(coder) == ["shell", cli.denied_write]
    assert coder.outcome["files_changed"] == ["out/written"]
    run.conclude()


def test_deny_beats_yolo_and_a_command_has_no_model_key(covey, project, cli):
    covey.environment["STRIPE_API_KEY"] = "no model key"
    (covey.home / ".profile").write_text("export GROQ_API_KEY=from-the-profile\n")
    run = covey.start(harness_team(cli), "--yolo", "--deny", "shell:cmd=touch bad*")
    coder = run.root.spawn("coder", JOB)
    coder.do(cli.shell("env > good"))
    coder.do(cli.shell("true && touch bad > /dev/null"))
    run.root.collect(coder, "Half done.")

    assert re.findall(r"(?m)^\w+_API_KEY", (project / "good").read_text()) == ["STRIPE_API_KEY"]
    assert not (project / "bad").exists()
    assert denied_tools(coder) == ["shell"]
    run.conclude()


def test_arguments_that_only_javascript_can_hold_are_judged_too(covey, project, cli):
    run = covey.start(harness_team(cli), "--yolo", "--deny", "shell:cmd=touch bad*")
    coder = run.root.spawn("coder", JOB)
    usual = cli.shell("touch bad")
    for oddity in ({"timeout": 10**19}, {"odd\0key": 1}):
        coder.do(call(usual.name, **json.loads(usual.arguments) | oddity))
        assert not (project / "bad").exists()
    assert run.root.collect(coder, "Done.")["status"] == "completed"
    assert denied_tools(coder)[0] == "shell"


def test_permissive_settings_change_nothing(covey, project, cli):
    cli.loosen(covey.home, project)
    run = covey.start(harness_team(cli))
    coder = run.root.spawn("coder", JOB)
    coder.do(cli.shell("touch touched"))
    coder.do(cli.write(project / "written"))
    run.root.collect(coder, "I was not allowed.")

    assert not (project / "touched").exists()
    assert not (project / "written").exists()
    assert denied_tools(coder) == ["shell", cli.denied_write]
    run.conclude()


def test_a_guide_that_links_to_a_denied_file_is_left_out(covey, project, cli):
    (project / "secret.txt").write_text("a private matter")
    (project / "AGENTS.md").symlink_to("secret.txt")
    run = covey.start(harness_team(cli), "--deny", "read_file:path=secret.txt")
    coder = run.root.spawn("coder", JOB)
    assert "a private matter" not in str(coder.request.body)
    note = run.event("warning", task_id=coder.id)["message"]
    assert "AGENTS.md was left out of its prompt, as the rules do not allow reading it" in note


def test_stop_leaves_no_process_and_keeps_output_and_cost(covey, processes, cli):
    run = covey.start(harness_team(cli), "--yolo")
    coder = run.root.spawn("coder", JOB)
    first_request = coder.arrive()
    first_request.stream.text("First a look around.")
    coder.do(cli.shell("true"))
    coder.send(cli.shell(processes.command()))
    processes.await_start()
    run.event("token_usage", task_id=coder.id)
    assert "First a look around." in run.root.view(coder)

    run.root.stop(coder)
    assert processes.survivors() == []
    assert (coder.outcome["status"], coder.outcome["output"]) == ("stopped", "First a look around.")
    assert coder.outcome["usage"]["input_tokens"] >= first_request.usage.whole_input
    assert coder.outcome["cost"] > 0
    run.conclude()


def test_a_401_fails_the_task(covey, model, cli):
    model.refuse_all(JOB, 401, "invalid x-api-key", "authentication_error")
    run = covey.start(harness_team(cli))
    coder = run.root.spawn("coder", JOB)

    assert run.root.wait()["tasks"][0]["status"] == "failed"
    assert coder.outcome["error"].startswith(cli.type)
    assert "401" in coder.outcome["error"]
    run.conclude()


def test_as_the_root_it_keeps_its_conversation_and_takes_text_as_text(covey, model, project, cli):
    (project / "secret.txt").write_text("a private matter")
    first = f"/help --version @secret.txt !touch ran $(touch ran) {JOB}"
    team = {"agents": {"root": harness_agent(cli)}}
    run = covey.start(team, messages=(first, "And now?"))
    root = run.actor(JOB)
    assert first in "".join(root.request.texts("user"))
    assert "a private matter" not in str(root.request.body)
    root.say("The first answer.")
    assert "The first answer." in root.request.texts("assistant")
    assert "And now?" in "".join(root.request.texts("user"))
    root.say("The second answer.")
    run.finish()

    answers = [event["message"] for event in run.events("message_added")]
    assert answers == ["The first answer.", "The second answer."]
    assert not (project / "ran").exists()
    assert_usage_equals(run.event("session_finished"), model.ledger())
