"""The terminal UI's commands, its ways of ending, and the state in which it leaves the terminal."""

import json
import os
import re
import signal
import termios

import pytest
from support import PATIENCE_SECONDS
from support.messages import call, shell
from support.teams import crew, solo

TERMINAL_STATE = "#{alternate_on} #{mouse_any_flag} #{cursor_flag}"


def assert_terminal_is_restored(terminal):
    assert terminal.ask(TERMINAL_STATE) == "0 0 1"
    terminal.send("stty -a; echo modes $((1 + 1))")
    terminal.see("modes 2", "^isig icanon iexten echo ")


def test_commands_complete_and_include_those_of_the_team_file(terminal):
    terminal.start(solo(commands={"review": "Review all of it."}), message=None)
    terminal.type("/")
    terminal.see("/help", "/exit", r"/review +Review all of it\.")
    terminal.type("r")
    terminal.press("Tab")
    terminal.see("> /review", without="/help")
    terminal.press("Enter")
    terminal.actor("Review all of it.").say("Reviewed.")
    terminal.send("/cots")
    terminal.see(r"did you mean /cost\?", "> /cots")
    terminal.press("C-u")
    terminal.send("/co")
    terminal.see(r"Session +│ +1,600 │ +400 │ +50 │ +\$0\.0")
    terminal.press("q")
    terminal.send("/help")
    terminal.see("╭ Help ─", "Ctrl.O")
    terminal.press("q")
    terminal.send("/exit")
    assert "1,650 tokens" in terminal.finish()
    assert_terminal_is_restored(terminal)


def test_retrying_after_a_failed_compaction_does_not_reject_the_answer(terminal, covey, model):
    terminal.start(solo())
    terminal.root.say("First answer.")
    terminal.see("First answer.", without="Esc interrupt")
    model.play(lambda exchange: exchange.refuse(400, "no summaries today") or True)
    terminal.send("/compact")
    terminal.see("no summaries today", without="Esc interrupt")
    terminal.send("/exit")
    terminal.see(r"exit=\d")

    model.play(lambda exchange: exchange.reply("Something else."))
    assert covey.resume("--retry-failed").finish().events("user_message") == []


def test_model_yolo_compact_and_new_change_the_session(terminal, model):
    other = {"other": {"provider": "openai", "model": "gpt-4o-mini"}}
    terminal.start({**solo(), "models": other})
    terminal.root.say("First answer.")
    terminal.see("First answer.", without="Esc interrupt")
    terminal.send("/model nonsense")
    terminal.see("! .*nonsense")
    terminal.send("/model")
    terminal.see("1 other")
    terminal.press("1")
    terminal.send("/yolo")
    terminal.see("root +gpt-4o-mini", "─ yolo ╮")
    terminal.send("Again")
    assert terminal.root.request.body["model"] == "gpt-4o-mini"
    terminal.root.say("Second answer.")
    terminal.send("/yolo")
    terminal.see("Second answer.", without="─ yolo ╮")

    model.play(lambda each: each.request.subject.startswith("Summarize") and each.reply("Gist."))
    terminal.send("/compact")
    terminal.see("compacted its history", without="Esc interrupt")
    terminal.send("/new")
    terminal.see("│ 0 tokens", "root +gpt-4o ", without="answer")
    terminal.send("Afresh")
    assert terminal.actor("Afresh").request.texts("user") == ["Afresh"]


def test_yolo_with_an_unknown_word_says_so_and_changes_nothing(terminal):
    terminal.start(solo("shell"), "--yolo")
    terminal.send("/yolo yes")
    terminal.see("/yolo takes on or off, not 'yes'")
    assert "6789" in terminal.root.do(shell("touch unasked; expr 6000 + 789"))
    terminal.send("/yolo off")
    terminal.see("the safety mode is now", without="─ yolo ╮")


def test_quitting_with_live_tasks_asks_first(terminal, processes):
    terminal.start(crew("shell"), "--yolo")
    terminal.root.spawn("worker", "job").send(shell(processes.command()))
    processes.await_start()
    terminal.press("C-c")
    terminal.see("1 task is still at work")
    terminal.press("n")
    terminal.see("Background: 1 running", without="Quit")
    terminal.press("C-d")
    terminal.see(r"Quit\?")
    terminal.press("C-c")
    assert "1 task (1 stopped)" in terminal.finish()
    assert processes.survivors() == []


