"""A command whose effect could not be stored is not reported as done."""

import resource

import pytest
from support.hosts import over_stdio, text_of
from support.teams import crew

COMPLAINT = "cannot write to its store"


def fill_disk(run):
    resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (1, 1))


@pytest.mark.parametrize("command", [("message", "1", "in French"), ("stop", "1")], ids="-".join)
def test_a_users_command_fails(covey, command):
    run = covey.start(crew())
    run.root.spawn("worker", "job").arrive()
    run.root.arrive()
    fill_disk(run)

    assert COMPLAINT in covey.command("tasks", *command, exit_code=1).stderr
    assert "cannot write to" in run.finish(1).stderr


def test_a_host_is_told_that_a_result_was_not_stored(covey):
    host = over_stdio(covey, crew())
    asked = host.begin("worker", message="job")
    worker = host.run.actor("job")
    worker.arrive()
    fill_disk(host.run)
    worker.say("Done.")

    result = host.result(asked)
    assert result["isError"]
    assert COMPLAINT in text_of(result)
    assert "Done." in text_of(result)
    assert "cannot write to" in host.run.finish(1).stderr
