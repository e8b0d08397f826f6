"""The budget of the teams that covey supplies, and the terminal UI's offer to raise one."""

import pytest
import yaml
from support import both_runners
from support.claude_code import ClaudeCode
from support.harnesses import JOB, install
from support.messages import Usage, call
from support.run import PROMPT
from support.teams import crew, solo, with_model

PRICES = {"input": 1000, "output": 0}


def spend(actor, tokens):
    actor.exchange.usage = Usage(fresh_input=tokens - 100, output=100)
    actor.send(call("list_background_agents"))


@pytest.mark.parametrize(
    ("name", "tokens", "limit"),
    [("gpt-6.2-sol", 5_000_000, "max_cost"), ("home-made", 20_000_000, "max_tokens")],
)
def test_the_built_in_team_has_a_budget_whatever_its_model(covey, name, tokens, limit):
    run = covey.launch("run", "--json", "--model", f"openai/{name}", PROMPT)
    spend(run.root, tokens)
    assert run.finish(1).event("error")["code"] == limit


def test_init_writes_a_budget(covey, project):
    covey.command("init")
    budget = yaml.safe_load((project / "covey.yaml").read_text())["budget"]
    assert budget == {"max_cost": 10, "max_tokens": 20_000_000}


@both_runners
def test_tasks_wait_for_a_raise_which_a_resume_keeps(terminal, covey, runner):
    team = {**with_model(crew("think"), cost=PRICES), "budget": {"max_cost": 50}}
    if runner == "remote":
        covey.start_worker(covey.save(team))
    terminal.start(team, *(covey.queue_flags if runner == "remote" else ()))
    terminal.root.send(
        call("run_background_agent", agent="worker", task="job"), call("wait_background_agents")
    )
    task = terminal.actor("job")
    task.exchange.usage = Usage(fresh_input=60_000, output=10)
    task.send(call("think", thought="dear"))
    terminal.see(r"Raise the budget\?", r"limit is \$50\.", r"Raise it to \$100")
    terminal.press("y")
    task.say("done")
    terminal.root.say("All done.")
    terminal.see(r"the budget is now \$100", r" of \$100", "All done")
    terminal.send("/exit")
    terminal.finish()
    covey.resume("More").conclude()


def test_a_declined_raise_fails_the_turn_and_is_offered_again(terminal):
    terminal.start(crew(), "--max-tokens", "5000")
    spend(terminal.root, 6000)
    terminal.see("Raise it to 10000 tokens")
    terminal.press("n")
    terminal.see("budget exceeded", without="Raise it")
    terminal.send("Go on")
    terminal.see("Raise it to 10000 tokens")
    terminal.press("y")
    terminal.root.say("Here it is.")
    terminal.see("Here it is")


def test_the_session_can_end_while_the_offer_is_open(terminal):
    terminal.start(solo(), "--max-tokens", "5000")
    spend(terminal.root, 6000)
    terminal.see("Raise it to")


@pytest.mark.needs_downloads
def test_a_harness_that_spent_the_budget_goes_on_after_a_raise(terminal, covey, model):
    cli = ClaudeCode()
    install(covey, model, cli)
    team = {"agents": {"root": {"harness": {"type": "claude-code"}}}}
    terminal.start(team, "--max-tokens", "50000", message=JOB)
    coder = terminal.actor(JOB)
    coder.exchange.usage = Usage(fresh_input=60_000, output=10)
    coder.exchange.stream.text("Dear")
    terminal.see("budget exceeded")
    coder.exchange.abandon()
    terminal.send("Go on")
    terminal.see("Raise it to 100000 tokens")
    terminal.press("y")
    coder.say("Here it is.")
    terminal.see("Here it is")
