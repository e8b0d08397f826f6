"""redact_secrets: credentials that covey knows only by their look."""

import json

import pytest
from support.messages import shell, write
from support.teams import solo

# Put together here, so that no scanner takes this file for a leak.
TOKEN = "ghp" + "_" + "a1B2" * 9
PRIVATE_KEY = "-----BEGIN {0}-----\n{1}\n{1}\n-----END {0}-----".format("PRIVATE KEY", "Ab3/" * 16)
SECRETS = [TOKEN, "AKIA" + "Q7" * 8, "xoxb" + "-12345-67890-abcdef", PRIVATE_KEY]


@pytest.mark.parametrize("secret", SECRETS, ids=lambda secret: secret[:4])
def test_a_credential_in_a_result_reaches_neither_model_nor_output(covey, project, secret):
    (project / "file").write_text(f"before {secret} after")
    run = covey.start(solo("shell"), "--yolo")
    assert run.root.do(shell("cat file")) == "before [REDACTED] after"
    assert json.dumps(secret)[1:-1] not in run.conclude().stdout


def test_text_that_only_resembles_a_credential_is_kept(covey, project):
    text = f"task-{'a' * 48} my{TOKEN} if line == '-----BEGIN " + "PRIVATE KEY-----': pass"
    (project / "file").write_text(text)
    run = covey.start(solo("shell"), "--yolo")
    assert run.root.do(shell("cat file")) == text


def test_a_changed_call_is_pointed_out(covey, project):
    run = covey.start(solo("filesystem"), "--yolo")
    run.root.do(write("file", f"token={TOKEN}"))
    assert (project / "file").read_text() == "token=[REDACTED]"
    assert "see redact_secrets" in run.event("warning")["message"]


def test_it_can_be_turned_off(covey):
    run = covey.start(solo("shell", redact_secrets=False), "--yolo")
    assert TOKEN in run.root.do(shell(f"echo {TOKEN}"))
