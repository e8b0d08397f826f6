"""covey schema agrees with covey check."""

import json

import jsonschema
import pytest
import yaml
from manual import ROOT, SHARED

CORPUS = SHARED / "corpus"


@pytest.fixture
def validator(offline):
    schema = json.loads(offline("schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def faults(validator, path):
    errors = validator.iter_errors(yaml.safe_load(path.read_bytes()))
    return [f"{path.name}: {list(error.absolute_path)}: {error.message}" for error in errors]


def test_every_example_is_valid(validator):
    paths = list((ROOT / "examples").glob("*.yaml"))
    assert paths
    assert [fault for path in paths for fault in faults(validator, path)] == []


@pytest.mark.needs_shared
def test_it_refuses_no_file_of_docker_agents_that_check_accepts(validator, offline):
    paths = list(CORPUS.rglob("*.yaml"))
    found = {path: faults(validator, path) for path in paths}
    assert len(paths) > 100
    assert [
        each for path, each in found.items() if each and offline("check", path).returncode == 0
    ] == []


def with_model(settings):
    return f"agents: {{root: {{model: openai/gpt-4o, {settings}}}}}"


GOOD = [
    with_model("readonly: 'Yes', max_iterations: '1_000', description: 42, toolsets: "),
    with_model("toolsets: [{type: shell}, {type: lsp, command: gopls}], cache: {enabled: true}"),
    with_model("hooks: {pre_tool_use: [{matcher: shell, hooks: [{type: command, command: x}]}]}"),
    with_model("") + "\nruntime: {sandbox: false}\nbudget: {max_time: 1h30m}",
    "agents: {root: {harness: {type: opencode, thinking: true}}}",
]
BAD = [
    "models: {}",
    with_model("instrution: x"),
    with_model("max_iterations: -1"),
    with_model("readonly: maybe"),
    with_model("safety: lax"),
    with_model("toolsets: [shell]"),
    with_model("toolsets: [{type: shel}]"),
    with_model("toolsets: [{type: think, command: x}]"),
    with_model("hooks: {pre_tool_us: []}"),
    with_model("hooks: {session_start: [{command: x}]}"),
    with_model("") + "\nmcps: {docs: {comand: x}}",
    with_model("") + "\nruntime: {sandbox: true}",
    with_model("") + "\nbudget: {max_time: soon}",
    "agents: {root: {harness: {type: claude-code, effort: utmost}}}",
    "agents: {root: {harness: {model: x}}}",
]


def test_both_give_the_same_verdict(validator, offline, tmp_path):
    for text in GOOD + BAD:
        (tmp_path / "covey.yaml").write_text(text)
        verdicts = (offline("check").returncode == 0, validator.is_valid(yaml.safe_load(text)))
        assert verdicts == (text in GOOD, text in GOOD), text
