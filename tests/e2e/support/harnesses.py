"""The real coding CLIs, as `scripts/test --all` installs them, and how a test drives each.

A CLI's module has a class with:

    type                          its name in a team file
    options                       the rest of its `harness` mapping
    set_up(home, url, variables)  points it at the loopback model, by files and by `variables`
    loosen(home, project)         writes user and repository settings that would allow everything
    shell(command), write(path)   the Call with which its model does that
    read(path), search(text, path, only)   likewise; `only` is a glob of file names
    denied_write                  covey's name for that write
    task_tool_prefix              of the names of its task tools, if it can lead
"""

import pytest

from .claude_code import ClaudeCode
from .codex import Codex
from .downloads import downloaded
from .opencode import Opencode
from .pi import Pi
from .teams import agent

HARNESSES = [
    ClaudeCode(),
    Codex(),
    Opencode(),
    Pi(),
]

# A task with such a text is found among whatever else a CLI puts in its first messages.
JOB = "[job one]"

each_harness = pytest.mark.parametrize(
    "cli", [pytest.param(cli, id=cli.type, marks=pytest.mark.needs_downloads) for cli in HARNESSES]
)


def install(covey, model, *clis):
    """Puts the test copies first on covey's PATH, each pointed at the loopback model."""
    programs = downloaded("harnesses")
    for name in ("claude", "codex", "opencode", "pi"):
        assert (programs / name).exists(), "scripts/test --all installs the CLIs"
    covey.environment["PATH"] = f"{programs}:{covey.environment['PATH']}"
    for cli in clis:
        cli.set_up(covey.home, model.url, covey.environment)


def harness_agent(cli, **settings):
    return {"harness": {"type": cli.type, **cli.options}, **settings}


def harness_team(cli, **settings):
    """A model root that delegates to `coder`."""
    coder = harness_agent(cli, **settings)
    return {"agents": {"root": agent(delegates_to=["coder"]), "coder": coder}}
