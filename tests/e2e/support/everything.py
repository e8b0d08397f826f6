"""The real @modelcontextprotocol/server-everything, as `scripts/test --all` installs it."""

import os
import shutil
import subprocess
from pathlib import Path

from .downloads import downloaded

_MODES_AND_PATHS = {"streamable": ("streamableHttp", "mcp"), "sse": ("sse", "sse")}

# Left to itself, it listens on every interface and cannot say which free port it got.
_LOOPBACK_ONLY = """data:text/javascript,
import net from 'node:net';
const listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (port) {
  return listen.call(this, Number(port), '127.0.0.1', () => console.log(this.address().port));
};
"""


def program():
    return downloaded("mcp") / "@modelcontextprotocol/server-everything/dist/index.js"


def over_stdio(**keys):
    """A toolset whose every launch adds a process ID to the file `launches` where it starts."""
    script = 'echo $$ >> launches; exec node "$0" stdio'
    return {"type": "mcp", "command": "sh", "args": ["-c", script, str(program())], **keys}


def launches(directory):
    path = directory / "launches"
    return list(map(int, path.read_text().split())) if path.exists() else []


def is_running(pid):
    return Path(f"/proc/{pid}").exists()


class RemoteEverything:
    """`transport` is "streamable" or "sse"."""

    def __init__(self, transport):
        self._mode, path = _MODES_AND_PATHS[transport]
        self._port = 0
        self._start()
        self.url = f"http://127.0.0.1:{self._port}/{path}"
        self.toolset = {"type": "mcp", "remote": {"url": self.url, "transport_type": transport}}

    def restart(self):
        """Comes back at the same address, with no memory of any session."""
        self.close()
        self._start()

    def close(self):
        self._process.kill()
        self._process.communicate()

    def _start(self):
        self._process = subprocess.Popen(
            [shutil.which("node"), "--import", _LOOPBACK_ONLY, program(), self._mode],
            env={"PATH": os.defpath, "PORT": str(self._port)},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self._port = int(next(line for line in self._process.stdout if line.strip().isdigit()))
