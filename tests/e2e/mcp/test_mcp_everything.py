"""The MCP client against the real server-everything, over each transport."""

import json
import os
import signal
from contextlib import closing

import pytest
from support import every_api
from support.everything import RemoteEverything, is_running, launches, over_stdio
from support.messages import call
from support.teams import agent, crew, solo

pytestmark = pytest.mark.needs_downloads

QUICK_RESTART = {"backoff": {"initial": "1ms"}}


@pytest.fixture(params=["stdio", "streamable", "sse"])
def toolset(request):
    if request.param == "stdio":
        yield over_stdio()
        return
    with closing(RemoteEverything(request.param)) as server:
        yield server.toolset


def test_its_tools_and_instructions_reach_the_model_and_each_kind_of_result_comes_back(
    covey, toolset
):
    run = covey.start(solo(toolset))
    assert len(run.root.request.tools) == 13
    assert run.root.request.tools["get-sum"]["required"] == ["a", "b"]
    assert "Everything Server" in run.root.request.system

    assert run.root.call("echo", message='안녕 "$HOME"\n') == 'Echo: 안녕 "$HOME"\n'
    assert run.root.call("get-sum", a=1, b=2.5) == "The sum of 1 and 2.5 is 3.5."
    assert "expected number" in run.root.call("get-sum", a="one", b=2)
    weather = json.loads(run.root.call("get-structured-content", location="Chicago"))
    assert set(weather) == {"temperature", "conditions", "humidity"}
    assert run.root.call("get-resource-links", count=2).count("](demo://resource/") == 2
    assert "\nResource 1: This is a plaintext" in run.root.call("get-resource-reference")
    assert "[image 1: image/png]" in run.root.call("get-tiny-image")
    run.conclude()


@every_api
def test_each_api_takes_its_schemas_and_its_image(covey):
    run = covey.start(solo(over_stdio()))
    run.root.call("get-tiny-image")
    assert "iVBORw0KGg" in json.dumps(run.root.request.body)
    run.conclude()


def test_thirty_tasks_share_one_server_and_each_gets_its_own_reply(covey, project, toolset):
    team = {"agents": {"root": agent(delegates_to=["worker"]), "worker": agent(toolset)}}
    run = covey.start(team)
    run.root.arrive()
    assert launches(project) == []

    workers = run.root.spawn_all("worker", [f"job {number}" for number in range(30)])
    for worker in workers:
        worker.arrive()
    for worker in workers:
        worker.send(call("echo", message=worker.subject))
    for worker in workers:
        assert worker.results() == [f"Echo: {worker.subject}"]
        worker.say("Echoed.")
    assert [task["status"] for task in run.root.wait(*workers)["tasks"]] == ["completed"] * 30
    assert list(map(is_running, launches(project))) == [True] * ("command" in toolset)
    run.conclude()
    assert not any(map(is_running, launches(project)))


def test_a_slow_call_holds_up_no_other_and_stopping_it_leaves_the_server_usable(covey, toolset):
    run = covey.start(crew(toolset))
    worker = run.root.spawn("worker", "be slow")
    worker.send(call("trigger-long-running-operation", duration=600, steps=6000))
    run.event("tool_call", task_id=worker.id)
    assert run.root.call("echo", message="meanwhile") == "Echo: meanwhile"
    assert "stopped" in run.root.stop(worker)
    assert run.root.call("echo", message="afterwards") == "Echo: afterwards"
    run.conclude()


def test_only_toolsets_with_the_same_settings_and_directory_share_a_server(covey, project):
    (project / "elsewhere").mkdir()
    toolsets = [
        over_stdio(name="first", env={"COLOUR": "red"}),
        over_stdio(name="same", env={"COLOUR": "red"}, tools=["get-env"]),
        over_stdio(name="other", env={"COLOUR": "${SHADE} blue"}),
        over_stdio(name="moved", env={"COLOUR": "red"}, working_dir="elsewhere"),
    ]
    covey.environment["SHADE"] = "dark"
    run = covey.start(solo(*toolsets))
    assert json.loads(run.root.call("same_get-env"))["COLOUR"] == "red"
    assert json.loads(run.root.call("other_get-env"))["COLOUR"] == "dark blue"
    assert [len(launches(project)), len(launches(project / "elsewhere"))] == [2, 1]
    run.conclude()


def test_a_killed_server_is_started_again(covey, project):
    run = covey.start(crew(over_stdio(lifecycle=QUICK_RESTART)))
    worker = run.root.spawn("worker", "be slow")
    worker.send(call("trigger-long-running-operation", duration=600, steps=1))
    run.event("tool_call", task_id=worker.id)
    run.root.call("echo", message="Once this is back, the slow call has been sent.")
    os.kill(launches(project)[0], signal.SIGKILL)
    assert "failed: it was killed by signal 9" in worker.results()[0]
    assert run.root.call("echo", message="again") == "Echo: again"
    assert list(map(is_running, launches(project))) == [False, True]


def test_a_session_that_the_server_has_forgotten_is_renewed(covey):
    with closing(RemoteEverything("streamable")) as server:
        run = covey.start(solo(server.toolset))
        assert run.root.call("echo", message="before") == "Echo: before"
        server.restart()
        assert run.root.call("echo", message="after") == "Echo: after"
        run.conclude()


def test_a_legacy_sse_server_is_recognised_without_transport_type(covey):
    with closing(RemoteEverything("sse")) as server:
        run = covey.start(solo({"type": "mcp", "remote": {"url": server.url}}))
        assert run.root.call("echo", message="found") == "Echo: found"
        run.conclude()


@pytest.mark.parametrize("ending", ["answer", "interrupt"])
def test_a_server_that_ignores_the_end_of_its_input_is_gone_at_exit(covey, project, ending):
    run = covey.start(solo(over_stdio()), "--yolo")
    assert "Started" in run.root.call("toggle-simulated-logging")
    run.conclude() if ending == "answer" else run.abort()
    assert list(map(is_running, launches(project))) == [False]
