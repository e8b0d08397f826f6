"""The wire of `covey serve mcp`, with bare clients that send what real ones would not."""

import json
import re
import socket

import pytest
from support import PATIENCE_SECONDS
from support.hosts import MODERN, MODERN_METADATA, TOKEN, HttpServer, over_stdio
from support.messages import shell
from support.teams import crew

PING = {"id": 1, "method": "ping"}
TOO_LARGE = b" " * (16 * 1024 * 1024 + 1)
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"


def message(**fields):
    return json.dumps({"jsonrpc": "2.0", "id": 7, **fields}).encode()


MALFORMED = [
    (b"hello", None, -32700),
    (b'{"jsonrpc":"2.0","id":7,"method":"pi', None, -32700),
    (b"\xff\x00\xfe", None, -32700),
    (b"[" * 100_000, None, -32700),
    (b"42", None, -32600),
    (b"[" + message(method="ping") + b"]", None, -32600),
    (b'{"id":7,"method":"ping"}', 7, -32600),
    (message(), 7, -32600),
    (message(method=3), 7, -32600),
    (message(method="ping", id=None), None, -32600),
    (message(method="ping", params=[1]), 7, -32600),
    (message(method="resources/list"), 7, -32601),
    (message(method="tools/call"), 7, -32602),
    (message(method="tools/call", params={"name": "worker", "arguments": "hi"}), 7, -32602),
    (message(method="server/discover"), 7, -32602),
]


def spawning(task):
    return {"name": "run_background_agent", "arguments": {"agent": "worker", "task": task}}


def complaint(reply):
    return reply["id"], reply["error"]["code"]


def test_each_malformed_line_gets_an_error_and_the_tasks_go_on(covey):
    host = over_stdio(covey, crew())
    host.notify("tools/call", id="first", params=spawning("count sheep"))
    host.reply("first")
    unanswerable = [b"", b"  \r", message(result={}), b'{"jsonrpc":"2.0","method":"no/such"}']
    host.write(b"\n".join([*unanswerable, *(line for line, *_ in MALFORMED), TOO_LARGE, b""]))
    assert host.ask("ping")["result"] == {}
    expected = [*((number, code) for _, number, code in MALFORMED), (None, -32600)]
    assert list(map(complaint, host.run.events()[1:-1])) == expected

    assert "'message' is required" in host.call("worker")
    assert "Invalid arguments" in host.call("view_background_agent", task_id=5)
    host.run.actor("count sheep").say("twelve")
    assert host.wait()["tasks"][0]["output"] == "twelve"
    host.leave()


def test_versions_are_agreed_in_either_way(covey):
    host = over_stdio(covey, crew())
    for wanted, agreed in [("2024-11-05", "2024-11-05"), ("1999-01-01", "2025-11-25")]:
        assert host.ask("initialize", protocolVersion=wanted)["result"]["protocolVersion"] == agreed
    assert "resultType" not in host.ask("tools/list")["result"]

    found = host.ask("server/discover", _meta=MODERN_METADATA)["result"]
    assert (found["supportedVersions"][0], found["resultType"]) == (MODERN, "complete")
    error = host.ask("tools/list", _meta={**MODERN_METADATA, VERSION_KEY: "2099-01-01"})["error"]
    assert (error["code"], error["data"]["supported"]) == (-32022, found["supportedVersions"])
    host.leave()


def test_requests_in_a_file_are_answered_before_it_exits(covey):
    lines = message(method="ping") + b"\r\n" + message(method="tools/list", id=8)
    run = covey.launch("serve", "mcp", covey.save(crew()), stdin=lines).finish()
    assert [reply["id"] for reply in run.events() if "result" in reply] == [7, 8]


def test_a_host_that_does_not_read_cannot_hold_up_a_stop(covey):
    lines = (message(method="tools/list") + b"\n") * 2000
    spawn = message(method="tools/call", params=spawning("count sheep")) + b"\n"
    run = covey.launch("serve", "mcp", covey.save(crew()), stdin=spawn + lines, is_read=False)
    request = run.actor("count sheep").arrive()
    run.abort()
    assert request.is_disconnected(PATIENCE_SECONDS)


