"""covey tasks: a second process on a session that is live, has ended or was killed."""

import json
import signal
import stat
from contextlib import closing

import pytest
from support import PATIENCE_SECONDS
from support.checkout import spawn_apart
from support.messages import call, shell, write
from support.teams import crew, solo


def tasks(covey, *arguments, exit_code=0):
    return covey.command("tasks", *arguments, "--json", exit_code=exit_code).events()


def statuses(covey):
    return [each["status"] for each in tasks(covey, "list")]


def test_a_second_process_lists_follows_messages_and_stops_a_live_task(covey, processes):
    run = covey.start(crew("shell", "think"), "--yolo")
    done, live = run.root.spawn_all("worker", ["early", "late"])
    run.root.collect(done, "Early result")
    live.begin("Half of it, ")

    listed = tasks(covey, "list")
    assert [(each["number"], each["task_id"], each["status"]) for each in listed] == [
        (0, None, "running"),
        (1, done.id, "completed"),
        (2, live.id, "running"),
    ]
    assert listed[1]["usage"] == done.outcome["usage"]
    assert covey.command("tasks", "view", "1").stdout == "Early result\n"
    assert tasks(covey, "view", live.id)[0]["output"] == "Half of it, "

    follower = covey.launch("tasks", "view", "#2", "--follow", "--json")
    follower.await_text("Half of it, ")
    live.begin("and more.")
    follower.await_text("Half of it, and more.")

    covey.command("tasks", "message", "2", "--", "--in French")
    live.call("think", thought="so")
    assert "--in French" in live.request.messages[-1].text
    live.send(shell(processes.command()))
    processes.await_start()

    assert covey.command("tasks", "stop", "2").stdout == "[#2 worker] stopped\n"
    assert processes.survivors() == []
    assert follower.finish(3).event("task_finished") == live.outcome


def test_following_prints_each_piece_once_and_no_escape_reaches_a_terminal(covey):
    run = covey.start(crew("think"))
    worker = run.root.spawn("worker", "job")
    worker.exchange.reply("First.", call("think", thought="so"))
    worker.begin("Second \x1b]0;title\x07, ")
    follower = covey.launch("tasks", "view", "1", "-f", terminal="stdout")
    at_once = covey.command("tasks", "view", "1")
    worker.say("the end.")

    assert at_once.stdout == "First.\n\nSecond \x1b]0;title\x07, \n"
    shown = follower.finish().stdout
    assert "\x1b" not in shown
    assert (shown.count("Second"), shown.count("the end.")) == (1, 1)
    assert "[#1 worker] completed" in follower.stderr


def test_wait_returns_the_results_and_says_whether_all_completed(covey):
    run = covey.start(crew())
    good, bad = run.root.spawn_all("worker", ["good", "bad"])
    for_one = covey.launch("tasks", "wait", "1")
    for_all = covey.launch("tasks", "wait", "--json")
    good.say("Fine")
    assert for_one.finish().stdout == "==> #1 worker <== completed\nFine\n"
    bad.fail()
    run.root.wait(good, bad)
    run.conclude("Summary")

    results = [(each["status"], each["output"]) for each in for_all.finish(3).events()]
    assert results == [("completed", "Fine"), ("failed", ""), ("completed", "Summary")]
    assert tasks(covey, "wait", exit_code=3) == for_all.events()


@pytest.mark.parametrize("cause", [signal.SIGKILL, signal.SIGTERM], ids=lambda each: each.name)
def test_interrupted_tasks_are_shown_so_and_can_be_kept_from_resuming(covey, model, cause):
    run = covey.start(crew())
    lead = run.root.spawn("lead", "lead it")
    lead.spawn("worker", "nested").arrive()
    run.root.spawn("worker", "other").arrive()
    waiter = covey.launch("tasks", "wait", "3")
    run.kill(cause)

    assert "interrupted" in waiter.finish(3).stdout
    assert statuses(covey) == ["interrupted"] * 4
    assert "To go on: covey run --session" in covey.command("tasks").stderr
    covey.command("tasks", "stop", "1")
    assert statuses(covey) == ["interrupted", "stopped", "stopped", "interrupted"]

    before = len(model.requests("nested"))
    model.play(lambda exchange: exchange.reply("Done"))
    covey.resume().finish()
    assert statuses(covey) == ["completed", "stopped", "stopped", "completed"]
    assert len(model.requests("nested")) == before


def test_a_session_that_was_stopped_while_stored_takes_a_new_message(covey):
    run = covey.start(crew())
    run.root.spawn("worker", "job").arrive()
    run.kill()
    covey.command("tasks", "stop", "--all")
    again = covey.resume("Something else")
    assert "Something else" in "\n".join(again.root.request.texts("user"))
    again.conclude()
    assert statuses(covey) == ["completed", "stopped"]


