"""The support code's checks can fail, and its waits end. A shell stands in for covey."""

import re
from contextlib import closing

import pytest
from support.codex import Codex
from support.harnesses import install
from support.nats import Client


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        ("echo $OPENAI_API_KEY", "a key was printed"),
        ("echo $ANTHROPIC_API_KEY >&2", "a key was printed"),
        ("echo 'a leak' > ../sanitizer-reports/report.1", "a leak"),
        ("echo 'main.c:1:1: runtime error: overflow' >&2", "overflow"),
        ("echo '(covey:1): GLib-CRITICAL **: assertion failed' >&2", "GLib-CRITICAL"),
        ("exit 86", "86"),
    ],
)
def test_a_fault_fails_the_test(covey, script, complaint):
    covey.binary = "/bin/sh"
    with pytest.raises(AssertionError, match=complaint):
        covey.launch("-c", script).finish()


def test_waiting_for_a_process_that_has_ended_fails_with_its_last_words(covey):
    covey.binary = "/bin/sh"
    with pytest.raises(pytest.fail.Exception, match="last words"):
        covey.launch("-c", "echo last words >&2").root.arrive()


def test_subscribing_at_a_server_that_hangs_up_fails(covey):
    covey.nats.start("--user", "me", "--pass", "dummy")
    with closing(Client(covey.nats)) as client, pytest.raises((AssertionError, ConnectionError)):
        client.subscribe("anything")


@pytest.mark.needs_downloads
def test_codex_run_without_covey_does_not_fetch_plugins(covey, model):
    install(covey, model, Codex())
    features = covey.launch("features", "list", program="codex").finish().stdout
    assert re.search(r"^plugins .* false$", features, re.MULTILINE), features
