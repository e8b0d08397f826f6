"""Each row of docs/limits.md: what is within it works, and what is past it is refused.

A refusal must come without the memory that accepting would take, so most inputs here have no end,
and covey runs under a cap.
"""

import json
import os
import resource

import pytest
from support.messages import Call, call, shell
from support.teams import solo, with_model

MIB = 1 << 20
MEMORY_CAP_MIB = 512  # with the sanitizer's own overhead
SMALL_TEAM = "agents: {root: {model: openai/gpt-4o}}\n"


@pytest.fixture(autouse=True)
def _memory_cap(covey):
    cap = f":hard_rss_limit_mb={MEMORY_CAP_MIB}:quarantine_size_mb=16"
    covey.environment["ASAN_OPTIONS"] += cap


def roomy(team):
    return with_model(team, provider_opts={"context_size": 100_000_000})


def padded(text, size, filler="#"):
    return text + filler * (size - len(text))


def with_schema(value):
    return f"agents: {{root: {{model: openai/gpt-4o, structured_output: {{schema: {value}}}}}}}"


def nested(levels):
    """The schema itself is at level 4."""
    return with_schema("{x-a: " * (levels - 4) + "1" + "}" * (levels - 4))


def aliased(thousands):
    return with_schema(f"{{x-a: &a [{'1,' * 999}], x-b: [{'*a,' * (thousands - 1)}]}}")


@pytest.mark.parametrize(
    ("make", "limit", "complaint"),
    [
        (lambda size: padded(SMALL_TEAM, size), 8 * MIB, "larger than 8 MiB"),
        (nested, 64, "more than 64 levels"),
        (aliased, 999, "more than 1000000 values"),
    ],
    ids=["size", "nesting", "values"],
)
def test_a_team_file(covey, make, limit, complaint):
    covey.check(make(limit), exit_code=0)
    assert complaint in covey.check(make(limit + 1), exit_code=1)


def test_aliases_cannot_multiply_a_long_text(covey):
    text = "x" * MIB
    team = f"agents: {{root: {{model: openai/gpt-4o, instruction: [&a {text}, ALIASES]}}}}"
    covey.check(team.replace("ALIASES", "*a," * 30), exit_code=0)
    complaint = covey.check(team.replace("ALIASES", "*a," * 100_000), exit_code=1)
    assert "more than 32 MiB of text" in complaint


@pytest.mark.parametrize(("levels", "expected"), [(20, "1"), (100_000, "${((")])
def test_an_expression(covey, levels, expected):
    run = covey.start(solo(instruction="${" + "(" * levels + "1" + ")" * levels + "}"))
    assert run.root.request.system.startswith(expected)


@pytest.mark.parametrize(
    ("flag", "name"),
    [
        ("--env-from-file", "file"),
        ("--attach", "file"),
        ("--prompt-file", "file"),
        (None, ".agentsignore"),
    ],
)
def test_a_text_file(covey, project, flag, name):
    flags = [flag, name] if flag else []
    (project / name).write_text(padded("", MIB))
    covey.start(roomy(solo("filesystem")), *flags).conclude()
    os.truncate(project / name, 1 << 40)
    assert "larger than 1 MiB" in covey.start_plain(solo("filesystem"), *flags).finish(1).stderr


def test_an_endless_file(covey):
    assert "larger than 8 MiB" in covey.command("check", "/dev/zero", exit_code=1).stderr
    assert "larger than 32 MiB" in covey.start_plain(solo(), "--each", "/dev/zero").finish(1).stderr


def test_standard_input(covey):
    run = covey.start_plain(solo(), messages=["-"], stdin=b"x" * (32 * MIB + 1))
    assert "larger than 32 MiB" in run.finish(1).stderr


def test_twenty_thousand_calls_in_a_reply(covey):
    run = covey.start_plain(roomy(solo("think")))
    results = run.root.do_all([call("think", thought=str(number)) for number in range(20_000)])
    assert results == ["Thought noted."] * 20_000
    run.conclude()


def test_more_commands_in_a_reply_than_covey_has_descriptors(covey):
    run = covey.start_plain(roomy(solo("shell")), "--yolo")
    run.root.arrive()
    resource.prlimit(run.process.pid, resource.RLIMIT_NOFILE, (400, 400))
    results = run.root.do_all([shell(f"echo {number}", timeout=300) for number in range(250)])
    assert results == [f"{number}\n" for number in range(250)]
    run.conclude()


def event(**delta):
    return f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\n"


def thousand_calls(number):
    return event(
        tool_calls=[{"index": 1000 * number + n, "id": f"{number}-{n}"} for n in range(1000)]
    )


def more_arguments(_number):
    return event(tool_calls=[{"index": 0, "function": {"arguments": "x" * MIB}}])


@pytest.mark.parametrize(
    ("piece", "complaint"),
    [
        (lambda _: "data: " + "x" * MIB, f"event is larger than {32 * MIB} bytes"),
        (thousand_calls, "more than 50000 calls"),
        (more_arguments, "larger than 64 MiB"),
        (lambda _: event(reasoning_content="x" * MIB), "larger than 64 MiB"),
        (lambda _: event(content="x" * MIB), "10 MiB"),
        (lambda _: ":" + "x" * MIB + "\n\n", "longer than 1 GiB"),
    ],
    ids=["event", "calls", "arguments", "reasoning", "text", "stream"],
)
def test_an_endless_reply_fails_and_is_not_asked_for_again(covey, model, piece, complaint):
    run = covey.start_plain(solo("think"), "--last")
    exchange = run.root.exchange
    exchange.stream.text("")
    for number in range(2000):
        if exchange.is_disconnected():
            break
        exchange.send_chunk(piece(number))
    assert complaint in run.finish(1).stderr
    assert len(model.requests()) == 1


def test_json_nesting(covey):
    run = covey.start(solo("think"))
    result = run.root.do(Call("think", '{"thought": ' + "[" * 100_000 + "]" * 100_000 + "}"))
    assert "depth" in result
    run.conclude()


def test_a_shell_line_too_deep_to_read_matches_every_deny_rule(covey):
    run = covey.start(solo("shell"), "--yolo", "--deny", "shell:cmd=rm *")
    lines = ["echo " + "$(echo " * levels + "deep" + ")" * levels for levels in (30, 10_000)]
    within, past = run.root.do_all([shell(line) for line in lines])
    assert within == "deep\n"
    assert "shell:cmd=rm *" in past
    run.conclude()


def test_a_file_to_edit_or_search(covey, project):
    run = covey.start(solo("filesystem"), "--yolo")
    edit = call("edit_file", path="file", edits=[{"oldText": "old", "newText": "new"}])
    (project / "file").write_text(padded("old", 16 * MIB))
    assert "successfully" in run.root.do(edit)
    os.truncate(project / "file", 1 << 40)
    assert "larger than 16 MiB" in run.root.do(edit)
    assert "Skipped 1" in run.root.call("search_files_content", path=".", query="new")
    run.conclude()


def test_a_line_on_the_control_socket(covey):
    run = covey.start(solo())
    run.root.arrive()
    control = covey.control()
    assert "64 MiB" in control.ask(b"x" * (80 * MIB))["error"]
    control.close()
    run.conclude()
