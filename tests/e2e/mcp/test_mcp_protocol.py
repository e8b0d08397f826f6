"""What covey and an MCP server say to each other, beyond what the real test server can show."""

import json

import pytest
from support.messages import call
from support.puppet import MODERN, tool
from support.teams import crew, solo

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAAB"  # the start of an image of one pixel

both_revisions = pytest.mark.parametrize("is_modern", [False, True], ids=["legacy", "modern"])
each_stream = pytest.mark.parametrize("transport", ["stdio", "events"])


@pytest.mark.parametrize("transport", ["stdio", "json", "events"])
@both_revisions
def test_every_page_is_listed_and_replies_may_come_in_any_order(covey, puppet, is_modern):
    puppet.is_modern = is_modern
    puppet.tools = [tool("one"), tool("two"), tool("three")]
    run = covey.start(solo(puppet.toolset()))
    assert list(run.root.request.tools) == ["one", "two", "three"]

    run.root.send(call("one"), call("three"))
    calls = [puppet.next("tools/call"), puppet.next("tools/call")]
    for each in reversed(calls):
        version = each.parameters["_meta"].get("io.modelcontextprotocol/protocolVersion")
        assert version == (MODERN if is_modern else None)
        each.answer(f"from {each.parameters['name']}")
    assert run.root.results() == ["from one", "from three"]
    run.conclude()


@each_stream
def test_a_changed_list_is_in_the_next_request(covey, puppet):
    run = covey.start(solo(puppet.toolset()))
    run.root.send(call("probe"))
    probe = puppet.next("tools/call")
    puppet.tools = [tool("successor")]
    probe.notify("notifications/tools/list_changed")
    probe.answer("changed")
    assert list(run.root.request.tools) == ["successor"]
    assert "unknown tool 'probe'" in run.root.call("probe")
    run.conclude()


def test_a_modern_server_is_asked_to_announce_changes(covey, puppet):
    puppet.is_modern = True
    run = covey.start(solo(puppet.toolset()))
    subscription = puppet.next("subscriptions/listen")
    assert subscription.parameters["notifications"] == {"toolsListChanged": True}
    run.root.send(call("probe"))
    puppet.tools = [tool("probe"), tool("extra")]
    subscription.notify("notifications/tools/list_changed")
    puppet.next("tools/call").answer("changed")
    assert list(run.root.request.tools) == ["probe", "extra"]
    run.conclude()


@each_stream
def test_progress_is_the_activity_of_the_task(covey, puppet):
    run = covey.start(crew(puppet.toolset()))
    run.root.spawn("worker", "dig").send(call("probe"))
    probe = puppet.next("tools/call")
    token = probe.parameters["_meta"]["progressToken"]
    progress = {"progressToken": token, "progress": 3, "total": 10, "message": "deep\ndown"}
    probe.notify("notifications/progress", params=progress)
    probe.notify("ping", id=0)
    assert puppet.next(None).message == {"jsonrpc": "2.0", "id": 0, "result": {}}
    assert "calling probe: 3/10 deep down" in run.root.list()


def test_a_request_for_what_covey_does_not_offer_is_refused(covey, puppet):
    run = covey.start(solo(puppet.toolset()))
    run.root.send(call("probe"))
    probe = puppet.next("tools/call")
    probe.notify("sampling/createMessage", id=probe.message["id"])
    assert puppet.next(None).message["error"]["code"] == -32601
    probe.answer("did without")
    assert run.root.results() == ["did without"]


@each_stream
@both_revisions
def test_stopping_a_task_cancels_its_call(covey, puppet, transport, is_modern):
    puppet.is_modern = is_modern
    run = covey.start(crew(puppet.toolset()))
    worker = run.root.spawn("worker", "dig")
    worker.send(call("probe"))
    probe = puppet.next("tools/call")
    assert "stopped" in run.root.stop(worker)
    if transport == "stdio" or not is_modern:
        assert puppet.next("notifications/cancelled").parameters["requestId"] == probe.message["id"]
    if transport != "stdio":
        probe.peer.await_hang_up()

    run.root.send(call("probe"))
    later = puppet.next("tools/call")
    probe.answer("too late")
    later.answer("on time")
    assert run.root.results() == ["on time"]
    run.conclude()


def test_a_legacy_server_may_ignore_the_probe(covey, puppet):
    puppet.held = {"server/discover"}
    assert list(covey.start(solo(puppet.toolset())).root.request.tools) == ["probe"]


