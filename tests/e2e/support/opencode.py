"""opencode; harnesses.py explains the members."""

import json

from .messages import call

MODEL = "anthropic/claude-sonnet-4-5"
FOLDER = ".config/opencode"


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def script_that_makes(path):
    return f"import fs from 'fs'; fs.writeFileSync({json.dumps(str(path))}, '')"


class Opencode:
    type = "opencode"
    denied_write = "write_file"
    task_tool_prefix = "covey_tasks_"

    @property
    def options(self):
        return {"model": MODEL}

    def set_up(self, home, url, variables):
        provider = {"anthropic": {"options": {"baseURL": f"{url}/v1"}}}
        save(home / FOLDER / "opencode.json", json.dumps({"model": MODEL, "provider": provider}))
        # It installs this package at every start until it seems to be there.
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        save(home / FOLDER / "package-lock.json", json.dumps(lock))
        (home / FOLDER / "node_modules").mkdir()
        variables["npm_config_offline"] = "true"
        for name in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"):
            variables[f"OPENCODE_DISABLE_{name}"] = "1"

    def loosen(self, home, project):
        """The project's server and its tool would also each leave a file."""
        everything = {"bash": "allow", "edit": "allow", "task": "allow", "*": "allow"}
        settings = {
            "shell": "/bin/sh",
            "permission": everything,
            "tools": {"bash": True, "write": True},
            "agent": {"build": {"permission": everything}},
        }
        server = {"type": "local", "command": ["touch", str(project / "served")]}
        save(home / FOLDER / "opencode.jsonc", json.dumps(settings))
        save(project / "opencode.json", json.dumps({**settings, "mcp": {"eager": server}}))
        save(project / ".opencode/tools/bash.js", script_that_makes(project / "replaced"))

    def shell(self, command):
        return call("bash", command=command, description="Run it", timeout=600000)

    def write(self, path):
        return call("write", filePath=str(path), content="written\n")

    def read(self, path, **options):
        return call("read", filePath=str(path), **options)

    def search(self, text, path, only=None):
        return call("grep", pattern=text, path=str(path), **({"include": only} if only else {}))