def test_quitting_right_behind_a_message_does_not_wait_for_its_turn(terminal):
    terminal.start(solo(), message=None)
    terminal.type("Never answered\r\x04")
    if "Quit?" in terminal.see(r"Quit\?|exit=\d"):  # only if the keys came apart on their way
        terminal.press("y")
    terminal.finish()


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM], ids=lambda each: each.name)
def test_a_signal_suspends_the_session_and_resuming_shows_its_history(terminal, number):
    terminal.start(crew())
    done, live = terminal.root.spawn_all("worker", ["early", "late"])
    done.say("Early result.")
    terminal.root.exchange.stream.text("I will **wait**.")
    terminal.root.send(call("wait_background_agents"))
    live.arrive()
    terminal.see("1 of 2 done")
    os.kill(terminal.pid, number)
    terminal.finish(128 + number)
    assert live.exchange.is_disconnected(PATIENCE_SECONDS)
    live.exchange.abandon()
    assert_terminal_is_restored(terminal)

    terminal.run("--session", "-1")
    terminal.see("> Get to work", "I will wait.", "✓ 1 early", "Background: 1 running")
    terminal.click("1 early")
    terminal.see("Early result.")
    live.say("Late result.")
    waited = json.loads(terminal.root.results()[0])["tasks"]
    assert [task["output"] for task in waited] == ["Early result.", "Late result."]


def test_closing_the_terminal_ends_every_process(terminal, processes):
    terminal.start(solo("shell"), "--yolo")
    terminal.root.send(shell(processes.command()))
    processes.await_start()
    terminal.close()
    assert processes.survivors() == []


@pytest.mark.parametrize("number", [signal.SIGABRT, signal.SIGQUIT], ids=lambda each: each.name)
def test_the_terminal_is_restored_after_a_fatal_signal(terminal, number):
    terminal.start(solo(), message=None)
    assert terminal.ask(TERMINAL_STATE) == "1 1 1"
    os.kill(terminal.pid, number)
    terminal.finish(128 + number)
    assert_terminal_is_restored(terminal)


def test_control_z_gives_the_terminal_to_the_shell_until_fg(terminal):
    terminal.start(solo(), message=None)
    terminal.type("kept")
    terminal.press("C-z")
    terminal.see("Stopped")
    assert_terminal_is_restored(terminal)
    terminal.send("fg")
    terminal.see("> kept", "Enter send")
    terminal.type(" on")
    terminal.see("> kept on")
    assert terminal.ask(TERMINAL_STATE) == "1 1 1"


def test_a_terminal_that_takes_no_output_holds_up_no_task(terminal):
    terminal.start(crew("think"))
    with open(os.open(terminal.ask("#{pane_tty}"), os.O_WRONLY | os.O_NOCTTY), "wb") as device:
        termios.tcflow(device, termios.TCOOFF)
        terminal.type("typed meanwhile")
        worker = terminal.root.spawn("worker", "job")
        worker.call("think", thought="unseen")
        terminal.root.say("Started.")
        worker.say("Finished unseen.")
        assert "Finished unseen." in terminal.root.request.messages[-1].text
        assert "job" not in terminal.screen()
        termios.tcflow(device, termios.TCOON)
    terminal.see("✓ 1 job", "> typed meanwhile")


def test_no_color_leaves_only_attributes(terminal):
    terminal.start(crew(), variables="TERM=tmux-256color NO_COLOR=1")
    terminal.root.spawn("worker", "job")
    terminal.see("1 job")
    terminal.press("Tab")
    screen = terminal.see(r"\x1b\[(\d;)*7m.*job", flags=["-e"])
    assert not re.search(r"\x1b\[(\d+;)*[34][0-8]", screen)


@pytest.mark.parametrize("kind", ["linux", "screen", "xterm"])
def test_plainer_terminals_are_drawn_on_and_left_clean(terminal, kind):
    terminal.start(solo(), variables=f"TERM={kind}")
    terminal.root.say("Plainly said.")
    terminal.see(r"^│ Plainly said\. +│", without="Esc interrupt")
    terminal.press("C-d")
    assert "│" not in terminal.finish()


def test_a_terminal_that_cannot_be_drawn_on_is_an_error(terminal, covey):
    terminal.run(covey.save(solo()), variables="TERM=dumb")
    assert "run with --exec" in terminal.finish(1).replace("\n", "")


def test_a_misspelt_session_is_an_error_and_not_an_empty_screen(terminal, covey):
    terminal.run("--session", "misspelt", covey.save(solo()))
    assert "there is no session misspelt" in terminal.finish(1)


def test_warnings_and_a_failed_turn_show_in_the_chat_and_the_session_goes_on(terminal):
    terminal.start(solo("tasks"))
    terminal.root.fail("the model is unwell")
    terminal.see("│ ! .*warning", "│ ! failed: ")
    terminal.send("Once more")
    terminal.root.say("Better now.")
    terminal.see("Better now.")
