"""Ctrl+C, and readers of stdout that are slow, stuck or gone."""

import re
import signal

from support import PATIENCE_SECONDS, both_apis
from support.actor import TASK_ID
from support.teams import crew, solo

# Far more than a pipe and covey's own queue hold.
PIECES = [f"<{number}>{'x' * 1000}" for number in range(3000)]


def flood(actor):
    """Returns once covey has taken all the text, which the next request proves."""
    for piece in PIECES:
        actor.exchange.stream.text(piece)
    actor.call("think", thought="That was a lot.")


@both_apis
def test_ctrl_c_stops_every_task_and_wakes_nobody(covey, model):
    run = covey.start(crew(), "--max-parallel", "1")
    running, queued = run.root.spawn_all("worker", ["running", "queued"])
    running.begin("so far")
    run.root.say("I will sleep.")
    run.event("message_added", message="I will sleep.")
    request_count = len(model.requests())

    run.abort()
    assert (running.outcome["status"], running.outcome["output"]) == ("stopped", "so far")
    assert queued.outcome["status"] == "stopped"
    assert run.event("stream_stopped")["reason"] == "canceled"
    assert run.events()[-1]["type"] == "session_finished"
    assert "2 stopped" in run.stderr
    assert len(model.requests()) == request_count


def test_sigterm_stops_as_cleanly(covey):
    run = covey.start(crew())
    worker = run.root.transfer("worker", "job")
    worker.arrive()
    run.process.terminate()
    run.finish(128 + signal.SIGTERM)
    assert worker.outcome["status"] == "stopped"


def test_ctrl_c_ends_a_run_whose_stdout_is_stuck(covey):
    run = covey.start(crew("think"), is_read=False)
    worker = run.root.spawn("worker", "job")
    flood(worker)

    run.interrupt()
    assert worker.exchange.is_disconnected(PATIENCE_SECONDS)
    assert "1 stopped" in run.finish(130).stderr


def test_a_slow_reader_delays_no_task_and_loses_nothing(covey):
    run = covey.start(crew("think"), is_read=False)
    workers = run.root.spawn_all("worker", ["first", "second"])
    for worker in workers:
        flood(worker)
        worker.say("done")
    run.root.wait()
    run.root.say("All done.")
    run.await_stderr("Total")

    run.read_stdout()
    run.finish()
    for worker in workers:
        assert run.streamed_text(task_id=worker.id) == "".join(PIECES) + "done"
        assert len(run.events("tool_call_response", task_id=worker.id)) == 1
        assert len(run.events("token_usage", task_id=worker.id)) == 2
        assert worker.outcome["output"] == "done"
    assert run.streamed_text(task_id=None) == "All done."
    assert run.events()[-1]["type"] == "session_finished"


def test_a_reader_that_catches_up_in_mid_message_gets_each_piece_once(covey):
    run = covey.start(crew("think"), is_read=False)
    worker = run.root.spawn("worker", "job")
    flood(worker)
    worker.exchange.stream.text("Missed, ")
    run.root.call("think", thought="marker")
    run.read_stdout()
    run.event("tool_call_response", agent_name="root", response=run.root.results()[0])

    worker.say("then live.")
    assert worker.outcome["output"] == "Missed, then live."
    assert run.streamed_text(task_id=worker.id) == "".join(PIECES) + "Missed, then live."


def test_a_stuck_stdout_does_not_hold_up_stop(covey):
    run = covey.start(crew("think"), is_read=False)
    started = run.root.call("run_background_agent", agent="worker", task="job")
    worker = run.actor("job")
    flood(worker)

    run.root.call("stop_background_agent", task_id=re.search(TASK_ID, started)[0])
    assert worker.exchange.is_disconnected()
    run.read_stdout()
    assert (worker.outcome["status"], worker.outcome["output"]) == ("stopped", "".join(PIECES))
    run.conclude()


def test_a_reader_that_leaves_ends_the_run(covey):
    run = covey.start(solo(), is_read=False)
    run.root.arrive()
    run.close_stdout()
    run.root.exchange.stream.text("To nobody.")
    assert run.root.exchange.is_disconnected(PATIENCE_SECONDS)
    run.finish(1)
