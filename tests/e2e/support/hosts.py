"""Clients of `covey serve mcp`."""

import http.client
import itertools
import json
import re
from pathlib import Path

from . import PATIENCE_SECONDS
from .actor import TASK_ID
from .downloads import downloaded
from .puppet import MODERN

TOKEN = "a-dummy-token-for-the-tests"
MODERN_METADATA = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
}


def text_of(result):
    [block] = result["content"]
    return block["text"]


class Host:
    """Exchanges lines with a process: covey itself, or the official client."""

    def __init__(self, run):
        self.run = run
        self._ids = itertools.count(1)

    def write(self, data):
        self.run.process.stdin.write(data)
        self.run.process.stdin.flush()

    def notify(self, method, **fields):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, **fields}).encode() + b"\n")

    def send(self, method, **parameters):
        number = next(self._ids)
        self.notify(method, id=number, params=parameters)
        return number

    def reply(self, number):
        return self.run.event(None, id=number)

    def ask(self, method, **parameters):
        return self.reply(self.send(method, **parameters))

    def tools(self):
        return {tool["name"]: tool for tool in self.ask("tools/list")["result"]["tools"]}

    def begin(self, tool, /, **arguments):
        return self.send("tools/call", name=tool, arguments=arguments)

    def result(self, number):
        return self.reply(number)["result"]

    def call(self, tool, /, **arguments):
        return text_of(self.result(self.begin(tool, **arguments)))

    def cancel(self, number):
        self.notify("notifications/cancelled", params={"requestId": number})

    def spawn(self, agent, task):
        """Returns the task's ID."""
        return re.search(TASK_ID, self.call("run_background_agent", agent=agent, task=task))[0]

    def wait(self, **arguments):
        return json.loads(self.call("wait_background_agents", **arguments))

    def leave(self, exit_code=0):
        self.run.process.stdin.close()
        return self.run.finish(exit_code)


def over_stdio(covey, team, *flags):
    return Host(covey.launch("serve", "mcp", covey.save(team), *flags, stdin=None))


def official_client(covey, revision, *target):
    script = Path(__file__).with_name("official_client.mjs")
    package = downloaded("mcp") / "@modelcontextprotocol/client"
    return Host(covey.launch(script, package, revision, *target, program="node", stdin=None))


class HttpServer:
    """covey on a free port."""

    def __init__(self, covey, team, *flags, token=TOKEN):
        if token:
            covey.environment["COVEY_MCP_TOKEN"] = token
        where = ["--http", "--listen", "127.0.0.1:0"]
        self.run = covey.launch("serve", "mcp", covey.save(team), *where, *flags)
        self.run.await_stderr("/mcp\n")
        self.url, port = re.search(r"(http://127.0.0.1:(\d+)/mcp)", self.run.stderr).groups()
        self.port = int(port)

    def open(self, body, method="POST", path="/mcp", **headers):
        """Returns the response, unread. Names of headers have _ for -; None leaves one out."""
        given = {"Authorization": f"Bearer {TOKEN}", **headers}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        connection.request(
            method,
            path,
            json.dumps({"jsonrpc": "2.0", **body}) if isinstance(body, dict) else body,
            {name.replace("_", "-"): value for name, value in given.items() if value is not None},
        )
        return connection.getresponse()

    def post(self, body, **options):
        """Returns the status and the text."""
        with self.open(body, **options) as response:
            return response.status, response.read().decode()