def test_a_message_to_an_ended_session_continues_the_task_in_the_background(covey, model):
    run = covey.start(crew())
    run.root.collect(run.root.spawn("worker", "job"), "First result")
    run.conclude()

    assert "in the background" in covey.command("tasks", "message", "1", "Again").stderr
    exchange = model.inbox("job").get(timeout=PATIENCE_SECONDS)
    assert statuses(covey) == ["running", "running"]
    assert exchange.request.texts("assistant") == ["First result"]
    model.play(lambda woken: woken.reply("Noted"))
    exchange.reply("Second result")
    assert [each["output"] for each in tasks(covey, "wait")] == ["Second result", "Noted"]


def test_a_root_that_is_no_model_refuses_a_message(covey):
    run = covey.start(solo(), "--each", "-", messages=["Do {}"], stdin=b"a")
    run.actor("Do a").arrive()
    refusal = "has no root to talk to"
    assert refusal in covey.command("tasks", "message", "root", "Hello", exit_code=1).stderr
    run.actor("Do a").say("Done")
    run.finish()
    assert refusal in covey.command("tasks", "message", "root", "Hello", exit_code=1).stderr


def test_stopping_in_an_older_session_does_not_make_it_the_newest(covey):
    covey.start(solo(), "--session", "older").conclude()
    covey.start(solo(), "--session", "newer").conclude()
    covey.command("tasks", "stop", "--all", "--session", "-2")
    listed = covey.command("sessions", "--json").events()
    assert [each["session_id"] for each in listed] == ["newer", "older"]


def test_work_is_merged_in_a_live_session_and_with_no_key_in_an_ended_one(covey, checkout):
    run = covey.start(crew("filesystem"), "--yolo")
    workers = [spawn_apart(run, run.root, name) for name in "abc"]
    for worker, path in zip(workers, ["a.txt", "b.txt", "a.txt"], strict=True):
        worker.do(write(path, worker.subject))
        worker.say("Written")
    run.root.wait(*workers)
    assert "is merged" in covey.command("tasks", "merge", "1").stdout
    assert "conflicts in: a.txt" in covey.command("tasks", "merge", "3", exit_code=1).stderr
    run.conclude()

    del covey.environment["OPENAI_API_KEY"]
    assert "is merged" in covey.command("tasks", "merge", "2").stdout
    assert "merged already" in covey.command("tasks", "merge", "2", exit_code=1).stderr
    assert "conflicts in: a.txt" in covey.command("tasks", "merge", "3", exit_code=1).stderr
    assert (checkout.read("a.txt"), checkout.read("b.txt"), checkout.status) == ("a", "b", "")
    assert str(workers[2].place) in covey.command("sessions", "delete", "-1").stderr
    assert checkout.worktrees == {workers[2].place}


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["view", "7"], "has no task '7'"),
        (["view"], "use covey tasks view TASK"),
        (["stop"], "or --all alone"),
        (["stop", "root", "--all"], "or --all alone"),
        (["list", "--follow"], "only for covey tasks view"),
        (["message", "root", " "], "the message is empty"),
        (["merge", "root"], "no worktree"),
        (["kill", "1"], "use covey tasks list, view"),
        (["--session", "other"], "there is no session other"),
    ],
)
def test_a_mistake_is_named(covey, arguments, complaint):
    covey.start(solo()).conclude()
    assert complaint in covey.command("tasks", *arguments, exit_code=1).stderr


def test_only_the_owner_can_open_the_socket_and_bad_lines_get_an_answer(covey):
    run = covey.start(solo())
    run.root.arrive()
    [socket] = covey.sessions.glob("*/control")
    assert stat.S_IMODE(socket.stat().st_mode) == 0o600

    with closing(covey.control()) as control:
        for line in [b"\xff{", b"[]", b'{"command":"fly"}', b'{"command":"input"}']:
            assert control.ask(line)["error"]
        assert "task" in control.ask(b'{"command":"stop","task":3}')["error"]
        assert "not found" in control.ask(b'{"command":"stop","task":"x","id":1}')["error"]
        assert control.ask(b'{"command":"describe","id":2}') == {"reply": 2}
    run.conclude()
    assert not socket.exists()


def test_a_client_that_stops_reading_holds_nothing_up_and_misses_nothing(covey):
    run = covey.start(crew())
    worker = run.root.spawn("worker", "job")
    worker.begin("Start.")
    follower = covey.launch("tasks", "view", "1", "--follow", "--json")
    follower.await_text("Start.")
    follower.process.send_signal(signal.SIGSTOP)

    pieces = [f"{number:07},".ljust(8000, ".") for number in range(500)]
    for piece in pieces:
        worker.exchange.stream.text(piece)
    run.root.collect(worker, "End.")
    run.conclude()

    follower.process.send_signal(signal.SIGCONT)
    assert follower.finish().streamed_text() == "".join(["Start.", *pieces, "End."])


def test_the_socket_of_a_killed_session_is_replaced(covey):
    run = covey.start(solo())
    run.root.arrive()
    run.kill()
    assert json.loads(covey.command("sessions", "--json").stdout)["status"] == "interrupted"

    again = covey.resume()
    again.root.arrive()
    covey.command("tasks", "stop", "--all")
    again.finish(1)
