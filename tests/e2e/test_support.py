"""The checks that the harness makes of every run can fail. A shell stands in for covey."""

import pytest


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