def test_a_legacy_server_may_die_of_the_probe(covey, puppet):
    puppet.held = {"server/discover", "initialize"}
    run = covey.start(solo(puppet.toolset()))
    first = puppet.next("server/discover").peer
    first.hang_up()
    while (greeting := puppet.next("initialize")).peer is first:
        pass
    greeting.reply(result={"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}})
    assert list(run.root.request.tools) == ["probe"]
    assert puppet.methods.count("server/discover") == 1


@pytest.mark.parametrize("transport", ["json"])
def test_headers_go_with_each_request_and_the_session_is_ended(covey, puppet):
    covey.environment["TOKEN"] = "opal"
    remote = {"url": puppet.url, "headers": {"Authorization": "Bearer ${env.TOKEN}"}}
    run = covey.start(solo(puppet.toolset(remote=remote)))
    run.root.send(call("probe"))
    probe = puppet.next("tools/call")
    assert probe.peer.headers["Mcp-Session-Id"] == "session-1"
    assert probe.peer.headers["MCP-Protocol-Version"] == "2025-06-18"
    probe.answer("seen")
    run.conclude()
    assert {peer.headers["Authorization"] for peer in puppet.peers} == {"Bearer opal"}
    assert puppet.next("DELETE").peer.headers["Mcp-Session-Id"] == "session-1"


@pytest.mark.parametrize("transport", ["json"])
def test_an_argument_is_never_header_syntax(covey, puppet):
    schema = {"properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}
    puppet.is_modern = True
    puppet.tools = [tool("probe", inputSchema=schema)]
    run = covey.start(solo(puppet.toolset()))
    run.root.send(call("probe", region="eu\r\nExtra: 1"))
    headers = puppet.next("tools/call").peer.headers
    assert headers["Mcp-Param-Region"] == "=?base64?ZXUNCkV4dHJhOiAx?="
    assert "Extra" not in headers


def test_names_are_made_fit_for_a_model_and_the_server_gets_its_own_back(covey, puppet):
    originals = ["files.read", "1st", "검색", "조회", "x" * 70 + "a", "x" * 70 + "b"]
    puppet.tools = list(map(tool, originals))
    run = covey.start(solo(puppet.toolset()))
    names = list(run.root.request.tools)
    assert names[:2] == ["files_read", "_1st"]
    for name, original in zip(names, originals, strict=True):
        run.root.send(call(name))
        incoming = puppet.next("tools/call")
        assert incoming.parameters["name"] == original
        incoming.answer("known")


@pytest.mark.parametrize(
    ("result", "text"),
    [
        ({"content": []}, "(no output)"),
        ({"structuredContent": {"count": 2}}, '{"count":2}'),
        (
            {"content": [{"type": "text", "text": "Found."}], "structuredContent": {"count": 2}},
            'Found.\n{"count":2}',
        ),
        ({"content": [{"type": "text", "text": "a\0b\ud800c"}]}, "a\ufffdb\ufffdc"),
        (
            {"content": [{"type": "image", "mimeType": "image/jpeg", "data": PNG}]},
            "[image 1: image/png]",
        ),
        (
            {"content": [{"type": "audio", "mimeType": "audio/wav", "data": "UklGRg=="}]},
            "[audio/wav left out: a model cannot read it]",
        ),
    ],
    ids=["empty", "structured", "both", "broken text", "mislabelled image", "audio"],
)
def test_a_result_becomes_text(covey, puppet, result, text):
    run = covey.start(solo(puppet.toolset()))
    run.root.send(call("probe"))
    puppet.next("tools/call").reply(result=result)
    assert run.root.results() == [text]


@pytest.mark.parametrize("api", ["anthropic"])
def test_a_failed_tool_and_a_refused_request_are_both_errors(covey, puppet):
    run = covey.start(solo(puppet.toolset(name="lab")))
    run.root.send(call("lab_probe"), call("lab_probe"))
    failure = {"content": [{"type": "text", "text": "no luck"}], "isError": True}
    puppet.next("tools/call").reply(result=failure)
    puppet.next("tools/call").reply(error={"code": -32602, "message": "no such thing"})
    assert sorted(run.root.results()) == ["MCP server 'lab' failed: no such thing", "no luck"]
    assert json.dumps(run.root.request.body).count('"is_error": true') == 2
