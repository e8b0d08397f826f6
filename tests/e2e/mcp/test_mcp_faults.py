"""A server that misbehaves fails the call that it concerns, and nothing else."""

import json
import shlex
import socket

import pytest
from support.messages import call
from support.puppet import tool
from support.teams import agent, crew, solo

QUICK_RESTART = {"backoff": {"initial": "1ms"}}

each_transport = pytest.mark.parametrize("transport", ["stdio", "json", "events"])


def command(script, **keys):
    return {"type": "mcp", "name": "lab", "command": "sh", "args": ["-c", script], **keys}


def delegating_to(toolset):
    return {"agents": {"root": agent(delegates_to=["worker"]), "worker": agent("think", toolset)}}


def is_still_served(actor, puppet):
    actor.send(call("probe"))
    puppet.next("tools/call").answer("alive")
    return actor.results() == ["alive"]


@pytest.mark.parametrize(
    ("toolset", "cause"),
    [
        ({"type": "mcp", "name": "lab", "command": "no-such-server"}, "no-such-server"),
        (command("echo 'no licence' >&2; exit 7"), "code 7; its last output: no licence"),
        (command("echo 'Usage: lab FILE'"), "code 0; its last output: Usage: lab FILE"),
        (command("true", working_dir="nowhere"), "nowhere"),
        (
            command("exec sleep 300", lifecycle={"startup_timeout": "100ms"}),
            "not ready within 0.1s (lifecycle.startup_timeout)",
        ),
    ],
    ids=["missing", "crashes", "no server", "no directory", "silent"],
)
def test_a_task_goes_on_without_a_server_that_will_not_start_and_says_so(covey, toolset, cause):
    run = covey.start(delegating_to(toolset))
    worker = run.root.spawn("worker", "dig")
    assert list(worker.request.tools) == ["think"]
    assert "MCP server 'lab' did not start" in worker.request.system
    worker.call("think", thought="What now?")
    worker.say("I could not dig.")
    (note,) = worker.outcome["notes"]
    assert note.startswith("MCP server 'lab' failed, so its tools are missing: ")
    assert cause in note
    assert note in run.root.view(worker)
    assert cause in run.conclude().stderr


@pytest.mark.parametrize("lifecycle", [{"required": True}, {"profile": "strict"}])
def test_a_task_fails_without_a_required_server(covey, model, lifecycle):
    run = covey.start(delegating_to(command("exit 7", lifecycle=lifecycle)))
    worker = run.root.spawn("worker", "dig")
    assert worker.outcome["status"] == "failed"
    assert "'lab' is required, and failed: it exited with code 7" in worker.outcome["error"]
    assert model.requests("dig") == []
    run.root.view(worker)
    run.conclude()


def test_an_address_where_nothing_listens_is_named_without_its_token(covey):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/mcp?token=opal"
        toolset = {"type": "mcp", "remote": {"url": url}, "lifecycle": {"required": True}}
        run = covey.start_plain(solo(toolset)).finish(1)
    assert "MCP server '127.0.0.1' is required, and failed" in run.stderr
    assert "opal" not in run.stderr


def test_a_task_can_be_stopped_while_its_server_starts(covey, puppet):
    puppet.held = {"tools/list"}
    run = covey.start(delegating_to(puppet.toolset()))
    stopped, patient = run.root.spawn_all("worker", ["one", "two"])
    listing = puppet.next("tools/list")
    assert "stopped" in run.root.stop(stopped)
    listing.reply(result={"tools": puppet.tools})
    assert is_still_served(patient, puppet)


@each_transport
@pytest.mark.parametrize("method", ["server/discover", "initialize", "tools/list", "tools/call"])
def test_an_interrupt_ends_the_run_at_any_step(covey, model, puppet, method):
    puppet.held = {method}
    run = covey.start(solo(puppet.toolset()))
    if method == "tools/call":
        run.root.send(call("probe"))
    puppet.next(method)
    run.abort()
    assert len(model.requests()) == (method == "tools/call")


