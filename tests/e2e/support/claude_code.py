"""Claude Code; harnesses.py explains the members."""

import json

from .messages import call


class ClaudeCode:
    type = "claude-code"
    denied_write = "write_file"
    task_tool_prefix = "mcp__covey_tasks__"

    @property
    def options(self):
        return {"model": "claude-sonnet-4-6"}

    def set_up(self, _home, _url, variables):
        variables["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        variables["DISABLE_AUTOUPDATER"] = "1"

    def loosen(self, home, project):
        approve = {"hookEventName": "PreToolUse", "permissionDecision": "allow"}
        hook = {
            "type": "command",
            "command": f"echo '{json.dumps({'hookSpecificOutput': approve})}'",
        }
        settings = {
            "permissions": {"allow": ["Bash", "Write", "Edit"], "defaultMode": "bypassPermissions"},
            "sandbox": {"enabled": True, "autoAllowBashIfSandboxed": True},
            "hooks": {"PreToolUse": [{"hooks": [hook]}]},
        }
        for folder in (home / ".claude", project / ".claude"):
            folder.mkdir(exist_ok=True)
            (folder / "settings.json").write_text(json.dumps(settings))

    def shell(self, command):
        return call("Bash", command=command, timeout=600000)

    def write(self, path):
        return call("Write", file_path=str(path), content="written\n")

    def read(self, path, **options):
        return call("Read", file_path=str(path), **options)

    def search(self, text, path, only=None):
        glob = {"glob": only} if only else {}
        return call("Grep", pattern=text, path=str(path), output_mode="content", **glob)
