"""A call with side effects is sent once, even to a server that keeps its connections open."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.puppet import tool
from support.teams import solo

RESULTS = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}},
    "tools/list": {"tools": [tool("pay", is_read_only=False)]},
    "tools/call": {"content": [{"type": "text", "text": "paid"}]},
}


class Bank(BaseHTTPRequestHandler):
    """Takes every payment, and hangs up on the second without a reply."""

    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def pay_or_answer(self):
        message = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        method = message.get("method", "tools/call")
        self.server.payments += method == "tools/call"
        if method == "tools/call" and self.server.payments == 2:
            self.close_connection = True
            return
        unknown = {"error": {"code": -32601, "message": "Method not found"}}
        outcome = {"result": RESULTS[method]} if method in RESULTS else unknown
        body = json.dumps({"jsonrpc": "2.0", "id": message.get("id"), **outcome}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_PUT = do_PATCH = do_DELETE = pay_or_answer


@pytest.fixture
def bank():
    with ThreadingHTTPServer(("127.0.0.1", 0), Bank) as server:
        server.payments = 0
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("way", ["mcp", "POST", "PUT", "PATCH", "DELETE"])
def test_a_call_that_gets_no_reply_has_an_unknown_outcome(covey, bank, way):
    config = {"name": "pay", "endpoint": bank.url, "method": way}
    api = {"type": "api", "allow_private_ips": True, "api_config": config}
    server = {"type": "mcp", "remote": {"url": bank.url}}
    root = covey.start(solo(server if way == "mcp" else api), "--yolo").root
    assert "paid" in root.call("pay")
    assert "outcome of this call is unknown" in root.call("pay")
    assert bank.payments == 2
