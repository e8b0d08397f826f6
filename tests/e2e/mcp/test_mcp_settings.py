"""What a team file and the rules say about MCP tools, and what `check` and `doctor` make of it."""

import socket

import pytest
from support.messages import call
from support.puppet import tool
from support.teams import agent, crew, solo, with_rules


@pytest.fixture
def lab(puppet):
    puppet.tools = [tool("look"), tool("list.all"), tool("erase", is_read_only=False)]
    return puppet.toolset(name="lab")


def runs(actor, puppet, one_call):
    actor.send(one_call)
    puppet.next("tools/call").answer("ran")
    return actor.results() == ["ran"]


@pytest.mark.parametrize(
    ("keys", "offered"),
    [
        ({"tools": ["erase", "lab_look"]}, ["lab_look", "lab_erase"]),
        ({"tools": ["list.all"]}, ["lab_list_all"]),
        ({"readonly": True}, ["lab_look", "lab_list_all"]),
        ({"readonly": True, "tools": ["erase", "look"]}, ["lab_look"]),
    ],
)
def test_tools_and_readonly_narrow_a_server(covey, lab, keys, offered):
    assert list(covey.start(solo({**lab, **keys})).root.request.tools) == offered


def test_a_readonly_agent_cannot_call_what_it_is_not_offered(covey, puppet, lab):
    run = covey.start(solo(lab, readonly=True), "--yolo")
    assert "unknown tool 'lab_erase'" in run.root.call("lab_erase")
    assert "tools/call" not in puppet.methods


def test_an_instruction_can_embed_that_of_the_server(covey, puppet, lab):
    covey.environment["TONE"] = "Obey."
    puppet.held = {"initialize"}
    run = covey.start(solo({**lab, "instruction": "It says: {ORIGINAL_INSTRUCTIONS} ${env.TONE}"}))
    greeting = {"protocolVersion": "2025-11-25", "instructions": "Wear gloves."}
    puppet.next("initialize").reply(result=greeting)
    assert "It says: Wear gloves. Obey." in run.root.request.system


def test_a_reference_takes_the_definition_and_its_own_keys_win(covey, puppet, lab):
    definition = {**lab, "tools": ["look"]}
    del definition["type"]
    plain = {"type": "mcp", "ref": "shared"}
    team = solo(plain, {**plain, "name": "mine", "tools": ["erase"]})
    run = covey.start({**team, "mcps": {"shared": definition}})
    assert list(run.root.request.tools) == ["lab_look", "mine_erase"]
    assert len(puppet.peers) == 1


def test_a_server_cannot_take_the_name_of_another_tool(covey, puppet):
    puppet.tools = [tool("think"), tool("probe")]
    run = covey.start(solo(puppet.toolset(tools=["think", "prboe"]), "think"))
    run.root.call("think", thought="Whose tool is this?")
    assert "tools/call" not in puppet.methods
    stderr = run.conclude().stderr
    assert stderr.count("such as 'think', are left out; give the toolset a 'name'") == 1
    assert stderr.count("has no tool 'prboe'; did you mean 'probe'?") == 1


def test_only_a_tool_marked_read_only_runs_without_a_rule(covey, puppet, lab):
    run = covey.start(crew(lab))
    worker = run.root.spawn("worker", "tidy up")
    assert "requires user confirmation" in worker.call("lab_erase", what="all")
    assert "tools/call" not in puppet.methods
    assert runs(worker, puppet, call("lab_look"))
    worker.say("I only looked.")
    assert worker.outcome["denied"] == [{"tool": "lab_erase", "arguments": {"what": "all"}}]
    run.await_stderr("--allow")


@pytest.mark.parametrize(
    "rule", ["lab_erase", "lab_*", "mcp:lab:erase", "mcp:lab:*", "mcp:*", "mcp:*:erase:what=old*"]
)
class TestRules:
    def test_allow(self, covey, puppet, lab, rule):
        run = covey.start(solo(lab), "--allow", rule)
        assert runs(run.root, puppet, call("lab_erase", what="old logs"))

    def test_deny_beats_yolo(self, covey, puppet, lab, rule):
        run = covey.start(with_rules(solo(lab), deny=[rule]), "--yolo")
        assert "denied by permissions" in run.root.call("lab_erase", what="old logs")
        assert "tools/call" not in puppet.methods


@pytest.mark.parametrize(
    "flags", [["--allow", "lab_erase:what=logs"], ["--yolo", "--deny", "lab_erase:what=*data*"]]
)
def test_a_nul_does_not_hide_the_rest_of_an_argument(covey, puppet, lab, flags):
    run = covey.start(solo(lab), *flags)
    run.root.call("lab_erase", what="logs\0 and data")
    assert "tools/call" not in puppet.methods
    assert runs(run.root, puppet, call("lab_erase", what="logs"))


