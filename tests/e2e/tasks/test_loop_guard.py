"""Cycles of calls end a task, and patience does not. test_limits.py has the same call in a row."""

import itertools

import pytest
from support import both_runners
from support.messages import call, shell
from support.teams import crew, solo

PAUSE = shell("sleep 0.001")


def play_calls(covey, model, calls, **settings):
    """The root makes one call a reply, and answers if it gets through them all."""
    remaining = iter(calls)

    def play(exchange):
        step = next(remaining, None)
        return exchange.reply("", step) if step else exchange.reply("Done.")

    model.play(play)
    return covey.start(crew("shell", "think", "filesystem") | settings, "--yolo")


def assert_loop(run, model, requests):
    assert run.finish(1).event("stream_stopped")["reason"] == "loop_detected"
    assert len(model.requests()) == requests


@pytest.mark.parametrize("length", [2, 3, 8])
def test_a_cycle_of_failing_calls_ends_after_five_rounds(covey, model, length):
    cycle = [call("read_file", path=f"absent-{index}") for index in range(length)]
    assert_loop(play_calls(covey, model, itertools.cycle(cycle)), model, 5 * length)


def test_a_longer_cycle_ends_after_forty_replies_that_bring_nothing_new(covey, model):
    cycle = [call("read_file", path=f"absent-{index}") for index in range(12)]
    assert_loop(play_calls(covey, model, itertools.cycle(cycle)), model, 12 + 40)


def test_so_do_two_failing_calls_in_an_order_that_never_repeats(covey, model):
    calls = (call("read_file", path=f"absent-{index.bit_count() % 2}") for index in range(400))
    assert_loop(play_calls(covey, model, calls), model, 2 + 40)


def test_a_call_that_keeps_failing_between_new_ones_is_no_loop(covey, model):
    pairs = (
        [call("think", thought=str(index)), call("read_file", path="x")] for index in range(45)
    )
    play_calls(covey, model, itertools.chain.from_iterable(pairs)).finish()


def test_failures_are_alike_whatever_they_print(covey, model):
    cycle = [shell("echo $$; exit 1"), shell("echo $$; exit 2")]
    assert_loop(play_calls(covey, model, itertools.cycle(cycle)), model, 10)


def test_a_cycle_that_learns_nothing_new_ends_though_polls_come_between(covey, model):
    cycle = [shell("echo a"), call("list_background_agents"), call("think", thought="again")]
    assert_loop(play_calls(covey, model, itertools.cycle(cycle)), model, 15)


def test_the_rounds_follow_max_consecutive_tool_calls(covey, model):
    calls = itertools.cycle([shell("false"), shell("exit 2")])
    run = play_calls(covey, model, calls, **solo("shell", max_consecutive_tool_calls=3))
    assert_loop(run, model, 6)


def test_a_cycle_whose_results_change_is_progress(covey, model):
    play_calls(covey, model, [shell("echo x >> pages"), shell("wc -l pages")] * 12).finish()


@both_runners
@pytest.mark.parametrize("pause", [PAUSE, shell("sleep 0.001 && echo waited")])
def test_sleeping_between_views_of_a_running_task_is_no_loop(covey, pause):
    run = covey.start(crew("shell"), "--yolo")
    lead = run.root.spawn("lead", "lead it")
    worker = lead.spawn("worker", "job")
    for _ in range(8):
        lead.do(pause)
        lead.view(worker)
    lead.collect(worker, "Done.")
    lead.say("It is done.")
    assert lead.outcome["status"] == "completed"


@pytest.mark.parametrize(
    "cycle",
    [[PAUSE, shell("false")], [shell("sleep 0.001; false")], [call("wait_background_agents")]],
    ids=["sleep, then look", "in one command", "a poll with nothing to wait for"],
)
def test_other_waiting_has_ten_times_as_many_rounds(covey, model, cycle):
    assert_loop(play_calls(covey, model, itertools.cycle(cycle)), model, 50 * len(cycle))


def test_sleeping_with_nothing_to_wait_for_is_a_loop(covey, model):
    assert_loop(play_calls(covey, model, itertools.repeat(PAUSE)), model, 5)
