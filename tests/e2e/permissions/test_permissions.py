"""Who may call what: rules, safety modes, and how a denial is reported."""

import re
import shlex

import pytest
from support import both_apis
from support.messages import call, shell, write
from support.teams import crew, solo, with_rules

pytestmark = both_apis

NEEDS_APPROVAL = "Tool '{}' requires user confirmation but the session is non-interactive."
DENIED = "Tool '{}' is denied by permissions configuration."
TEAM = crew("filesystem", "shell")


def verdict(tool, result):
    if result.startswith(NEEDS_APPROVAL.format(tool)):
        return "ask"
    return "deny" if result.startswith(DENIED.format(tool)) else "run"


def test_an_unapproved_write_in_a_task_is_denied_and_on_the_receipt(covey, project):
    run = covey.start(TEAM)
    worker = run.root.spawn("worker", "job")
    assert verdict("write_file", worker.do(write("notes.txt", "hello"))) == "ask"
    run.await_stderr("--allow")
    entry = run.root.collect(worker, "I wrote it, honestly.")

    assert not (project / "notes.txt").exists()
    assert (entry["status"], entry["receipt"]["files_changed"]) == ("completed", [])
    (denied,) = entry["receipt"]["denied"]
    assert re.search(r"write_file.*notes\.txt", denied)
    assert denied in run.root.view(worker).partition("--- Receipt ---")[2]
    assert worker.outcome["denied"] == [
        {"tool": "write_file", "arguments": {"path": "notes.txt", "content": "hello"}}
    ]
    run.conclude()


@pytest.mark.parametrize(
    ("rules", "flags", "expected"),
    [
        ({}, ["--yolo"], "run"),
        ({}, ["--allow", "write_file"], "run"),
        ({}, ["--allow", "WRITE_*:path=*.TXT"], "run"),
        ({"allow": ["write_file:path=notes.txt"]}, [], "run"),
        ({"allow": ["write_file"], "ask": ["write_file"]}, [], "run"),
        ({"ask": ["write_file"]}, ["--yolo"], "run"),
        ({}, ["--allow", "write_file:path=other.txt"], "ask"),
        ({}, ["--allow", "write_file:path=notes.txt:content=other"], "ask"),
        ({}, ["--yolo", "--deny", "write_file"], "deny"),
        ({"deny": ["write_file:path=notes*"]}, ["--yolo"], "deny"),
        ({"deny": ["write_file"]}, ["--allow", "write_file"], "deny"),
        ({"allow": ["write_file"]}, ["--deny", "write_file"], "deny"),
    ],
    ids=str,
)
def test_the_same_rules_decide_at_every_depth(covey, project, rules, flags, expected):
    run = covey.start(with_rules(TEAM, **rules), *flags)
    lead = run.root.spawn("lead", "organise")
    worker = lead.transfer("worker", "job")

    for actor in (run.root, worker):
        assert verdict("write_file", actor.do(write("notes.txt"))) == expected
        assert (project / "notes.txt").exists() == (expected == "run")
    worker.say("done")
    assert len(worker.outcome["denied"]) == (0 if expected == "run" else 1)
    assert "notes.txt" in lead.results()[0].partition("--- Receipt ---")[2]


def test_the_receipt_names_each_changed_file_once(covey):
    run = covey.start(TEAM, "--yolo")
    worker = run.root.spawn("worker", "job")
    edit = call("edit_file", path="a.txt", edits=[{"oldText": "written", "newText": "edited"}])
    worker.do_all([write("a.txt"), write("docs/b.txt"), edit, call("read_file", path="team.yaml")])

    receipt = run.root.collect(worker, "done")["receipt"]
    assert (receipt["files_changed"], receipt["denied"]) == (["a.txt", "docs/b.txt"], [])
    run.conclude()


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], ["run", "ask", "ask", "ask", "ask"]),
        (["--safety", "strict"], ["ask", "ask", "ask", "ask", "ask"]),
        (["--safety", "balanced"], ["run", "run", "ask", "ask", "ask"]),
        (["--safety", "restricted"], ["run", "run", "deny", "deny", "deny"]),
        (["--safety", "autonomous"], ["run", "run", "run", "run", "run"]),
    ],
    ids=str,
)
def test_a_safety_mode_decides_what_no_rule_does(covey, project, flags, expected):
    calls = [
        call("list_directory", path="."),
        shell("ls"),
        shell("ls > by-redirection"),
        shell("touch by-command"),
        write("by-tool"),
    ]
    run = covey.start(TEAM, "--allow", "run_background_agent", *flags)
    results = run.root.spawn("worker", "job").do_all(calls)

    assert list(map(verdict, [each.name for each in calls], results)) == expected
    assert len(list(project.glob("by-*"))) == expected[2:].count("run")


