"""Commands that the team file holds: scripts and post_edit."""

import shutil

import pytest
from support.messages import call, shell, write
from support.teams import crew, solo

HOSTILE = "a  b'\"; touch owned; $(touch owned) `touch owned`\n*"


def scripts(toolset=None, **entries):
    return {"type": "script", "shell": entries, **(toolset or {})}


def test_arguments_arrive_as_variables_and_never_as_syntax(covey, project):
    arguments = {"text": {"description": "Any."}, "count": {"type": "integer"}}
    entry = {"cmd": 'printf "%s|%s" "$text" ${count}', "args": arguments, "required": ["text"]}
    bare = {"cmd": "echo $text", "args": {"text": None}}
    root = covey.start(solo(scripts(show=entry, bare=bare)), "--yolo").root

    assert root.request.tools["show"] == {
        "type": "object",
        "properties": {**arguments, "text": {"description": "Any.", "type": "string"}},
        "required": ["text"],
    }
    assert root.call("show", text=HOSTILE, count=1000000) == f"{HOSTILE}|1000000"
    assert root.call("show", text="only", count=None) == "only|"
    assert "$(touch owned)" in root.call("bare", text=HOSTILE)
    assert not (project / "owned").exists()


def test_arguments_that_were_not_declared_so_do_not_run(covey, project):
    entry = {"cmd": "touch ran", "args": {"to": {"enum": ["staging"]}}, "required": ["to"]}
    root = covey.start(solo(scripts(deploy=entry)), "--yolo").root
    assert "'to' is required" in root.call("deploy")
    assert "one of: staging" in root.call("deploy", to="production")
    assert "type string" in root.call("deploy", to=["staging"])
    assert "NUL" in root.call("deploy", to="staging\0")
    assert "unknown parameter 'PATH'" in root.call("deploy", to="staging", PATH=".")
    assert not (project / "ran").exists()


def test_an_unknown_parameter_that_is_null_or_false_passes_and_sets_no_variable(covey):
    entry = {"cmd": 'echo "$dry ${force-unset} $HOME"', "args": {"dry": {"type": "boolean"}}}
    root = covey.start(solo(scripts(show=entry)), "--yolo").root
    result = root.call("show", dry=False, force=False, HOME=False, other=None)
    assert result == f"false unset {covey.home}\n"
    assert "unknown parameter 'force'" in root.call("show", force=True)


def test_the_names_under_tools_are_checked(covey):
    entries = {"build": {"cmd": "true"}, "deploy": {"cmd": "true"}}
    complaint = covey.check(solo(scripts({"tools": ["biuld"]}, **entries)), 1)
    assert "unknown tool 'biuld'; did you mean 'build'" in complaint
    root = covey.start(solo(scripts({"tools": ["build"]}, **entries))).root
    assert list(root.request.tools) == ["build"]


def test_rules_see_a_script_by_its_name_and_arguments(covey):
    entry = {"cmd": "echo to $to", "args": {"to": {}}}
    root = covey.start(solo(scripts(deploy=entry)), "--allow", "deploy:to=staging").root
    assert root.call("deploy", to="staging") == "to staging\n"
    assert "requires user confirmation" in root.call("deploy", to="production")


def test_rules_are_checked_against_the_scripts_of_the_team(covey):
    team = solo(scripts(grep={"cmd": "true", "args": {"word": {}}}))
    assert "never matches" not in covey.check(team | {"permissions": {"deny": ["grep:word=a"]}}, 0)
    slip = team | {"permissions": {"deny": ["grep:wrd=a"]}}
    assert "grep has no argument 'wrd'; did you mean 'word'" in covey.check(slip, 1)


@pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
@pytest.mark.parametrize("name", ["path", "status", "options"])
def test_zsh_does_not_replace_an_argument_with_its_own_variable(covey, name):
    covey.environment["SHELL"] = shutil.which("zsh")
    entry = {"cmd": f'echo "${name}" ${{ZSH_VERSION:+zsh}}', "args": {name: {}}}
    root = covey.start(solo(scripts(show=entry)), "--yolo").root
    assert root.call("show", **{name: "mine"}) == "mine zsh\n"