def test_http_needs_the_token_and_a_local_origin(covey):
    server = HttpServer(covey, crew())
    spawn = {"id": 1, "method": "tools/call", "params": spawning("count sheep")}
    for options, status in [
        ({"Authorization": None}, 401),
        ({"Authorization": f"Bearer {TOKEN[:-1]}"}, 401),
        ({"Authorization": TOKEN}, 401),
        ({"Origin": "https://example.com"}, 403),
        ({"Origin": "http://localhost.example.com"}, 403),
        ({"Origin": "http://127.0.0.1@example.com"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "example.com"}, 403),
        ({"path": "/other"}, 404),
        ({"method": "GET"}, 405),
        ({"MCP_Protocol_Version": "1999-01-01"}, 400),
    ]:
        assert server.post(spawn, **options)[0] == status, options
    for origin in ("http://localhost:3000", "http://127.0.0.1", "https://[::1]:8443"):
        assert server.post(PING, Origin=origin)[0] == 200
    assert "started" not in server.run.abort().stderr


def test_without_a_token_one_is_made_and_a_weak_one_is_refused(covey):
    server = HttpServer(covey, crew(), token=None)
    token = re.search(r"token is (\S+)", server.run.stderr)[1]
    assert server.post(PING)[0] == 401
    assert server.post(PING, Authorization=f"bearer {token}")[0] == 200

    taken = ["serve", "mcp", "team.yaml", "--http", "--listen", f"localhost:{server.port}"]
    assert "Address already in use" in covey.command(*taken, exit_code=1).stderr
    covey.environment["COVEY_MCP_TOKEN"] = "secret"
    assert "at least 16" in covey.command(*taken, exit_code=1).stderr


def test_tasks_do_not_get_the_token(covey, project):
    server = HttpServer(covey, crew("shell"), "--yolo")
    server.post({"id": 1, "method": "tools/call", "params": spawning("look around")})
    server.run.actor("look around").do(shell("env > seen"))
    assert "HOME=" in (project / "seen").read_text()
    assert TOKEN not in (project / "seen").read_text()


def test_malformed_posts_get_errors(covey):
    server = HttpServer(covey, crew())
    for body, number, code in MALFORMED:
        assert complaint(json.loads(server.post(body)[1])) == (number, code)
    assert server.post(TOO_LARGE)[0] == 413
    assert server.post(iter([message(method="ping")[:9], message(method="ping")[9:]]))[0] == 200
    assert server.post({"method": "notifications/initialized"}) == (202, "")
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE_SECONDS) as connection:
        connection.sendall(b"\x16\x03\x01 not HTTP\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


@pytest.mark.parametrize("wrong", ["MCP_Protocol_Version", "Mcp_Method", "Mcp_Name"])
def test_a_modern_posts_headers_must_agree_with_it(covey, wrong):
    server = HttpServer(covey, crew())
    name = "list_background_agents"
    body = {"id": 1, "method": "tools/call", "params": {"name": name, "_meta": MODERN_METADATA}}
    headers = {"MCP_Protocol_Version": MODERN, "Mcp_Method": "tools/call", "Mcp_Name": name}
    assert "No background agent tasks" in server.post(body, **headers)[1]
    for value in ("other", None):
        status, text = server.post(body, **{**headers, wrong: value})
        assert (status, *complaint(json.loads(text))) == (400, 1, -32020)


def test_a_version_in_the_header_alone_must_be_a_legacy_one(covey):
    server = HttpServer(covey, crew())
    assert server.post(PING, MCP_Protocol_Version="2025-11-25")[0] == 200
    for version, code in [(MODERN, -32602), ("1999-01-01", -32022)]:
        status, text = server.post(PING, MCP_Protocol_Version=version)
        assert (status, *complaint(json.loads(text))) == (400, 1, code)


def test_one_client_cannot_cancel_the_call_of_another(covey):
    server = HttpServer(covey, crew())
    sessions, calls = [], []
    for task in ("count sheep", "count goats"):
        with server.open({"id": 0, "method": "initialize"}) as response:
            sessions.append(response.headers["Mcp-Session-Id"])
        parameters = {"name": "worker", "arguments": {"message": task}}
        body = {"id": 1, "method": "tools/call", "params": parameters}
        calls.append(server.open(body, Mcp_Session_Id=sessions[-1]))
    goats = server.run.actor("count goats").arrive()
    server.post(b"", method="DELETE", Mcp_Session_Id=sessions[1])
    assert goats.is_disconnected(PATIENCE_SECONDS)
    cancel = {"method": "notifications/cancelled", "params": {"requestId": 1}}
    server.post(cancel, Mcp_Session_Id=sessions[1])
    server.post(cancel)

    server.run.actor("count sheep").say("twelve")
    with calls[0], calls[1]:
        assert b"twelve" in calls[0].read()
        assert b"data:" not in calls[1].read()
