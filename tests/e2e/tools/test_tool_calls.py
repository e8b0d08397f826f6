"""Which tools an agent has, and what it is told about a call that cannot run."""

import os

import pytest
from support import both_apis
from support.messages import Call, call, shell, write
from support.teams import crew, solo

READING_TOOLS = {
    "read_file",
    "read_multiple_files",
    "list_directory",
    "directory_tree",
    "search_files_content",
}
WRITING_TOOLS = {"write_file", "edit_file", "create_directory", "remove_directory"}

MALFORMED = {
    Call("write_file", '{"path": "made", "content": '): "not valid JSON",
    Call("write_file", '["made", "text"]'): "must be a JSON object",
    Call("write_file", ""): "'path' is required",
    Call("write_file", "[" * 100_000): "not valid JSON",
    call("write_file", path="made"): "'content' is required",
    call("write_file", path="made", content=7): "'content' must be a string",
    call("write_file", path="made\0.txt", content=""): "NUL",
    call("write_file", path="made", content="", append=True): "unknown parameter 'append'",
    call("read_file", path="team.yaml", line=-1): "'line' must be a whole number",
    call("edit_file", path="made", edits=["text"]): "'edits' must be an array of objects",
    call("create_directory", paths="made"): "'paths' must be an array",
    call("writ_file", path="made", content=""): "did you mean 'write_file'",
    call("not a name!"): "unknown tool",
    shell("touch made"): "unknown tool 'shell'",
}


@pytest.mark.parametrize(
    ("team", "expected"),
    [
        (solo(), set()),
        (solo("think", "shell", "filesystem"), {"think", "shell"} | READING_TOOLS | WRITING_TOOLS),
        (solo({"type": "filesystem", "tools": ["read_file"]}), {"read_file"}),
        (solo({"type": "filesystem", "readonly": True}, "shell"), READING_TOOLS | {"shell"}),
        (solo("think", "shell", "filesystem", readonly=True), READING_TOOLS | {"think"}),
    ],
    ids=["none", "all", "listed", "read-only toolset", "read-only agent"],
)
def test_an_agent_is_offered_exactly_its_tools(covey, team, expected):
    assert set(covey.start(team).root.request.tools) == expected


def test_a_tool_that_was_not_offered_cannot_be_called(covey, project):
    run = covey.start(solo("filesystem", readonly=True), "--yolo")
    assert "unknown tool" in run.root.do(write("made"))
    assert not (project / "made").exists()


@both_apis
def test_each_malformed_call_is_explained_and_the_sound_one_still_runs(covey, project):
    run = covey.start(solo("filesystem"), "--yolo")
    *results, _ = run.root.do_all([*MALFORMED, write("sound")])

    for result, complaint in zip(results, MALFORMED.values(), strict=True):
        assert complaint in result
    assert sorted(path.name for path in project.iterdir()) == ["sound", "team.yaml"]
    errors = [event["result"]["isError"] for event in run.conclude().events("tool_call_response")]
    assert errors.count(True) == len(MALFORMED)


def test_a_parameter_that_asks_for_nothing_is_ignored(covey, project):
    run = covey.start(solo("filesystem"), "--yolo")
    run.root.call("write_file", path="made", content="text", append=False, mode=None)
    assert (project / "made").read_text() == "text"


@pytest.mark.parametrize("api", ["anthropic"])
def test_anthropic_is_told_which_results_are_errors(covey):
    run = covey.start(solo("think"))
    run.root.do_all([call("think", thought="fine"), call("think")])
    results = run.root.request.body["messages"][-1]["content"]
    assert [result.get("is_error", False) for result in results] == [False, True]


@both_apis
def test_calls_of_one_reply_run_side_by_side_and_answer_in_call_order(covey, project):
    os.mkfifo(project / "meeting")
    run = covey.start(solo("shell"), "--yolo")
    run.root.send(shell("cat meeting"), shell("echo first > meeting; echo second"))
    assert [text.strip() for text in run.root.request.texts("tool")] == ["first", "second"]
    run.conclude()


def test_an_answer_given_beside_a_call_is_asked_for_again(covey):
    run = covey.start(crew("think"))
    worker = run.root.spawn("worker", "job")
    worker.begin("It is 42.")
    worker.call("think", thought="That was all.")
    worker.say("")
    assert "even if you have said it before" in worker.request.texts("user")[-1]
    assert run.root.collect(worker, "It is 42.")["output"] == "It is 42."
