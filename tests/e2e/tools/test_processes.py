"""No process outlives what started it, however it hides."""

import os
import signal

import pytest
from support import PATIENCE_SECONDS, both_apis
from support.messages import shell
from support.teams import crew, solo

pytestmark = both_apis


@pytest.fixture
def run(covey):
    return covey.start(crew("shell"), "--yolo")


def start_in_a_grandchild(run, processes):
    """Returns the root's own task, whose child runs the processes."""
    lead = run.root.spawn("lead", "organise")
    worker = lead.spawn("worker", "job")
    worker.send(shell(processes.command(ignores_sigterm=True), timeout=300))
    processes.await_start()
    return lead


def test_none_is_left_when_stop_returns(run, processes):
    lead = start_in_a_grandchild(run, processes)
    assert run.root.stop(lead).endswith("stopped.")
    assert processes.survivors() == []
    assert len(run.conclude().events("task_finished", status="stopped")) == 2


def test_none_is_left_when_ctrl_c_has_ended_covey(run, processes):
    start_in_a_grandchild(run, processes)
    run.interrupt()
    run.process.wait(PATIENCE_SECONDS)
    assert processes.survivors() == []
    assert len(run.finish(130).events("task_finished", status="stopped")) == 2


@pytest.mark.parametrize("kill", [os.kill, os.killpg], ids=["covey", "its process group"])
def test_none_survives_sigkill(run, processes, kill):
    start_in_a_grandchild(run, processes)
    kill(run.process.pid, signal.SIGKILL)
    run.finish(-signal.SIGKILL)
    assert processes.survivors(PATIENCE_SECONDS) == []


def test_none_is_left_when_the_root_fails(run, processes):
    run.root.spawn("worker", "job").send(shell(processes.command(), timeout=300))
    processes.await_start()
    run.root.fail()
    run.process.wait(PATIENCE_SECONDS)
    assert processes.survivors() == []
    run.finish(1)


def test_what_a_command_leaves_running_ends_with_the_call(covey, processes):
    run = covey.start(solo("shell"), "--yolo")
    run.root.send(shell(processes.command(), timeout=300))
    processes.await_start()
    processes.release()

    (result,) = run.root.results()
    assert processes.survivors() == []
    assert result.startswith("released\n")
    assert "4 processes that the command left running" in result
    run.conclude()


def test_a_command_gets_sigterm_first_so_that_it_can_clean_up(run, processes, project):
    worker = run.root.spawn("worker", "job")
    worker.send(shell(f"trap 'echo > cleaned; exit' TERM\n{processes.command()}", timeout=300))
    processes.await_start()
    run.root.stop(worker)
    assert (project / "cleaned").exists()
    run.conclude()


def test_stopping_one_task_spares_the_processes_of_another(run, processes):
    busy, idle = run.root.spawn_all("worker", ["busy", "idle"])
    busy.send(shell(processes.command(), timeout=300))
    processes.await_start()
    before = processes.survivors()
    run.root.stop(idle)
    assert processes.survivors() == before


def test_a_command_inherits_only_its_standard_streams(covey):
    run = covey.start(solo("shell"), "--yolo")
    assert run.root.do(shell("ls /proc/$$/fd; true")).split() == ["0", "1", "2"]


def test_a_resume_does_not_begin_until_those_of_a_killed_run_are_gone(covey, run, processes):
    start_in_a_grandchild(run, processes)
    run.kill()

    resumed = covey.resume()
    resumed.actor("job").arrive()
    assert processes.survivors() == []
