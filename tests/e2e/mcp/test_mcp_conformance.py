"""The official conformance suite, in both revisions, judges the real binary.

The suite starts a server and then a client command. That command only hands the server's address
to the test, which runs covey on it and plays the model.
"""

import json
import os
import shutil
import socket
import subprocess
import sys

import pytest
from support import PATIENCE_SECONDS
from support.downloads import downloaded
from support.messages import call
from support.puppet import MODERN
from support.teams import solo

pytestmark = pytest.mark.needs_downloads

GO_BETWEEN = """
import json, os, socket, sys
with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as test:
    context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    test.sendall(json.dumps([sys.argv[2], context]).encode() + b"\\n")
    test.recv(1)
"""


def only_connect(root, context):
    assert "did not start" not in root.request.system


def add_numbers(root, context):
    assert "8" in root.call("add_numbers", a=5, b=3)


def reconnect(root, context):
    assert root.call("test_reconnection") == "Reconnection test completed successfully"


def call_each_tool(root, context):
    assert root.request.tools
    for name in root.request.tools:
        root.call(name)


def make_the_given_calls(root, context):
    assert context["toolCalls"]
    for each in context["toolCalls"]:
        root.do(call(each["name"], **each["arguments"]))


def call_the_valid_tool(root, context):
    assert list(root.request.tools) == ["valid_tool"]
    root.call("valid_tool", region="us-west1")


def echo_the_schema(root, context):
    (schema,) = [each for name, each in root.request.tools.items() if name != "json_schema_echo"]
    root.call("json_schema_echo", schema=schema)


SCENARIOS = [
    ("legacy", "initialize", only_connect),
    ("legacy", "tools_call", add_numbers),
    ("legacy", "sse-retry", reconnect),
    ("modern", "tools_call", add_numbers),
    ("modern", "request-metadata", only_connect),
    ("modern", "json-schema-ref-no-deref", only_connect),
    ("modern", "http-standard-headers", call_each_tool),
    ("modern", "sep-2322-client-request-state", call_each_tool),
    ("modern", "http-custom-headers", make_the_given_calls),
    ("modern", "http-invalid-tool-headers", call_the_valid_tool),
    ("modern", "json-schema-2020-12-preservation", echo_the_schema),
]


def start_suite(folder, revision, scenario, port):
    (folder / "go_between.py").write_text(GO_BETWEEN)
    return subprocess.Popen(
        [
            shutil.which("node"),
            downloaded("mcp") / f"conformance-{revision}/dist/index.js",
            *["client", "--scenario", scenario, "--output-dir", "results"],
            *["--command", f"{sys.executable} go_between.py {port}"],
            *["--timeout", str(PATIENCE_SECONDS * 1000)],
            *(["--spec-version", MODERN] if revision == "modern" else []),
        ],
        cwd=folder,
        env={"PATH": os.defpath},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def is_only_late(check):
    """sse-retry times a reconnection. Too early is covey's fault, but a busy machine is late."""
    details = check.get("details", {})
    return details.get("slightlyLate") or details.get("veryLate")


@pytest.fixture
def api(play):
    """The other APIs refuse an allOf at the top of a schema, so their models never see one."""
    return "google" if play is echo_the_schema else "openai"


@pytest.mark.parametrize(
    ("revision", "scenario", "play"), SCENARIOS, ids=[f"{each[0]}-{each[1]}" for each in SCENARIOS]
)
def test_scenario(covey, tmp_path, revision, scenario, play):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE_SECONDS)
        suite = start_suite(tmp_path, revision, scenario, listener.getsockname()[1])
        with listener.accept()[0] as connection, connection.makefile() as lines:
            url, context = json.loads(lines.readline())
            toolset = {"type": "mcp", "remote": {"url": url}}
            run = covey.start(solo(toolset), "--yolo")
            play(run.root, context)
            run.conclude()
    report = suite.communicate(timeout=PATIENCE_SECONDS)[0]
    (results,) = tmp_path.glob("results/*/checks.json")
    checks = json.loads(results.read_text())
    faults = [check for check in checks if check["status"] in {"FAILURE", "WARNING"}]
    assert "SUCCESS" in [check["status"] for check in checks], report
    assert [fault for fault in faults if not is_only_late(fault)] == [], report
    assert suite.returncode == 0 or faults, report
