"""The ways to write one team: versions, old keys, shared toolsets, flavors and default files."""

import subprocess

import pytest
from support.run import PROMPT
from support.teams import agent, crew, solo


def test_an_old_key_beside_its_toolset_is_no_clash(covey):
    assert list(covey.start(solo("think", think=True)).root.request.tools) == ["think"]


@pytest.mark.parametrize(("version", "exit_code"), [("1", 0), (15, 0), ("16", 0), ("17", 1)])
def test_every_known_version_takes_every_key(covey, version, exit_code):
    metadata = {"author": "A", "license": "MIT", "version": 1.2, "tags": ["x"], "readme": "Hi"}
    team = {"version": version, "metadata": metadata, **solo(readonly=True, think=True)}
    assert ("'version' must be" in covey.check(team, exit_code)) == bool(exit_code)


def test_a_team_file_can_be_a_program(covey, project):
    program = project / "team"
    program.write_text(f"#!{covey.binary} run\nagents: {{root: {{model: scripted/script.yaml}}}}\n")
    program.chmod(0o755)
    (project / "script.yaml").write_text("root: [{steps: [{say: It ran.}]}]\n")
    result = subprocess.run(
        [program, "Hello"], cwd=project, env=covey.environment, capture_output=True, check=True
    )
    assert result.stdout == b"It ran.\n"


def test_shared_toolsets_follow_an_agents_own(covey):
    shared = {"files": {"type": "filesystem", "tools": ["read_file", "write_file"]}}
    team = {"toolsets": shared, **crew("think", use_toolsets=["files"], readonly=True)}
    team["agents"]["root"] = agent("think", delegates_to=["worker"], use_toolsets=["files"] * 2)
    root = covey.start(team).root
    assert [name for name in root.request.tools if "file" in name] == ["read_file", "write_file"]
    assert list(root.spawn("worker", "job").request.tools) == ["think", "read_file"]


def test_a_mistake_in_a_shared_toolset_is_reported_once_where_it_stands(covey):
    team = """\
toolsets:
  files: {type: filesystem, alow_list: [.]}
agents:
  one: {model: openai/gpt-4o, use_toolsets: [files]}
  two: {model: openai/gpt-4o, use_toolsets: [files, fiels]}
"""
    assert covey.check(team, exit_code=1).splitlines() == [
        "team.yaml:2:29: error: unknown key 'alow_list'; did you mean 'allow_list'?",
        "team.yaml:5:53: error: unknown shared toolset 'fiels'; did you mean 'files'?",
    ]


FLAVORED = """\
agents:
  root: &both
    model: openai/plain
    instruction: Base.
    add_date: true
    toolsets: [{type: shell, readonly: false}]
  other: *both
flavors:
  cheap:
    agents:
      root:
        model: openai/cheap
        add_date: null
        instruction+: [More.]
        toolsets+: [{type: think}]
        toolsets-: [{type: shell}]
  dear:
    agents: {root: {model: openai/dear}}
  alone:
    agents-: [other]
  broken:
    agents: {root: {modle: x, toolsets+: think}}
"""


def test_flavors_patch_the_file_in_order(covey):
    request = covey.start(FLAVORED, "--flavor", "cheap", "--flavor", "dear").root.request
    assert (request.body["model"], request.system) == ("dear", "Base.\n\nMore.")
    assert list(request.tools) == ["think"]


def test_a_flavor_leaves_an_alias_of_what_it_patches_alone(covey):
    request = covey.start(FLAVORED, "--flavor", "cheap", "-a", "other").root.request
    assert (request.body["model"], list(request.tools)) == ("plain", ["shell"])


@pytest.mark.parametrize(
    ("flavor", "exit_code", "report"),
    [
        ("alone", 0, "ok, 1 agent\n"),
        ("chaep", 0, "did you mean 'cheap'?"),
        ("broken", 1, "team.yaml:22:21: error: unknown key 'modle'"),
        ("broken", 1, "'toolsets+' must be a list"),
    ],
)
def test_check_takes_a_flavor(covey, flavor, exit_code, report):
    run = covey.launch("check", covey.save(FLAVORED), "--flavor", flavor).finish(exit_code)
    assert report in run.stdout + run.stderr


@pytest.mark.parametrize(
    "names", [["covey.yaml", "docker-agent.yaml"], ["docker-agent.yaml"], ["docker-agent.yml"]]
)
def test_with_no_file_the_first_default_one_runs(covey, project, names):
    for name in names:
        (project / covey.save(solo(instruction=name))).rename(project / name)
    run = covey.launch("run", PROMPT)
    assert run.root.request.system == names[0]
    assert f"running {names[0]}" in run.conclude().stderr
    assert covey.launch("check").finish().stdout == f"{names[0]}: ok, 1 agent\n"


@pytest.mark.parametrize(
    ("operand", "complaint"),
    [
        ("taem", "taem: No such file"),
        ("my team.yaml", "my team.yaml: No such file"),
        ("team.hcl", "not HCL"),
        ("agentcatalog/pirate", "registry"),
        ("https://teams.example/a.yaml", "only local files"),
    ],
)
def test_what_looks_like_a_file_is_never_sent_as_a_message(covey, model, operand, complaint):
    assert complaint in covey.launch("run", operand, PROMPT).finish(1).stderr
    assert model.requests() == []


def test_a_lone_word_is_refused_with_the_way_to_send_it(covey, model):
    assert "covey run default WORD" in covey.launch("run", "hello").finish(1).stderr
    assert model.requests() == []

    run = covey.launch("run", "default", "hello")
    run.actor("hello").say("Hello to you.")
    assert "Hello to you." in run.finish().stdout
