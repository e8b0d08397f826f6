"""What a model is offered, and how covey reads the arguments of a model that is sloppy."""

import json
import re

import pytest
from support import both_runners
from support.actor import TASK_ID
from support.hosts import over_stdio
from support.messages import Call, call
from support.puppet import tool
from support.teams import crew, solo, with_model

RUN = "run_background_agent"
ALWAYS = {"agent", "task", "expected_output"}
LIMITS = {"max_cost", "max_tokens", "timeout"}


def with_limits(team):
    for name in ("root", "lead"):
        team["agents"][name]["spawn_limits"] = True
    return team


def offered(request):
    return set(request.tools[RUN]["properties"]) - ALWAYS, "merge_background_agent" in request.tools


@both_runners
@pytest.mark.parametrize(("team", "limits"), [(crew(), set()), (with_limits(crew()), LIMITS)])
def test_outside_git_there_is_no_worktree_and_limits_are_by_choice(covey, team, limits):
    run = covey.start(team)
    assert offered(run.root.request) == (limits, False)
    assert offered(run.root.spawn("lead", "job").request) == (limits, False)


@both_runners
@pytest.mark.usefixtures("checkout")
def test_inside_git_there_are_worktrees_and_merges(covey):
    run = covey.start(crew())
    assert offered(run.root.request) == ({"worktree"}, True)
    assert offered(run.root.spawn("lead", "job").request) == ({"worktree"}, True)


def test_there_is_no_cost_limit_for_a_model_with_no_price(covey):
    run = covey.start(with_model(with_limits(crew()), model="home-made"))
    assert offered(run.root.request) == (LIMITS - {"max_cost"}, False)


def test_an_mcp_host_is_offered_the_same(covey):
    host = over_stdio(covey, crew())
    tools = host.tools()
    assert set(tools[RUN]["inputSchema"]["properties"]) == ALWAYS
    assert "merge_background_agent" not in tools
    host.leave()


def test_with_nobody_to_ask_there_is_no_user_prompt(covey):
    assert set(covey.start(solo("user_prompt", "think")).root.request.tools) == {"think"}


def test_a_model_that_fills_in_all_that_it_is_offered_gets_its_task_done(covey):
    made_up = {"worktree": True, "max_cost": 100, "max_tokens": 10000, "timeout": 3600}
    run = covey.start(with_model(crew("think"), model="home-made"))
    names = run.root.request.tools[RUN]["properties"]
    filled = {name: made_up.get(name, "") for name in names}
    assert re.search(TASK_ID, run.root.call(RUN, **filled | {"agent": "worker", "task": "job"}))
    for step in range(10):
        run.actor("job").call("think", thought=str(step))
    run.root.send(call("wait_background_agents", task_ids=[""], mode="", timeout=0))
    run.actor("job").say("Done.")
    assert json.loads(run.root.results()[0])["tasks"][0]["output"] == "Done."


def test_an_empty_id_among_real_ones_is_passed_over(covey):
    run = covey.start(crew())
    worker = run.root.spawn("worker", "job")
    run.root.collect(worker, "Done.")
    assert run.root.wait(task_ids=["", worker.id])["all_done"]


def test_a_refused_spawn_says_what_the_model_can_change(covey):
    team = with_model(crew(), model="home-made")
    team["agents"]["lead"]["worktree"] = True
    root = covey.start(team).root
    spawn = {"agent": "worker", "task": "job"}
    assert root.call(RUN, **spawn, max_cost=100).endswith("Call again without 'max_cost'.")
    assert root.call(RUN, **spawn, worktree=True).endswith("Call again without 'worktree'.")
    assert "Choose another agent" in root.call(RUN, agent="lead", task="job", worktree=False)
    empty = {"worktree": "false", "max_cost": 0, "max_tokens": "0", "timeout": None}
    assert re.search(TASK_ID, root.call(RUN, **spawn, **empty, expected_output=""))


