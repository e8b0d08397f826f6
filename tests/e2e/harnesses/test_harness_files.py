"""Harness agents in a team file, and the versions that doctor vouches for."""

import json
import re

import pytest
from support.harnesses import HARNESSES, install
from support.launcher import REPOSITORY


def alone(harness, **settings):
    return {"agents": {"root": {"harness": harness, **settings}}}


@pytest.mark.parametrize(
    ("harness", "complaint"),
    [
        ({"type": "claude"}, "unknown harness 'claude'; did you mean 'claude-code'?"),
        ({"type": "claude-code", "effort": "hihg"}, "did you mean 'high'?"),
        ({"type": "pi", "modle": "x"}, "did you mean 'model'?"),
        ({"model": "x"}, "harness needs 'type'"),
        ("codex", "'harness' must be a mapping"),
    ],
)
def test_a_mistake_in_a_harness_is_named(covey, harness, complaint):
    assert complaint in covey.check(alone(harness), exit_code=1)


def test_check_mentions_the_toolsets_that_run_ignores(covey, tmp_path):
    team = alone({"type": "pi"}, toolsets=[{"type": "mcp"}, {"type": "anything"}])
    assert "toolsets are ignored" in covey.check(team, exit_code=0)
    covey.environment["PATH"] = str(tmp_path)
    stderr = covey.start(team).finish(1).stderr
    assert "'pi' is not on PATH" in stderr
    assert "toolset" not in stderr


@pytest.mark.needs_downloads
def test_the_versions_that_doctor_calls_tested_are_those_that_the_tests_run(covey, model):
    install(covey, model, *HARNESSES)
    pinned = json.loads((REPOSITORY / "tests/harnesses.json").read_text())["dependencies"]
    report = covey.launch("doctor").finish().stdout
    assert sorted(re.findall(r"(\S+) \(tested: \1\)", report)) == sorted(pinned.values())
