"""What goes with the first message: --attach and standard input."""

import os

import manual
import pytest
from support.run import PROMPT
from support.teams import solo

DIFF = "-old\n+caf\xe9 {}"
ATTACHED = '\n\n<attached_file path="standard input">\n-old\n+caf\ufffd {}\n</attached_file>'


@pytest.fixture
def sent(model):
    model.play(lambda exchange: exchange.reply("Done."))
    return lambda: sorted(request.texts("user")[-1] for request in model.requests())


@pytest.fixture
def shell(covey):
    covey.save(solo())
    return lambda script, program="sh": covey.launch("-c", script, covey.binary, program=program)


@pytest.mark.parametrize("flags", [[], ["--attach", "-"]])
def test_standard_input_goes_with_the_first_message(covey, sent, flags):
    covey.start(solo(), *flags, messages=["A", "B"], stdin=DIFF.encode("latin-1")).finish()
    assert sent() == ["A" + ATTACHED, "B"]


def test_a_slow_pipeline_is_waited_for(shell, sent, project):
    run = shell('mkfifo later; cat later | "$0" run team.yaml Review')
    run.await_stderr("waiting for standard input")
    (project / "later").write_bytes(DIFF.encode("latin-1"))
    run.finish()
    assert sent() == ["Review" + ATTACHED]


def test_the_manuals_pipeline_reaches_the_model(shell, sent, checkout, project):
    (project / "notes.txt").write_text("second\n")
    shell(manual.command("docs/command-line.md", "git diff").replace("covey", '"$0"')).finish()
    assert "+second" in sent()[0]


def test_a_pipe_that_nobody_writes_to_does_not_hold_the_run(covey, sent):
    assert "--attach -" in covey.start(solo(), stdin=None).finish().stderr
    assert sent() == [PROMPT]


def test_input_that_comes_after_the_run_began_fails_it(covey):
    run = covey.start(solo(), stdin=None)
    run.root.arrive()
    os.write(run.process.stdin.fileno(), b"late")
    assert "came after the run had begun" in run.conclude(exit_code=1).stderr
    assert run.events()[-1]["type"] == "session_finished"


LOOP = 'while read -r line; do {} "$0" run team.yaml "$line"; done'


@pytest.mark.parametrize("program", ["sh", "bash"])
@pytest.mark.parametrize(
    "script",
    [
        LOOP.format("") + " <list",
        "cat list | " + LOOP.format(""),
        "cat list | " + LOOP.format("timeout 600"),
    ],
)
def test_a_loop_keeps_its_own_list(shell, sent, project, script, program):
    (project / "list").write_text("a\nb\nc\n")
    shell(script, program).finish()
    assert sent() == ["a", "b", "c"]


@pytest.mark.parametrize("program", ["sh", "bash", "zsh"])
def test_a_pipe_reaches_covey_through_another_program(shell, sent, program):
    shell('echo text | timeout 600 "$0" run team.yaml Review; :', program).finish()
    assert "\ntext\n" in sent()[0]


def test_a_pipe_reaches_covey_through_a_function(shell, sent):
    shell('review() { "$0" run team.yaml Review; :; }; echo text | review').finish()
    assert "\ntext\n" in sent()[0]


def test_a_pipe_that_a_script_may_read_too_is_neither_taken_nor_dropped(shell, sent, project):
    (project / "script").write_text('"$1" run team.yaml Review; echo "exit $?"; cat\n')
    run = shell('echo text | sh script "$0"').finish()
    assert run.stdout == "exit 1\ntext\n"
    assert "</dev/null" in run.stderr
    assert sent() == []

    assert "exit 0" in shell(': | sh script "$0"').finish().stdout
    assert sent() == ["Review"]


@pytest.mark.parametrize(
    ("arguments", "stdin", "complaint"),
    [
        (["Review"], b"\x89PNG\0", "binary data"),
        (["Review"], b"\n", "standard input is empty"),
        ([], b"text", "to itself"),
        (["-"], b"text", "to itself"),
        (["--each", "-", "Review"], b"text", "to itself"),
    ],
)
def test_attaching_standard_input_needs_all_of_it(covey, model, arguments, stdin, complaint):
    run = covey.start(solo(), "--attach", "-", messages=arguments, stdin=stdin)
    assert complaint in run.finish(1).stderr
    assert model.requests() == []


@pytest.mark.parametrize("message", ["Review {}", "Review"])
def test_a_line_of_each_goes_into_the_message_and_not_the_attachment(covey, sent, project, message):
    (project / "rules").write_text("int f() {}")
    flags = ["--each", "-", "--attach", "rules"]
    covey.start(solo(), *flags, messages=[message], stdin=b"a\nb\n").finish()
    attached = '\n\n<attached_file path="rules">\nint f() {}\n</attached_file>'
    assert sent() == [f"Review a{attached}", f"Review b{attached}"]


def test_input_that_a_flag_names_is_not_attached_too(covey, shell, sent):
    shell('echo a | "$0" run --each /dev/stdin team.yaml "Review {}"').finish()
    covey.start(solo(), "--env-from-file", "/dev/stdin", stdin=b"PASSWORD=1234\n").finish()
    assert sent() == [PROMPT, "Review a"]