def test_quoted_values_and_empty_ones_give_the_plain_result(covey, project):
    (project / "lines").write_text("one\ntwo\nthree\n")
    whole = call("read_file", path="lines")
    second = call("read_file", path="lines", line=2, limit=1)
    search = {"path": ".", "query": "t.o$"}
    pairs = [
        (call("read_file", path="lines", line="2", limit=" 1 "), second),
        (call("read_file", path="lines", line="2.0", limit=1), second),
        (Call("read_file", json.dumps(second.arguments)), second),
        *[
            (call("read_file", path="lines", line=empty, limit=empty), whole)
            for empty in (None, "", 0, "0", [], [""], "null", "None")
        ],
        (call("read_file", path="lines", encoding=""), whole),
        (
            call("read_multiple_files", paths='["lines"]', json="True"),
            call("read_multiple_files", paths=["lines"], json=True),
        ),
        (
            call("search_files_content", **search, is_regex="true", excludePatterns=[""]),
            call("search_files_content", **search, is_regex=True),
        ),
        (call("shell", cmd="pwd", cwd="", timeout="0"), call("shell", cmd="pwd")),
        (call("shell", cmd="", command="pwd"), call("shell", cmd="pwd")),
    ]
    root = covey.start(solo("filesystem", "shell"), "--yolo").root
    sloppy, plain = (root.do_all(calls) for calls in zip(*pairs, strict=True))
    assert sloppy == plain
    assert not [result for result in plain if "Invalid" in result]
    assert "'line' must be a whole number" in root.call("read_file", path="lines", line="two")


def test_text_stays_text_whatever_it_holds(covey, project):
    root = covey.start(solo("filesystem"), "--yolo").root
    root.call("write_file", path="2", content="[1, 2]")
    root.call("edit_file", path="2", edits=json.dumps([{"oldText": "1", "newText": ""}]))
    root.call("write_file", path="null", content="")
    assert ((project / "2").read_text(), (project / "null").read_text()) == ("[, 2]", "")


def test_the_rules_see_the_value_that_was_quoted(covey, project):
    root = covey.start(solo("filesystem"), "--yolo", "--deny", "*:path=kept*").root
    assert "denied" in root.call("create_directory", paths='["kept"]')
    assert not (project / "kept").exists()


def test_a_servers_tool_gets_only_what_does_not_fit_repaired(covey, puppet):
    either = {"anyOf": [{"type": "integer"}, {"type": "null"}]}
    properties = {
        "count": either,
        "nested": {"$ref": "#/$defs/nested"},
        "text": {"type": "string"},
        "id": {"type": ["string", "integer"]},
        "cleared": {"type": "string"},
        "sort": {"enum": ["new", "old"]},
        "page": {"type": "integer", "minimum": 1},
        "cursor": {"type": "string"},
        "offset": {"type": "integer"},
    }
    nested = {"type": "array", "items": {"properties": {"on": {"type": "boolean"}}}}
    schema = {"type": "object", "properties": properties, "$defs": {"nested": nested}}
    puppet.tools = [tool("probe", inputSchema=schema)]
    kept = {"text": "7", "id": "7", "cleared": "", "offset": 0}
    sloppy = {"count": "7", "nested": '[{"on": "true"}]', "sort": "", "page": 0, "cursor": None}

    covey.start(solo(puppet.toolset()), "--yolo").root.send(call("probe", **kept, **sloppy))
    arguments = puppet.next("tools/call").parameters["arguments"]
    assert arguments == {**kept, "count": 7, "nested": [{"on": True}]}


def test_a_script_takes_quoted_values_and_holds_them_to_their_schema(covey):
    arguments = {"size": {"type": "integer", "maximum": 9}, "tag": {"pattern": "^v"}}
    script = {"cmd": 'echo "$size ${tag-unset}"', "args": arguments, "required": ["size"]}
    root = covey.start(solo({"type": "script", "shell": {"show": script}}), "--yolo").root
    assert root.call("show", size="3", tag="").strip() == "3 unset"
    assert "'size' does not meet maximum: 9" in root.call("show", size="30")
    assert "'tag' does not meet pattern" in root.call("show", size=3, tag="1.0")
