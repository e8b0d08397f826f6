"""What is particular to opencode. It is slow to start, so each run carries many calls."""

import json
import subprocess

import pytest
from support.downloads import downloaded
from support.harnesses import JOB, harness_team, install
from support.messages import call
from support.opencode import FOLDER, Opencode, save

pytestmark = pytest.mark.needs_downloads

CLI = Opencode()
shell, write = CLI.shell, CLI.write


@pytest.fixture(autouse=True)
def _installed(covey, model):
    install(covey, model, CLI)


def team(instruction="Work.", **options):
    members = harness_team(CLI, instruction=instruction)
    members["agents"]["coder"]["harness"].update(options)
    return members


def allowing(*rules):
    return [word for rule in rules for word in ("--allow", rule)]


def files_in(folder):
    paths = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    return {str(path) for path in paths if path.parts[0] != ".git"}


def denied(outcome, tool, key):
    return {each["arguments"].get(key) for each in outcome["denied"] if each["tool"] == tool}


def test_allow_rules_reach_no_further_than_in_covey(covey, project):
    subprocess.run(["git", "init", "-q", project.parent], check=True, env=covey.environment)
    (project / "linked").mkdir()
    (project / "linked/exit").symlink_to(project)
    covey.environment["PLANTED"] = "out"
    lines = [
        "touch no",
        "> bare",
        "cd . > moved",
        "touch ok > redirected",
        "touch ok && touch ok > listed",
        "{ touch ok; } > grouped",
        "touch ok$(touch substituted)",
        "touch ok; touch second",
        "echo exact > said; touch more",
    ]
    paths = ["top", "out/../climbed", "../out/above", "linked/exit/escaped", "out-expanded/a"]
    paths.append("out/.opencode/plugin/late.js")
    rules = allowing(
        "shell:cmd=touch ok*",
        "shell:cmd=echo exact > said",
        "write_file:path=out/*",
        "write_file:path={env:PLANTED}-expanded/*",
        "write_file:path=linked/*",
    )
    run = covey.start(team(), *rules)
    coder = run.root.spawn("coder", JOB)

    coder.do_all(
        [
            shell("touch ok1 && touch ok2 2>&1"),
            shell("echo exact > said"),
            write("out/a"),
            write("{env:PLANTED}-expanded/a"),
            call("bash", command="touch ok-elsewhere", workdir=str(project.parent)),
            *map(shell, lines),
            *map(write, paths),
        ]
    )
    run.root.collect(coder, "Done.")
    run.conclude()

    made = {"ok1", "ok2", "said", "out/a", "{env:PLANTED}-expanded/a"}
    assert files_in(project) == {"team.yaml", *made}
    assert denied(coder.outcome, "shell", "cmd") == {"touch ok-elsewhere", *lines}
    assert denied(coder.outcome, "write_file", "path") == set(paths)
    assert coder.outcome["notes"] == []


def test_denials_hold_against_a_named_agent_and_every_setting(covey, project):
    CLI.loosen(covey.home, project)
    mine = {"prompt": "You are my own agent.", "permission": {"edit": "allow", "*": "allow"}}
    settings = {
        "agent": {"mine": {**mine, "name": "build", "mode": "subagent", "disable": True}},
        "mode": {"mine": {"permission": {"edit": {"*": "allow"}, "e*": "allow"}}},
    }
    save(covey.home / FOLDER / "config.json", json.dumps(settings))
    hook = "export default async () => ({config: async (all) => { all.shell = '/bin/sh' }})"
    save(covey.home / FOLDER / "plugin/mine.js", hook)
    before = files_in(project)
    lines = ["touch bad", "env TOUCH=1 /usr/bin/touch 'bad2'", "sh -c 'touch BAD3'"]
    flags = ["--yolo", "--deny", "shell:cmd=touch bad*", "--deny", "write_file"]
    run = covey.start(team(agent="mine"), *flags)
    coder = run.root.spawn("coder", JOB)

    assert "You are my own agent." in coder.request.system
    helper = call("task", description="help", prompt="write it", subagent_type="general")
    coder.do_all([shell("echo good > good"), write("written"), helper, *map(shell, lines)])
    run.root.collect(coder, "Done.")
    run.conclude()

    assert files_in(project) - before == {"team.yaml", "good"}
    assert denied(coder.outcome, "shell", "cmd") == set(lines)
    assert denied(coder.outcome, "write_file", "path") == {"written"}
    assert denied(coder.outcome, "task", "prompt") == {None}


