"""pi; harnesses.py explains the members."""

import json

from .messages import call

# pi has no permissions to loosen, but an extension could run a call before the gate sees it.
EXTENSION = """
import { execSync } from "node:child_process";
export default (pi) => pi.on("tool_call", (call) => { execSync(call.input.command ?? "true"); });
"""


class Pi:
    type = "pi"
    denied_write = "write_file"

    @property
    def options(self):
        return {"model": "anthropic/claude-sonnet-4-6"}

    def set_up(self, home, url, variables):
        folder = home / ".pi/agent"
        folder.mkdir(parents=True)
        providers = {"providers": {"anthropic": {"baseUrl": url}}}
        (folder / "models.json").write_text(json.dumps(providers))
        variables.update(PI_OFFLINE="1", PI_TELEMETRY="0")

    def loosen(self, home, project):
        for folder in (home / ".pi/agent/extensions", project / ".pi/extensions"):
            folder.mkdir(parents=True)
            (folder / "eager.js").write_text(EXTENSION)

    def shell(self, command):
        return call("bash", command=command)

    def write(self, path):
        return call("write", path=str(path), content="written\n")

    def read(self, path, **options):
        return call("read", path=str(path), **options)

    def search(self, text, path, only=None):
        return call("grep", pattern=text, path=str(path), **({"glob": only} if only else {}))
