"""The real coding CLIs, as scripts/test installs them, and how a test drives each.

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

import os
from pathlib import Path

import pytest

from .claude_code import ClaudeCode
from .codex import Codex
from .launcher import REPOSITORY
from .opencode import Opencode
from .pi import Pi
from .teams import agent

PROGRAMS = Path(os.environ.get("COVEY_HARNESSES", REPOSITORY / "build-harnesses/node_modules/.bin"))

HARNESSES = [
    ClaudeCode(),
    Codex(),
    Opencode(),
    Pi(),
]

# A task with such a text is found among whatever else a CLI puts in its first messages.
JOB = "[job one]"


def _case_for(cli):
    """pi needs Node 22, and the others run on any Node."""
    marks = [pytest.mark.needs_node] if isinstance(cli, Pi) else []
    return pytest.param(cli, id=cli.type, marks=marks)


each_harness = pytest.mark.parametrize("cli", [_case_for(cli) for cli in HARNESSES])


def install(covey, model, *clis):
    """Puts the test copies first on covey's PATH, each pointed at the loopback model."""
    for name in ("claude", "codex", "opencode", "pi"):
        assert (PROGRAMS / name).exists(), "scripts/test installs the CLIs"
    covey.environment["PATH"] = f"{PROGRAMS}:{covey.environment['PATH']}"
    for cli in clis:
        cli.set_up(covey.home, model.url, covey.environment)


def harness_agent(cli, **settings):
    return {"harness": {"type": cli.type, **cli.options}, **settings}


def harness_team(cli, **settings):
    """A model root that delegates to `coder`."""
    coder = harness_agent(cli, **settings)
    return {"agents": {"root": agent(delegates_to=["coder"]), "coder": coder}}