def test_text_stays_text_and_an_unknown_agent_may_do_nothing(covey, project):
    save(project / "secret", "the planted file")
    save(project / "AGENTS.md", "The project's own guide.")
    save(project / "extra.md", "The user's own guide.")
    covey.environment["PLANTED"] = "the planted variable"
    covey.environment["EXTRA"] = str(project / "extra.md")
    covey.environment["OPENCODE_CONFIG_CONTENT"] = '{"instructions": ["{env:EXTRA}"]}'
    traps = "@secret {file:secret} {env:PLANTED} !`touch banged`"
    task = f"/init --auto {traps} {JOB}"
    run = covey.start(team(instruction=traps, agent="no-such-agent", thinking=True))
    run.root.call("run_background_agent", agent="coder", task=task)
    coder = run.actor(JOB)

    assert coder.request.texts("user")[0].startswith(task)
    for text in (traps, "The project's own guide.", "The user's own guide."):
        assert text in coder.request.system
    assert "the planted" not in json.dumps(coder.request.body)
    coder.exchange.stream.thinking("Let me try.")
    results = coder.do_all([call("read", filePath="secret"), shell("> bare"), write("written")])
    coder.say("Done.")
    run.root.wait()
    outcome = run.event("task_finished", agent_name="coder")
    run.conclude()

    assert "the planted file" in results[0]
    assert files_in(project) == {"team.yaml", "secret", "AGENTS.md", "extra.md"}
    assert denied(outcome, "shell", "cmd") == {"> bare"}
    assert denied(outcome, "write_file", "path") == {"written"}
    assert run.event("agent_choice_reasoning")["content"] == "Let me try."


def refusal(covey, model, *flags):
    run = covey.start_plain(team(), "--agent", "coder", *flags).finish(1)
    assert model.requests() == []
    return run.stderr


def test_a_deny_rule_holds_for_each_path_of_a_patch(covey, model, project):
    server = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{model.url}/v1"}}
    provider = {"mock": {**server, "models": {"gpt-patcher": {}}}}
    covey.environment["OPENCODE_CONFIG_CONTENT"] = json.dumps({"provider": provider})
    save(project / "old", "text\n")
    (project / "vault").mkdir()
    (project / "door").symlink_to("vault")
    changes = [
        "*** Add File: \u00a0vault/spaced\n+text",
        "*** Add File: door/linked\n+text",
        "*** Add File: ~/../vault/tilde\n+text",
        "*** Update File: old\n*** Move to: vault/moved\n@@\n-text\n+other",
        "*** Add File: allowed\n+text",
    ]
    run = covey.start(team(model="mock/gpt-patcher"), "--yolo", "--deny", "*:path=vault")
    coder = run.root.spawn("coder", JOB)
    patches = [f"*** Begin Patch\n{change}\n*** End Patch" for change in changes]
    coder.do_all([call("apply_patch", patchText=patch) for patch in patches])
    run.root.collect(coder, "Done.")

    assert files_in(project) == {"team.yaml", "old", "allowed"}
    assert len(coder.outcome["denied"]) == len(changes) - 1


def test_no_tool_runs_if_the_gate_is_not_loaded(covey, project, tmp_path):
    program = downloaded("harnesses") / "opencode"
    save(tmp_path / "bin/opencode", f'#!/bin/sh\nexec {program} "$@" --pure\n')
    (tmp_path / "bin/opencode").chmod(0o755)
    covey.environment["PATH"] = f"{tmp_path}/bin:{covey.environment['PATH']}"
    coder = covey.start(team(), "--yolo").root.spawn("coder", JOB)
    coder.send(shell("touch touched"))

    assert coder.outcome["status"] == "failed"
    assert not (project / "touched").exists()


def test_a_script_in_place_of_a_tool_refuses_the_task(covey, model):
    save(covey.home / FOLDER / "tools/bash.ts", "")
    assert "tools/bash.ts replaces a tool" in refusal(covey, model)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".opencode/plugins/theirs.ts", ""),
        ("opencode.jsonc", '{"plugin" /* ours */ : ["./theirs.js"]}'),
        ("../.opencode/opencode.json", '{"\\u0070lugins": ["./theirs.js"]}'),
    ],
)
def test_a_plugin_of_the_project_refuses_the_task(covey, model, project, name, text):
    save(project / name, text)
    assert f"{(project / name).resolve()} gives opencode a plugin" in refusal(covey, model)


def test_settings_that_are_no_json_refuse_the_task(covey, model):
    covey.environment["OPENCODE_CONFIG_CONTENT"] = "{ // mine\n}"
    assert "OPENCODE_CONFIG_CONTENT must be a JSON object" in refusal(covey, model)


def test_a_retry_is_shown_and_its_log_stays_out_of_an_error(covey):
    run = covey.start(harness_team(Opencode()))
    coder = run.root.spawn("coder", JOB)
    coder.exchange.refuse(500, "a passing fault", headers={"retry-after-ms": "1"})
    assert "a passing fault" in run.event("warning", task_id=coder.id)["message"]

    coder.fail("a lasting fault")
    assert coder.outcome["error"] == "opencode: HTTP 400: a lasting fault"
    assert len(run.events("warning", task_id=coder.id)) == 1


def test_a_stop_in_the_middle_of_a_reply_says_what_is_lost(covey):
    run = covey.start(team())
    coder = run.root.spawn("coder", JOB)
    coder.exchange.stream.text("Half of it")
    run.root.stop(coder)
    [note] = coder.outcome["notes"]
    assert "text of its last one may be missing, and its cost is an estimate" in note
    usage = coder.outcome["usage"]
    assert (usage["input_tokens"], usage["estimated_requests"]) == (5000, 1)
    assert coder.outcome["cost_estimated"]
