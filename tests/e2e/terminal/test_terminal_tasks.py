"""The terminal UI's panels: live figures, the Inspector, stopping and messaging."""

import re

import pytest
from support import PATIENCE_SECONDS
from support.harnesses import JOB, each_harness, harness_team, install
from support.messages import Usage, call, shell, write
from support.teams import crew, with_model

PRICES = {"input": 10, "output": 100, "cache_read": 1, "cache_write": 0}
WARNING_COLOUR, ALARM_COLOUR = 172, 167


def priced(team):
    return with_model(team, cost=PRICES, provider_opts={"context_size": 100_000})


def spend(actor, usage):
    actor.exchange.usage = usage
    actor.call("think", thought=f"{usage}")


def test_a_tasks_share_and_the_cost_change_while_the_root_is_idle(terminal, model):
    terminal.start(priced(crew("think")))
    worker = terminal.root.spawn("worker", "count sheep")
    terminal.root.say("It is under way.")
    terminal.see("waiting for its tasks", "Background: 1 running", r"● root")

    for tokens, colour in [(21_000, None), (72_000, WARNING_COLOUR), (86_000, ALARM_COLOUR)]:
        spend(worker, Usage(tokens - 100, output=100))
        share, total = f"{tokens // 1000}%", model.ledger()
        cost = f"{total.cost(PRICES):.{4 if total.cost(PRICES) < 1 else 2}f}"
        terminal.see(
            rf"worker +gpt-4o +{share}",
            rf"count sheep.*\n.*thinking +\w+ +{share} +\$",
            rf"{(total.whole_input + total.output) / 1000:.1f}K tokens +\${cost}",
        )
        if colour:
            terminal.see(rf"38;5;{colour}m{share}", flags=["-e"])
    assert len(model.requests(terminal.root.subject)) == 2


def test_an_unknown_price_or_window_is_a_question_mark(terminal):
    terminal.start(with_model(crew(), model="unheard-of"))
    terminal.root.say("Hello.")
    terminal.see(r"tokens +\? │", r"root +unheard-of +\? │")


def test_the_inspector_shows_exact_counts_the_receipt_and_the_live_transcript(terminal):
    terminal.start(priced(crew("think", "filesystem")))
    worker = terminal.root.spawn("worker", "count sheep")
    spend(worker, Usage(10_000, cache_read=1_234, output=321))
    worker.exchange.usage = Usage(2_000, cache_read=10_500, output=304)
    worker.do(write("sheep.txt"))
    terminal.see(r"count sheep !1", r"#1 worker was denied write_file", "--allow")

    terminal.press("Tab", "Enter")
    terminal.see(
        "Inspector: task #1",
        r"Model +openai/gpt-4o",
        r"Context +12,804 of 100,000",
        r"Input +23,734 ",
        r"cached +11,734 read",
        r"Output +625 ",
        r"Cost +\$0\.1942",
        r"Denied +write_file sheep\.txt",
        r"● filesystem \d+ tools",
    )
    worker.begin("One, two")
    worker.say(", three.")
    terminal.see("One, two, three.", r"Status +✓ completed")


def test_a_click_inspects_an_agent_with_the_sum_of_its_tasks(terminal, model):
    terminal.start(priced(crew()))
    tasks = terminal.root.spawn_all("lead", ["first", "second"])
    terminal.see("lead \N{MULTIPLICATION SIGN}2")
    for task in tasks:
        task.say("done")
    total = model.ledger("first") + model.ledger("second")
    terminal.click("lead  ")
    terminal.see(
        "Inspector: lead",
        r"Tasks +2 completed",
        rf"Input +{total.whole_input:,} ",
        rf"Output +{total.output} ",
        r"Sub-agents.*\n.*│ worker ",
    )
    terminal.press("Escape")
    terminal.click("2 second")
    terminal.see("Inspector: task #2")


def test_one_task_is_stopped_with_its_processes_and_then_all_are(terminal, processes):
    terminal.start(crew("shell"), "--yolo")
    lead, other = terminal.root.spawn_all("lead", ["upper", "other"])
    inner = lead.spawn("worker", "inner")
    inner.send(shell(processes.command()))
    processes.await_start()
    other.arrive()
    terminal.see(r"1 upper.*\n.*\n.*└ . 3 inner.*\n.* shell ", "Background: 3 running")

    terminal.press("Tab", "s")
    terminal.see("■ 1 upper", "■ 3 inner", "Background: 1 running")
    assert processes.survivors() == []
    assert not other.exchange.is_disconnected()

    terminal.press("S")
    terminal.see(r"Stop everything\?")
    terminal.press("y")
    terminal.see("■ 2 other", "Background: 0 running", "stopped after")
    assert other.exchange.is_disconnected(PATIENCE_SECONDS)


