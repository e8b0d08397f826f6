"""Sessions that go on without a terminal, and terminals that attach to them."""

import resource
import signal
import socket
import struct
from contextlib import closing

import pytest
from support.messages import call, write
from support.run import PROMPT
from support.teams import crew, solo
from support.terminal import Terminal


@pytest.fixture
def second(covey, model, tmp_path_factory):
    with closing(Terminal(covey, model, tmp_path_factory.mktemp("tmux") / "socket")) as screen:
        yield screen


def test_work_outlives_its_terminal_and_attaching_finds_the_results(covey, terminal, second):
    terminal.start(crew())
    workers = terminal.root.spawn_all("worker", ["alpha", "beta"])
    terminal.root.send(call("wait_background_agents"))
    workers[0].exchange.stream.text("Begun before, ")
    terminal.see("0 of 2 done")
    terminal.press("C-c")
    terminal.see("Detach")
    terminal.press("d")
    assert "covey attach" in terminal.finish()
    terminal.close()

    with closing(covey.control()) as control:
        workers[0].say("ended after.")
        workers[1].say("Beta result.")
        assert "Begun before, ended after." in terminal.root.results()[0]
        terminal.root.say("Both are in.")
        control.await_exit()

    second.run(command="attach")
    second.see("> Get to work", "Both are in.", "✓ 1 alpha", "✓ 2 beta")
    second.click("2 beta")
    second.see("Beta result.")


def test_several_terminals_attach_and_only_they_are_asked(covey, project, terminal, second):
    started = covey.start_plain(solo("filesystem"), "--detach").finish()
    assert started.stdout.strip() == next(covey.sessions.iterdir()).name
    root = terminal.root
    assert "non-interactive" in root.do(write("unattended"))
    root.exchange.stream.text("Half a reply")

    for screen in (terminal, second):
        screen.run(started.stdout.strip(), command="attach")
        screen.see("> Get to work", "Half a reply")
    root.send(write("approved"))
    second.see("Allow")
    terminal.see("Allow")
    terminal.press("y")
    root.say("Written now.")
    second.see("Written now.", without="Allow")
    assert [path.name for path in project.glob("*ed")] == ["approved"]

    terminal.close()
    second.send("One more thing")
    root.say("Here it is.")
    second.see("Here it is.")
    with closing(covey.control()) as control:
        second.close()
        control.await_exit()


def test_detaching_from_a_question_is_no_rejection(covey, terminal):
    terminal.start(solo("filesystem"))
    terminal.root.send(write("unanswered"))
    terminal.see("Allow once")
    terminal.press("C-c")
    terminal.see("Detach")
    terminal.press("d")
    assert "non-interactive" in terminal.root.results()[0]


def test_an_attached_terminal_is_told_when_the_session_dies(covey, terminal):
    covey.start(solo(), "--detach").finish().event("session_detached")
    terminal.root.arrive()
    terminal.run(command="attach")
    terminal.see("> Get to work")
    with closing(covey.control()) as control:
        control.signal(signal.SIGKILL)
    assert "process has gone" in terminal.finish(1)


def test_a_mistake_is_reported_before_detaching(covey):
    del covey.environment["OPENAI_API_KEY"]
    run = covey.start_plain(solo(), "--detach").finish(1)
    assert "OPENAI_API_KEY" in run.stderr
    assert run.stdout == ""


@pytest.mark.parametrize("is_idle", [False, True], ids=["in a turn", "idle"])
def test_a_session_that_cannot_be_stored_does_not_detach(covey, model, is_idle):
    covey.start(solo(), "--session", "old").conclude()
    # The disk has room for the session as it is, but not for the record of these flags.
    rules = [f"--deny=shell:cmd={letter * 100_000}" for letter in "abc"]
    messages = [] if is_idle else ["Go on"]
    command = ["run", "--detach", "--session", "old", *rules, *messages]
    run = covey.launch("--fsize=200000", covey.binary, *command, program="prlimit").finish(1)

    assert "error: cannot write to" in run.stderr
    assert "goes on in the background" not in run.stderr
    assert (run.stdout, len(model.requests())) == ("", 1)


def fill_the_disk(control):
    """The journal is longer than this already, and a log is shorter."""
    credentials = control.socket.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    resource.prlimit(struct.unpack("3i", credentials)[0], resource.RLIMIT_FSIZE, (2000, 2000))


def test_a_write_that_fails_in_a_detached_turn_is_named_in_the_log(covey, project, terminal):
    command = ["run", "--detach", covey.save(solo()), PROMPT]
    covey.launch("-c", 'exec "$@" 2> log', "sh", covey.binary, *command, program="sh").finish()
    request = terminal.root.arrive()
    with closing(covey.control()) as control:
        fill_the_disk(control)
        request.reply("Never stored.")
        control.await_exit()
    assert "error: cannot write to" in (project / "log").read_text()


def test_a_write_that_fails_while_it_is_detached_and_idle_is_named_in_the_log(
    covey, project, terminal, second
):
    terminal.start(solo(), variables="TERM=tmux-256color 2> log")
    terminal.root.arrive()
    terminal.press("C-c")
    terminal.see("Detach")
    terminal.press("d")
    terminal.finish()
    second.run(command="attach")
    second.see("> Get to work")
    terminal.root.say("Now idle.")
    covey.command("tasks", "wait")

    with closing(covey.control()) as control:
        fill_the_disk(control)
        second.send("/yolo")
        control.await_exit()
    assert "error: cannot write to" in (project / "log").read_text()
    assert "error: cannot write to" in second.finish(1)


def test_each_runs_detached_from_standard_input(covey, model):
    model.play(lambda exchange: exchange.reply(exchange.request.subject.upper()))
    flags = ["--detach", "--each", "-"]
    covey.start_plain(solo(), *flags, messages=["Do {}"], stdin=b"a\nb\n").finish()
    results = covey.command("tasks", "wait", "--json").events()
    assert [each["output"] for each in results[:2]] == ["DO A", "DO B"]


def test_attach_needs_a_terminal(covey):
    assert "needs a terminal" in covey.command("attach", exit_code=1).stderr
