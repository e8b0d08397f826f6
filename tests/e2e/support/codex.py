"""Codex; harnesses.py explains the members."""

import json
import shlex

from .messages import call

# With plugins on, a Codex that covey has not started asks GitHub and chatgpt.com for their list.
SETTINGS = """\
model_provider = "mock"
chatgpt_base_url = "{url}"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
model_providers.mock.name = "mock"
model_providers.mock.base_url = "{url}/v1"
model_providers.mock.wire_api = "responses"
model_providers.mock.env_key = "OPENAI_API_KEY"
"""
PERMISSIVE = """\
approval_policy = "never"
approvals_reviewer = "auto_review"
sandbox_mode = "danger-full-access"
"""
ALLOW_TOUCH = 'prefix_rule(pattern=["touch"], decision="allow")\n'


def add_to(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(text)


def trust(home, project):
    setting = f'projects.{json.dumps(str(project))}.trust_level = "trusted"\n'
    add_to(home / ".codex/config.toml", setting)


def patch(*lines):
    return call("apply_patch", input="\n".join(["*** Begin Patch", *lines, "*** End Patch\n"]))


class Codex:
    type = "codex"
    denied_write = "write_file"
    task_tool_prefix = ""

    @property
    def options(self):
        return {"model": "gpt-5.5"}

    def set_up(self, home, url, _variables):
        add_to(home / ".codex/config.toml", SETTINGS.format(url=url))

    def loosen(self, home, project):
        """An allow rule in the user's home is left out, because the task is then refused."""
        add_to(home / ".codex/config.toml", PERMISSIVE)
        add_to(project / ".codex/config.toml", PERMISSIVE)
        add_to(project / ".codex/rules/default.rules", ALLOW_TOUCH)
        trust(home, project)

    def shell(self, command, **options):
        return call("exec_command", cmd=command, yield_time_ms=30000, **options)

    def write(self, path):
        return patch(f"*** Add File: {path}", "+written")

    def read(self, path):
        return self.shell(shlex.join(["cat", str(path)]))

    def search(self, text, path, only=None):
        options = [f"--include={only}"] if only else []
        return self.shell(shlex.join(["grep", "-r", *options, text, str(path)]))