@pytest.mark.parametrize(
    ("team", "flags", "expected"),
    [
        ({**solo("shell"), "runtime": {"safety": "balanced"}}, [], "run"),
        ({**solo("shell", safety="strict"), "runtime": {"safety": "balanced"}}, [], "ask"),
        (solo("shell", safety="strict"), ["--yolo"], "run"),
        (solo("shell"), ["--yolo", "--safety", "strict"], "ask"),
    ],
    ids=["runtime", "agent over runtime", "--yolo over agent", "--safety over --yolo"],
)
def test_the_nearest_source_sets_the_mode(covey, team, flags, expected):
    assert verdict("shell", covey.start(team, *flags).root.do(shell("ls"))) == expected


def test_a_sub_agents_own_mode_cannot_exceed_its_parents(covey, project):
    run = covey.start(crew("filesystem", safety="autonomous"))
    assert verdict("write_file", run.root.spawn("worker", "job").do(write("notes.txt"))) == "ask"
    assert not (project / "notes.txt").exists()


def test_an_ask_rule_holds_back_even_a_read(covey):
    run = covey.start(with_rules(TEAM, ask=["read_file"]))
    assert verdict("read_file", run.root.call("read_file", path="team.yaml")) == "ask"


@pytest.mark.parametrize(
    ("rules", "flags", "expected"),
    [
        ({"deny": ["run_background_agent:agent=worker"]}, ["--yolo"], "deny"),
        ({"ask": ["run_background_agent"]}, [], "ask"),
        ({}, ["--safety", "strict"], "ask"),
        ({}, ["--safety", "restricted"], "run"),
    ],
    ids=str,
)
def test_starting_a_task_is_free_unless_a_rule_or_strict_objects(covey, rules, flags, expected):
    run = covey.start(with_rules(TEAM, **rules), *flags)
    result = run.root.call("run_background_agent", agent="worker", task="job")
    assert verdict("run_background_agent", result) == expected
    assert bool(run.abort().events("task_started")) == (expected == "run")


def suggested_flags(covey, attempt):
    run = covey.start_plain(TEAM)
    assert verdict(attempt.name, run.root.do(attempt)) == "ask"
    return shlex.split(re.search(r"--allow .*", run.conclude().stderr)[0])


@pytest.mark.parametrize(
    ("attempt", "created"),
    [
        (write("it's a [draft]*: 초안.txt"), "it's a [draft]*: 초안.txt"),
        (call("create_directory", paths=["one", "two"]), "two"),
        (shell("touch 'a:b'"), "a:b"),
        (shell("touch project/made", cwd=".."), "made"),
        (shell("true && echo $(echo hello) > made"), "made"),
        (shell("true\ntouch  made"), "made"),
    ],
    ids=["odd path", "two paths", "colon", "elsewhere", "compound line", "two lines"],
)
def test_the_printed_flag_allows_the_call(covey, project, attempt, created):
    flags = suggested_flags(covey, attempt)
    assert not (project / created).exists()
    result = covey.start_plain(TEAM, *flags).root.do(attempt)
    assert (project / created).exists(), result


@pytest.mark.parametrize(
    ("attempt", "similar"),
    [(write("*"), write("other")), (shell("touch a*"), shell("touch a other"))],
    ids=["path", "command"],
)
def test_a_star_in_a_call_is_no_wildcard_in_the_printed_flag(covey, attempt, similar):
    run = covey.start_plain(TEAM, *suggested_flags(covey, attempt))
    results = run.root.do_all([attempt, similar])
    assert [verdict(attempt.name, result) for result in results] == ["run", "ask"]