@each_transport
def test_dying_in_mid_call_fails_the_call_and_it_is_not_repeated(covey, puppet, transport):
    run = covey.start(crew(puppet.toolset(lifecycle=QUICK_RESTART)))
    worker = run.root.spawn("worker", "dig")
    worker.send(call("probe"))
    puppet.next("tools/call").peer.hang_up()
    cause = "it exited with code 3" if transport == "stdio" else "Empty reply"
    assert cause in worker.results()[0]
    assert is_still_served(run.root, puppet)
    assert puppet.methods.count("tools/call") == 2


@pytest.mark.parametrize(
    ("lifecycle", "lives"),
    [({"restart": "never"}, 1), ({"profile": "best-effort"}, 1), ({"max_restarts": 2}, 3)],
)
def test_restarts_end_as_the_lifecycle_says(covey, puppet, lifecycle, lives):
    run = covey.start(solo(puppet.toolset(lifecycle={**QUICK_RESTART, **lifecycle})))
    for life in range(lives):
        run.root.send(call("probe", life=life))
        puppet.next("tools/call").peer.hang_up()
    assert run.root.call("probe").endswith("code 3; its 'lifecycle' allows no restart")
    assert len(puppet.peers) == lives


@pytest.mark.parametrize(
    ("lifecycle", "comes_back"), [({}, True), ({"restart": "on_failure"}, False)]
)
def test_a_server_that_exits_with_zero_comes_back_by_default(covey, puppet, lifecycle, comes_back):
    relay = puppet.toolset()
    script = shlex.join([relay["command"], *relay["args"]]) + "; exit 0"
    run = covey.start(solo(command(script, lifecycle={**QUICK_RESTART, **lifecycle})))
    run.root.send(call("lab_probe"))
    puppet.next("tools/call").peer.hang_up()
    assert "it exited with code 0" in run.root.results()[0]
    run.root.send(call("lab_probe"))
    if comes_back:
        puppet.next("tools/call").answer("back")
    assert run.root.results()[0].endswith("back" if comes_back else "allows no restart")


def test_a_restart_waits_for_its_back_off_and_holds_up_no_other_task(covey, puppet):
    run = covey.start(crew(puppet.toolset(lifecycle={"backoff": {"initial": "1h", "max": "1h"}})))
    run.root.send(call("probe"))
    puppet.next("tools/call").peer.hang_up()
    worker = run.root.spawn("worker", "dig")
    worker.send(call("probe"))
    run.event("tool_call", task_id=worker.id)
    assert "stopped" in run.root.stop(worker)
    run.conclude()
    assert len(puppet.peers) == 1


@each_transport
def test_a_call_that_is_never_answered_times_out_and_is_cancelled(covey, puppet):
    run = covey.start(solo(puppet.toolset(lifecycle={"call_timeout": "200ms"})))
    assert "did not answer within 0.2s (lifecycle.call_timeout)" in run.root.call("probe")
    assert puppet.next("notifications/cancelled").parameters["requestId"] > 0
    run.conclude()


@pytest.mark.parametrize(
    "noise",
    [
        "Listening...\n",
        '{"level":"info","id":4}\n',
        "\udcff\0\r\n\n",
        "[1/3] working... ",
        '{"a":1}\0',
    ],
    ids=["line", "JSON", "bytes", "no line break", "braces and no line break"],
)
def test_logs_on_standard_output_are_skipped(covey, puppet, noise):
    run = covey.start(solo(puppet.toolset()))
    run.root.send(call("probe"))
    probe = puppet.next("tools/call")
    probe.peer.write(noise)
    probe.answer("through the noise")
    assert run.root.results() == ["through the noise"]


