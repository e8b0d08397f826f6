"""An exit code describes the session's whole stored state."""

import pytest
from support.messages import call, write
from support.teams import crew, solo

STRICT = "--fail-on-task-error"


def spawn(task, agent="worker"):
    return call("run_background_agent", agent=agent, task=task)


def test_each_exits_3_if_a_call_was_denied_and_so_does_its_resume(covey):
    run = covey.start(solo("filesystem"), "--each", "-", messages=["Fix {}"], stdin=b"a\n")
    line = run.actor("Fix a")
    line.do(write("a"))
    line.say("Fixed.")
    assert "1 call denied" in run.finish(3).stderr
    covey.resume().finish(3)


def test_an_empty_list_exits_0_with_a_warning(covey, model):
    run = covey.start(solo(), "--each", "-", messages=["Fix {}"], stdin=b" \n").finish()
    assert "warning: standard input has no lines" in run.stderr
    assert model.requests() == []


@pytest.mark.parametrize(("flags", "exit_code"), [([], 0), ([STRICT], 3)])
def test_the_roots_denial_counts_on_request(covey, flags, exit_code):
    run = covey.start(solo("filesystem"), *flags)
    run.root.do(write("a"))
    run.conclude(exit_code=exit_code)
    covey.resume(STRICT).finish(3)


@pytest.mark.parametrize(
    ("replies", "exit_code"),
    [
        ([[spawn("a", "nobody")], [spawn("a", "nobody")]], 3),
        ([[call("transfer_task", agent="nobody", task="a", expected_output="b")]], 3),
        ([[call("run_background_agent", agent="worker")]], 3),
        ([[spawn("a", "nobody"), spawn("b")]], 3),
        ([[spawn("a")], [spawn("b", "nobody")]], 3),
        ([[spawn("a", "nobody"), spawn("b", "nobody")], [spawn("a")]], 3),
        ([[spawn("a", "nobody")], [spawn("a", "no one")], [spawn("b")]], 0),
    ],
    ids=["all", "transfer", "no task", "beside one", "after one", "one of two", "made good"],
)
def test_a_refused_spawn_counts_until_a_later_one_makes_it_good(covey, model, replies, exit_code):
    model.play(lambda exchange: exchange.request.subject in ("a", "b") and exchange.reply("Done."))
    run = covey.start(crew(), STRICT)
    for calls in replies:
        run.root.do_all(calls)
    run.root.arrive()
    model.play(lambda exchange: exchange.reply("Done."))
    run.root.say("Done.")
    assert ("could not be started" in run.finish(exit_code).stderr) == bool(exit_code)
    covey.resume(STRICT).finish(exit_code)


def test_a_transfer_that_was_stopped_is_no_refusal(covey):
    run = covey.start(crew(), STRICT)
    run.root.send(call("transfer_task", agent="worker", task="job", expected_output="any"))
    run.actor("job").arrive()
    covey.command("tasks", "stop", "1")
    run.conclude()
    covey.resume(STRICT).finish()


def test_a_failed_root_stays_failed_until_it_is_retried(covey):
    run = covey.start(solo())
    run.root.fail()
    run.finish(1)
    assert "failed in an earlier run" in covey.resume().finish(1).stderr
    covey.resume("--retry-failed").conclude()
    covey.resume().finish()


def test_a_failure_before_a_crash_counts_until_it_is_retried(covey, model):
    first = covey.start(crew(), STRICT)
    first.root.spawn("worker", "job").fail()
    first.event("task_finished")
    first.kill()
    model.play(lambda exchange: exchange.reply("Done."))
    assert "1 task failed" in covey.resume(STRICT).finish(3).stderr
    covey.resume(STRICT, "--retry-failed").finish()


def test_a_line_that_works_and_gives_no_answer_counts(covey, model):
    run = covey.start(solo("think"), "--each", "-", messages=["Fix {}"], stdin=b"a\n")
    line = run.actor("Fix a")
    line.call("think", thought="Hm.")
    model.play(lambda exchange: exchange.reply(""))
    line.say("")
    assert "1 line got no answer" in run.finish(3).stderr


def test_a_finished_session_prints_its_answer_once(covey):
    covey.start_plain(solo()).conclude("First.")
    assert covey.command("run", "--session", "-1").stdout == "First.\n"
    assert covey.launch("run", "--session", "-1", "More").conclude("Second.").stdout == "Second.\n"
