"""redact_secrets: credentials that covey knows only by their look."""

import json
from itertools import product

import pytest
from support.credentials import JWT, KEY_LINE, PRIVATE_KEY, TOKEN
from support.messages import call, shell, write
from support.teams import solo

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


def test_a_call_runs_as_it_was_written_and_is_recorded_with_a_mask(covey, project):
    run = covey.start(solo("filesystem", "shell"), "--yolo")
    results = run.root.do_all([write("test.py", f"jwt = '{JWT}'"), shell(f"printf {JWT} > jwt")])
    assert (project / "test.py").read_text() == f"jwt = '{JWT}'"
    assert (project / "jwt").read_text() == JWT
    assert all("ran as you wrote it" in result for result in results)
    assert JWT not in run.conclude().stdout


def test_a_denied_call_is_recorded_with_a_mask(covey):
    run = covey.start(solo("shell"))
    run.root.do(shell(f"login {JWT}"))
    assert "login [REDACTED]" in run.conclude().stdout
    assert JWT not in run.stdout + run.stderr


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_no_part_of_a_private_key_can_be_read_or_searched(covey, project, newline):
    (project / "config").write_text(f"first\n{PRIVATE_KEY}\nlast\n", newline=newline)
    root = covey.start(solo("filesystem", "shell"), "--yolo").root
    for place in ({"line": 3}, {"line": 4}, {"line": 3, "column": 9}):
        assert root.call("read_file", path="config", limit=1, **place) == f"[REDACTED]{newline}"
    for query in ({"query": KEY_LINE[:6]}, {"query": "^Ab3", "is_regex": True}):
        assert root.call("search_files_content", path=".", **query) == "No results found\n"
    assert root.call("search_files_content", path=".", query="last") == "config:6:1: last\n"
    rest = ["[REDACTED]", "[REDACTED]", PRIVATE_KEY.split("\n")[-1], "last", ""]
    assert root.do(shell("tail -n +3 config")) == newline.join(rest)
    guess = call("edit_file", path="config", edits=[{"oldText": "-----\nAb3", "newText": ""}])
    assert "not found" in root.do(guess)


def test_the_cut_of_a_long_result_splits_no_credential(covey, project, site):
    root = covey.start(solo("shell", {"type": "fetch", "allow_private_ips": True}), "--yolo").root
    for shift in (0, 13, 27):
        text = "." * shift + f"{TOKEN}\n{PRIVATE_KEY}\n" * 900
        (project / "log").write_text(text)
        url = site.serve("/log", text, "text/plain")
        printed = root.do(shell("cat log"))
        assert "bytes left out" in printed
        for result in (printed, root.call("fetch", urls=[url], offset=shift + 9)):
            assert "a1B2" not in result
            assert "Ab3/" not in result


def test_it_can_be_turned_off(covey):
    run = covey.start(solo("shell", redact_secrets=False), "--yolo")
    assert TOKEN in run.root.do(shell(f"echo {TOKEN}"))


def test_a_private_key_is_masked_whatever_stands_around_its_lines(covey, project):
    last = "Zy9+" * 5 + "=="
    lines = PRIVATE_KEY.split("\n")
    lines.insert(-1, last)
    forms = ["# {}\n", "src/a.b/key.txt:12:{}\n", '  "{}\\n" +\n', "{}\\\\n", "> {}\\u000a"]
    root = covey.start(solo("filesystem", "shell"), "--yolo").root
    for name, (form, part) in enumerate(product(forms, [lines, lines[:-1], lines[1:]])):
        text = "".join(map(form.format, part))
        (project / str(name)).write_text(text)
        masked = text.replace(KEY_LINE, "[REDACTED]").replace(last, "[REDACTED]")
        shown = root.do_all([shell(f"cat {name}"), call("read_file", path=str(name))])
        assert shown == [masked] * 2


def test_a_certificate_beside_a_private_key_is_kept(covey, project):
    certificate = PRIVATE_KEY.replace("PRIVATE KEY", "CERTIFICATE")
    commented = PRIVATE_KEY.replace("\n", "\n# ")
    (project / "file").write_text(f"{certificate}\n{commented}\n{certificate}")
    shown = covey.start(solo("filesystem")).root.call("read_file", path="file")
    assert shown == f"{certificate}\n{commented.replace(KEY_LINE, '[REDACTED]')}\n{certificate}"