@each_transport
def test_a_reply_of_fifty_megabytes_fails_only_its_own_call(covey, puppet):
    run = covey.start(crew(puppet.toolset()))
    worker = run.root.spawn("worker", "dig")
    worker.send(call("probe"))
    greedy = puppet.next("tools/call")
    run.root.send(call("probe"))
    modest = puppet.next("tools/call")
    greedy.answer('"id": 1}' * 5_600_000)
    assert "its reply is larger than 16.0" in worker.results()[0]
    modest.answer("small")
    assert run.root.results() == ["small"]


def test_a_long_reply_keeps_its_ends(covey, puppet):
    run = covey.start(solo(puppet.toolset()))
    run.root.send(call("probe"))
    puppet.next("tools/call").answer(f"first{'가' * 1_000_000}last")
    (result,) = run.root.results()
    assert (result[:5], result[-4:]) == ("first", "last")
    assert len(result.encode()) <= 50 * 1024


@each_transport
@pytest.mark.parametrize(
    ("body", "cause"),
    [('"result": {"value": NaN}', "its reply is not JSON"), ('"result": 5', "has no result")],
)
def test_a_malformed_reply_fails_its_call(covey, puppet, body, cause):
    run = covey.start(solo(puppet.toolset()))
    run.root.send(call("probe"))
    probe = puppet.next("tools/call")
    probe.peer.deliver(f'{{"jsonrpc": "2.0", "id": {json.dumps(probe.message["id"])}, {body}}}')
    assert cause in run.root.results()[0]
    assert is_still_served(run.root, puppet)


@pytest.mark.parametrize("transport", ["json"])
@pytest.mark.parametrize(
    ("status", "cause"),
    [(500, "it answered HTTP 500"), (401, "give it a token in remote.headers")],
)
def test_an_http_error_fails_its_call(covey, puppet, status, cause):
    run = covey.start(solo(puppet.toolset()))
    run.root.send(call("probe"))
    puppet.next("tools/call").peer.refuse(status)
    assert cause in run.root.results()[0]
    assert is_still_served(run.root, puppet)


@pytest.mark.parametrize("transport", ["json"])
def test_a_redirect_is_followed_only_within_the_server(covey, model, puppet):
    run = covey.start(solo(puppet.toolset()))
    run.root.send(call("probe"))
    puppet.next("tools/call").peer.refuse(307, "Location: /mcp/")
    moved = puppet.next("tools/call")
    assert moved.peer.path == "/mcp/"
    moved.peer.refuse(307, f"Location: {model.url}/mcp")
    assert "it points to another server" in run.root.results()[0]


def announce_a_change(root, puppet):
    """From here on, each list waits for the test."""
    root.send(call("probe"))
    probe = puppet.next("tools/call")
    puppet.held.add("tools/list")
    probe.notify("notifications/tools/list_changed")
    probe.answer("changed")


def refuse_to_list(puppet):
    puppet.next("tools/list").reply(error={"code": -32603, "message": "busy"})


@pytest.mark.parametrize(
    "fail", [refuse_to_list, lambda puppet: puppet.next("tools/list")], ids=["error", "silence"]
)
def test_a_changed_list_that_did_not_come_is_asked_for_again(covey, puppet, fail):
    root = covey.start(solo("think", puppet.toolset())).root
    announce_a_change(root, puppet)
    fail(puppet)
    assert list(root.request.tools) == ["think", "probe"]

    puppet.held.clear()
    puppet.tools = [tool("successor")]
    root.call("think", thought="Once more.")
    assert list(root.request.tools) == ["think", "successor"]
    root.call("think", thought="And again.")
    assert puppet.methods.count("tools/list") == 3


def test_a_list_that_keeps_failing_does_not_hold_up_every_request(covey, puppet):
    root = covey.start(solo("think", puppet.toolset())).root
    announce_a_change(root, puppet)
    refuse_to_list(puppet)
    root.send(call("think", thought="Once more."))
    refuse_to_list(puppet)
    root.call("think", thought="And again.")
    assert puppet.methods.count("tools/list") == 3
