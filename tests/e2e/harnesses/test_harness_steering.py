"""Messages, budgets and resuming, on the real CLIs."""

import pytest
from support import PATIENCE_SECONDS
from support.claude_code import ClaudeCode
from support.harnesses import JOB, each_harness, harness_team, install
from support.messages import Usage

SONNET_PRICES = {"input": 3, "cache_read": 0.3, "cache_write": 3.75, "output": 15}


@pytest.fixture(autouse=True)
def _installed(covey, model, cli):
    install(covey, model, cli)


def message(run, task, text):
    return run.root.call("message_background_agent", task_id=task.id, message=text)


def times_told(task, text):
    """A CLI may put a message that comes in the middle of a turn anywhere in the conversation."""
    return str(task.request.body).count(text)


def tokens(usage):
    return usage["input_tokens"], usage["output_tokens"]


@each_harness
def test_it_is_steered_while_it_runs_and_continued_once_it_has_ended(covey, model, project, cli):
    (project / "secret.txt").write_text("a private matter")
    run = covey.start(harness_team(cli), "--yolo")
    coder = run.root.spawn("coder", JOB)
    coder.arrive()
    message(run, coder, "/help with @secret.txt and the voles")
    coder.do(cli.shell("true"))
    # opencode takes messages only between its turns.
    assert times_told(coder, "/help with @secret.txt and the voles") == (cli.type != "opencode")

    message(run, coder, "Count the marmots.")
    coder.say("Finished, I thought.")
    assert times_told(coder, "Count the marmots.") == 1
    assert run.root.collect(coder, "First answer.")["output"] == "First answer."

    assert "continues" in message(run, coder, "Say more.")
    assert "First answer." in coder.request.texts("assistant")
    told = [times_told(coder, text) for text in (JOB, "the voles", "the marmots", "Say more.")]
    assert told == [1, 1, 1, 1]
    assert times_told(coder, "a private matter") == 0
    assert run.root.collect(coder, "Second answer.")["output"] == "Second answer."
    run.conclude()

    first, second = run.events("task_finished")
    ledger = model.ledger(JOB)
    assert (first["notes"], second["notes"]) == ([], [])
    assert tokens(second["usage"]) == (ledger.whole_input, ledger.output)
    if cli.type == "claude-code":
        assert second["cost"] == pytest.approx(ledger.cost(SONNET_PRICES))


@each_harness
def test_after_sigkill_it_resumes_its_own_session(covey, model, processes, cli):
    team = harness_team(cli)
    killed = covey.start(team, "--yolo")
    coder = killed.root.spawn("coder", JOB)
    task_id = coder.id
    killed.root.say("Later.")
    killed.event("message_added", message="Later.")
    coder.do(cli.shell("echo $((6 * 7)) voles"))
    cut_short = coder.arrive()
    cut_short.usage = Usage()
    coder.send(cli.shell(processes.command()))
    processes.await_start()
    killed.event("token_usage", task_id=task_id)
    killed.kill_and_await_children()
    assert processes.survivors(PATIENCE_SECONDS) == []

    run = covey.start(team, "--yolo", "--session", "-1", messages=())
    coder = run.actor(JOB)
    assert times_told(coder, "42 voles") == 1
    assert times_told(coder, "You were interrupted") == 1
    coder.say("Done at last.")
    assert [task["output"] for task in run.root.request.noticed] == ["Done at last."]
    run.conclude()

    ledger = model.ledger(JOB)
    usage = run.event("task_finished", task_id=task_id)["usage"]
    assert tokens(usage) == (ledger.whole_input, ledger.output)


@each_harness
def test_it_fails_at_the_usage_that_spends_its_budget_and_keeps_its_output(covey, model, cli):
    def play(exchange):
        if exchange.request.subject != JOB:
            return False
        step = len(model.requests(JOB))
        exchange.usage = Usage(fresh_input=100, output=900)
        return step <= 2 and exchange.reply(f"Step {step}.", cli.shell("true"))

    model.play(play)
    run = covey.start(harness_team(cli), "--yolo")
    run.root.call("run_background_agent", agent="coder", task=JOB, max_tokens=1500)
    outcome = run.actor(JOB).outcome

    assert (outcome["status"], outcome["limit"]) == ("failed", "max_tokens")
    assert outcome["output"] == "Step 1.\n\nStep 2."
    # If no call was running as it was stopped, it may have sent one more request of that size.
    estimated = outcome["usage"].get("estimated_requests", 0)
    assert estimated <= 1
    assert tokens(outcome["usage"]) == (200 + 1000 * estimated, 1800)


@pytest.mark.parametrize("cli", [ClaudeCode()], ids=["claude-code"])
@pytest.mark.needs_downloads
def test_what_it_was_sent_before_it_ever_ran_is_in_its_first_request(covey, cli):
    run = covey.start(harness_team(cli), "--max-harnesses", "1")
    first, coder = run.root.spawn_all("coder", ["[job first]", JOB])
    run.root.stop(coder)
    message(run, coder, "Try again.")
    message(run, coder, "Be brief.")
    run.root.collect(first, "Done.")
    assert f"{JOB}\n\nTry again.\n\nBe brief." in "".join(coder.request.texts("user"))