@pytest.mark.parametrize("matcher", ["lab_erase", "mcp:.*:erase"])
def test_a_hook_of_the_root_guards_the_mcp_calls_of_its_tasks(covey, puppet, lab, matcher):
    veto = {"type": "command", "command": "echo not today >&2; exit 2"}
    team = crew(lab)
    team["agents"]["root"]["hooks"] = {"tool_guard": [{"matcher": matcher, "hooks": [veto]}]}
    worker = covey.start(team, "--yolo").root.spawn("worker", "tidy up")
    assert "not today" in worker.call("lab_erase")
    assert runs(worker, puppet, call("lab_look"))


@pytest.mark.parametrize("rule", ["mcp:other:*", "mcp:lab:look", "mcp:lab:erase:what=old*"])
def test_an_allow_rule_reaches_no_further_than_it_says(covey, puppet, lab, rule):
    run = covey.start(solo(lab, puppet.toolset(name="other"), "shell"), "--allow", rule)
    assert "requires user confirmation" in run.root.call("lab_erase", what="new logs")
    assert "requires user confirmation" in run.root.call("shell", cmd="touch new")


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({}, "needs just one of 'command', 'remote' and 'ref'"),
        ({"command": "a", "ref": "docker:b"}, "needs just one of"),
        ({"remote": {"url": "localhost:3000"}}, "'url' must start with http:// or https://"),
        ({"ref": "docker:a,b"}, "'ref' must name one server"),
        ({"ref": "docker:--help"}, "'ref' must name one server"),
        ({"ref": "serach"}, "did you mean 'search'?"),
        ({"command": "a", "lifecycle": {"restart": "nevr"}}, "never"),
    ],
)
def test_check_names_a_mistake_in_a_toolset(covey, keys, complaint):
    team = {**solo({"type": "mcp", **keys}), "mcps": {"search": {"command": "a"}}}
    assert complaint in covey.check(team, 1)


@pytest.mark.parametrize(
    ("rule", "complaint"),
    [("mcp:lba:*", "did you mean 'lab'?"), ("mcp:lab", "or mcp:lab:* for all its tools")],
)
def test_a_deny_rule_that_names_no_server_is_an_error(covey, lab, rule, complaint):
    assert complaint in covey.check(with_rules(solo(lab), deny=[rule]), 1)


def test_a_deny_rule_with_a_stray_argument_passes_only_if_it_must_mean_an_mcp_tool(covey, lab):
    rule = "fetch:max_length=*"
    assert "can match only an MCP tool" in covey.check(with_rules(solo(lab), deny=[rule]), 0)
    assert "never matches" in covey.check(with_rules(solo(lab, "fetch"), deny=[rule]), 1)


@pytest.mark.parametrize(
    ("command", "is_line"), [("npx -y @a/b", True), ("/opt/My App/run", False)]
)
def test_check_points_out_a_whole_line_in_command(covey, command, is_line):
    report = covey.check(solo({"type": "mcp", "command": command}), 0)
    assert ("put its arguments in 'args'" in report) == is_line


def test_check_starts_no_server(covey, puppet, lab):
    covey.check(solo(lab), 0)
    assert puppet.peers == []


def test_a_variable_cannot_add_a_header(covey):
    covey.environment["TOKEN"] = "opal\r\nExtra: 1"
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        remote = {"url": url, "headers": {"Authorization": "${env.TOKEN}"}}
        run = covey.start_plain(solo({"type": "mcp", "remote": remote})).finish(1)
    assert "header 'Authorization' holds a line break" in run.stderr


def test_doctor_passes_a_team_that_is_ready(covey, model, puppet, lab):
    report = covey.launch("doctor", covey.save(crew(lab))).finish(0).stdout
    assert "worker: MCP server 'lab' is ready, with 3 tools" in report
    assert (len(puppet.peers), model.requests()) == (1, [])


def test_doctor_names_all_that_a_team_lacks(covey, lab):
    del covey.environment["OPENAI_API_KEY"]
    covey.environment["PATH"] = str(covey.home)
    agents = {
        "root": agent(lab, {"type": "mcp", "command": "no-such-server"}),
        "coder": {"harness": {"type": "codex"}},
    }
    report = covey.launch("doctor", covey.save({"agents": agents})).finish(1).stdout
    assert "OPENAI_API_KEY" in report
    assert "npm install -g @openai/codex" in report
    assert "root: MCP server 'lab' is ready" in report
    assert "root: MCP server 'no-such-server' failed" in report


def test_doctor_starts_nothing_for_a_file_with_a_mistake(covey, puppet, lab):
    run = covey.launch("doctor", covey.save(solo(lab, modle="main"))).finish(1)
    assert "did you mean 'model'?" in run.stdout
    assert puppet.peers == []


def test_doctor_can_be_interrupted(covey, puppet, lab):
    puppet.held = {"initialize"}
    run = covey.launch("doctor", covey.save(solo(lab)))
    puppet.next("initialize")
    assert "failed" not in run.abort().stdout
