"""A command whose standard output cannot be written."""

import pytest
from support.teams import solo

COMMANDS = ["--help", "--version", "__man", "run --help", "worker --help", "serve --help"]
COMMANDS += ["check team.yaml", "doctor team.yaml", "init other.yaml", "schema"]
READERS = ["sessions", "sessions export", "sessions export --json", "tasks", "tasks wait"]
READERS += ["tasks wait --json", "tasks view root", "tasks view root --follow --json"]
DISK_IS_FULL = "covey: error: cannot write to standard output: No space left on device\n"


def to_a_full_disk(covey, command):
    script = f'exec "$0" {command} > /dev/full'
    return covey.launch("-c", script, covey.binary, program="sh").finish(1)


@pytest.fixture
def _long_session(covey):
    """Its answer is more than a pipe or a buffer holds."""
    covey.start(solo()).conclude("A long answer. " * 10000)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_is_named(covey, command):
    covey.save(solo())
    assert to_a_full_disk(covey, command).stderr == DISK_IS_FULL


@pytest.mark.usefixtures("_long_session")
@pytest.mark.parametrize("command", READERS)
def test_a_full_disk_is_named_after_a_session_was_read(covey, command):
    assert to_a_full_disk(covey, command).stderr.endswith(DISK_IS_FULL)


@pytest.mark.usefixtures("_long_session")
@pytest.mark.parametrize("command", ["sessions export", "tasks wait", "tasks view root -f --json"])
def test_a_reader_that_has_left_is_not_complained_of(covey, command):
    run = covey.launch(*command.split(), is_read=False)
    run.close_stdout()
    assert "error" not in run.finish(1).stderr