def test_a_message_steers_a_task_or_continues_it_and_keeps_the_draft(terminal):
    terminal.start(crew("think"))
    worker = terminal.root.spawn("worker", "job")
    terminal.root.say("Started.")
    worker.arrive()
    terminal.see("1 job")
    terminal.type("half a thought")
    terminal.press("Tab", "m")
    terminal.see("Message to #1 worker: job")
    terminal.send("Be brief.")
    terminal.press("Enter")
    terminal.see("not read yet: Be brief.", "> half a thought")
    worker.call("think", thought="hm")
    assert worker.request.messages[-1].text == "Be brief."
    worker.say("Brief.")
    terminal.root.say("It is done.")
    terminal.see("✓ completed")

    terminal.press("m")
    terminal.send("And now?")
    assert worker.request.texts("user") == ["job", "Be brief.", "And now?"]
    terminal.see(r"Status +. running")


def test_a_message_interrupts_a_wait_and_escape_a_turn_while_tasks_go_on(terminal):
    terminal.start(crew())
    quick, slow = terminal.root.spawn_all("worker", ["quick", "slow"])
    terminal.root.send(call("wait_background_agents"))
    terminal.see("wait_background_agents 0 of 2 done")
    quick.say("done")
    terminal.see("wait_background_agents 1 of 2 done")
    terminal.send("How far are you?")
    assert '"interrupted":true' in terminal.root.results()[0]
    assert terminal.root.request.messages[-1].text == "How far are you?"

    terminal.root.begin("Let me ramble")
    terminal.press("Escape")
    assert terminal.root.exchange.is_disconnected(PATIENCE_SECONDS)
    terminal.root.exchange.abandon()
    terminal.see("interrupted", "waiting for its tasks", "Background: 1 running")
    slow.say("Slow but sure.")
    terminal.see("✓ . slow", without="waiting for its tasks")
    terminal.send("Go on.")
    news = [message.text for message in terminal.root.request.messages[-2:]]
    assert "Go on." in "".join(news)
    assert "Slow but sure." in "".join(news)


@pytest.mark.parametrize("is_asleep", [False, True])
def test_results_after_esc_wait_for_the_next_message(terminal, is_asleep):
    terminal.start(crew())
    tasks = terminal.root.spawn_all("worker", ["one", "two", "three"])
    if is_asleep:
        terminal.root.say("They are at it.")
        terminal.see("waiting for its tasks")
    else:
        terminal.root.begin("Let me ramble")
    terminal.press("Escape")
    terminal.see("interrupted")
    if not is_asleep:
        terminal.root.exchange.abandon()
    for number, task in enumerate(tasks, 1):
        task.say(f"Result {number}.")
        terminal.see(f"✓ {number} ")
    terminal.see("stopped after", "wait for your next message")
    terminal.send("Go on.")

    sent = "\n".join(terminal.root.request.texts("user"))
    assert [sent.count(text) for text in ("Go on.", "Result 1.", "Result 3.")] == [1, 1, 1]


def test_the_tree_is_usable_with_a_thousand_tasks(terminal):
    terminal.start(crew(), "--max-parallel", "1")
    jobs = [f"job {number}" for number in range(1, 1001)]
    terminal.root.send(*[call("run_background_agent", agent="worker", task=job) for job in jobs])
    terminal.actor("job 1").fail("unwell")
    terminal.see("1 failed · 998 queued", "Background: 1 running")

    terminal.send("/tasks")
    terminal.press("G")
    terminal.see(r"○ 1000 job 1000 +worker +queued")
    terminal.press("PageUp", "PageDown", "Up", "s")
    terminal.see(r"■ 999 job 999 ")
    terminal.press("n", "Enter")
    terminal.see("Inspector: task #1 ", r"Status +✗ failed", "unwell")


@each_harness
def test_a_harness_has_its_share_shown_while_it_works(terminal, covey, model, cli):
    install(covey, model, cli)
    terminal.start(harness_team(cli), "--yolo")
    coder = terminal.root.spawn("coder", JOB)
    coder.do(cli.shell("echo found"))
    terminal.see(r"[⠀-⣿] coder .* (\d+%|\?) │")
    terminal.press("Tab", "Enter")
    spent = model.ledger(JOB)
    screen = terminal.see(rf"Input +{spent.whole_input:,} ", r"✓ shell .*echo found")
    assert re.search(r"Status +. running", screen)