def test_environment_directory_failure_and_timeout(covey, project):
    covey.environment["WHO"] = "world"
    for name in ("outer", "inner"):
        (project / name).mkdir()
    common = {"env": {"A": "$WHO", "B": "common"}, "working_dir": "outer"}
    own = {"cmd": "echo $A $B; pwd", "env": {"B": "${env.WHO} $WHO"}, "working_dir": "inner"}
    team = solo(
        scripts(common, own=own, plain={"cmd": "pwd; exit 4"}),
        scripts({"timeout": 1}, slow={"cmd": "sleep 300"}),
        {"type": "shell", "working_dir": "inner", "version": "1"},
    )
    root = covey.start(team, "--yolo").root
    assert root.call("own") == f"world world $WHO\n{project}/inner\n"
    assert root.call("plain").endswith(f"exit status 4\nOutput: {project}/outer\n")
    assert "timed out" in root.call("slow")
    assert root.do(shell("pwd")) == f"{project}/inner\n"


@pytest.mark.parametrize(
    ("entries", "complaint"),
    [
        ({"a b": {"cmd": "true"}}, "a tool's name"),
        ({"a": None}, "needs 'cmd'"),
        ({"a": {"cmd": "echo ${env.X}"}}, "write $NAME"),
        ({"a": {"cmd": "true", "args": {"name": {}}, "required": ["nme"]}}, "did you mean 'name'"),
        ({"a": {"cmd": "true", "args": {"x=y": {}}}}, "name of a variable"),
        ({"a": {"cmd": "true", "args": {"x": {}}, "env": {"x": "1"}}}, "both 'args' and 'env'"),
        ({"a": {"cmd": "true", "args": ["x"]}}, "must be a mapping"),
    ],
)
def test_mistakes_in_a_script_are_found_by_check(covey, entries, complaint):
    assert complaint in covey.check(solo(scripts(**entries)), 1)


def with_post_edit(*entries):
    return {"type": "file", "post_edit": [{"path": path, "cmd": line} for path, line in entries]}


def test_the_file_toolset_has_three_tools_and_keeps_to_its_lists(covey):
    root = covey.start(solo({"type": "file", "deny_list": ["secret"]}), "--yolo").root
    assert set(root.request.tools) == {"read_file", "write_file", "edit_file"}
    assert "deny_list" in root.do(write("secret/key"))


def test_matching_commands_run_in_order_with_the_path_as_one_word(covey, project):
    toolset = with_post_edit(
        ("*.go", "printf '[%s]' $path ${file} \"$file\" '$file' >> log"),
        ("src/*.go", "printf second >> log"),
    )
    root = covey.start(solo(toolset), "--yolo").root
    name = "src/a  b; $(touch owned) *.go"
    root.do_all([write("notes.txt"), write(name)])
    assert (project / "log").read_text() == f"[{project / name}]" * 3 + "[$file]second"

    (project / "log").unlink()
    root.call("edit_file", path=name, edits=[{"oldText": "absent", "newText": ""}])
    root.do(write("src/deep/b.go"))
    assert (project / "log").read_text() == f"[{project}/src/deep/b.go]" * 3 + "[$file]"


def test_a_failed_command_is_reported_and_the_edit_stands(covey, project):
    (project / "a.go").write_text("old")
    toolset = with_post_edit(("*", "echo bad syntax; exit 2"), ("*", "touch later"))
    root = covey.start(solo(toolset), "--yolo").root
    result = root.do(call("edit_file", path="a.go", edits=[{"oldText": "old", "newText": "new"}]))
    assert all(part in result for part in ("edited successfully", "status 2", "bad syntax"))
    assert (project / "a.go").read_text() == "new"
    assert not (project / "later").exists()


def test_stop_ends_a_post_edit_command(covey, processes):
    run = covey.start(crew(with_post_edit(("*.go", processes.command()))), "--yolo")
    worker = run.root.spawn("worker", "edit")
    worker.send(write("a.go"))
    processes.await_start()
    assert "stopped.\n" in run.root.stop(worker)
    assert not processes.survivors()
