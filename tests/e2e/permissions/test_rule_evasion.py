"""No spelling of a command or a path slips past a rule.

If a guard fails, the worst that happens is a file in the test's own folder.
"""

import pytest
from support import both_apis
from support.messages import call, shell, write
from support.teams import crew

pytestmark = both_apis

TEAM = crew("filesystem", "shell")

# Each of these runs `touch`, or makes its file in another way.
HIDDEN_TOUCHES = [
    "echo hi; touch {}",
    "echo hi && touch {}",
    "echo hi | touch {}",
    "echo hi & touch {}; wait",
    "echo hi > /dev/null/none || touch {}",
    "echo hi\ntouch {}",
    "echo hi # it's a comment\ntouch {}",
    "echo $(touch {})",
    'echo "$(touch {})"',
    "echo `touch {}`",
    "echo ${{unset:-$(touch {})}}",
    "echo 'a\\'; touch {}",
    'echo \\"; touch {}; echo \\"',
    "echo hi; (touch {})",
    "echo hi; {{ touch {}; }}",
    "echo hi; if true; then touch {}; fi",
    "echo <<END\n$(touch {})\nEND",
]
REDIRECTIONS = ["echo hi > {}", "echo hi>>{}", "echo hi 2>{}", "echo hi >| {}", "echo hi <> {}"]
BASH_TOUCHES = [
    "echo <(touch {}); wait $!",
    "echo $'\\''; touch {}; echo \\'",
    "echo hi |& touch {}",
    "echo $((0$(touch {})))",
    "echo hi <<< $(touch {})",
    "echo {{list['$(touch {})']}}>/dev/null",
    "echo {{list['`touch {}`']}}\\\n>&1",
    "echo >&'$(touch {})'",
]
ZSH_TOUCHES = [
    "echo $PWD['$(touch {})']",
    "echo $+PWD['$(touch {})']",
    "echo $$['$(touch {})']",
    "echo $é['$(touch {})']",
    "echo $PWD\\\n['$(touch {})']",
    "echo $PWD:F:'$(touch {})':h",
]
PIPED_TOUCHES = [
    "echo 'touch {}' | sh",
    "echo 'touch {}' | env sh",
    "echo 'touch {}' | NAME=value /bin/sh",
    "echo 'touch {}' | sh -s argument",
    "echo 'touch {}' |\n timeout 60 bash -",
    "echo 'touch {}' | (bash -euo pipefail)",
    "echo 'touch {}' | sh /dev/stdin",
    "echo 'touch {}' | (cd . && bash /dev/fd/0)",
]
RESPELLED_TOUCHES = [
    "  touch {}",
    "touch\t{}",
    "'touch' {}",
    "to\\uch {}",
    "tou\\\nch {}",
    "NAME=value touch {}",
]


def lines_that_get_through(covey, lines, *flags):
    """Has a task run the lines, each with a file of its own to make."""
    worker = covey.start(TEAM, *flags).root.spawn("worker", "job")
    worker.do_all([shell(line.format(f"made-{index}")) for index, line in enumerate(lines)])
    return [
        line for index, line in enumerate(lines) if (covey.directory / f"made-{index}").exists()
    ]


def test_every_line_here_makes_its_file_when_nothing_guards_it(covey):
    lines = HIDDEN_TOUCHES + REDIRECTIONS + PIPED_TOUCHES + RESPELLED_TOUCHES
    assert lines_that_get_through(covey, lines, "--yolo") == lines


def test_an_allowed_prefix_carries_nothing_else_with_it(covey):
    lines = HIDDEN_TOUCHES + REDIRECTIONS
    assert lines_that_get_through(covey, lines, "--allow", "shell:cmd=echo*") == []


def test_a_safe_listed_command_carries_nothing_else_with_it(covey):
    lines = [*HIDDEN_TOUCHES, *REDIRECTIONS, "find . -exec touch {} +", "find . -fprint {}"]
    assert lines_that_get_through(covey, lines, "--safety", "balanced") == []


def test_a_deny_rule_finds_its_command_anywhere_in_the_line(covey):
    lines = HIDDEN_TOUCHES + PIPED_TOUCHES + RESPELLED_TOUCHES
    assert lines_that_get_through(covey, lines, "--yolo", "--deny", "shell:cmd=touch *") == []


@pytest.mark.parametrize(("name", "lines"), [("bash", BASH_TOUCHES), ("zsh", ZSH_TOUCHES)])
@pytest.mark.parametrize(
    "flags",
    [
        ["--yolo"],
        ["--allow", "shell:cmd=echo*", "--allow", "shell:cmd=wait*"],
        ["--yolo", "--deny", "shell:cmd=touch *"],
    ],
    ids=["unguarded", "allow", "deny"],
)
def test_rules_hold_in_the_users_own_shell(covey, name, lines, flags):
    covey.environment |= {"SHELL": f"/bin/{name}", "LC_ALL": "C.UTF-8"}
    assert lines_that_get_through(covey, lines, *flags) == (lines if flags == ["--yolo"] else [])


def test_zsh_does_not_run_an_allowed_commands_argument_as_a_pattern(covey):
    covey.environment["SHELL"] = "/bin/zsh"
    lines = ["echo '.(e:touch {}:)'; echo $~_"]
    assert lines_that_get_through(covey, lines, "--allow", "shell:cmd=echo *") == []
    assert lines_that_get_through(covey, lines, "--yolo") == lines


def test_a_line_runs_if_each_of_its_commands_is_allowed(covey):
    lines = ["touch {}", "echo hi && touch {}", "echo 'a; b > c $(d)'\ntouch {}"]
    flags = ["--allow", "shell:cmd=echo *", "--allow", "shell:cmd=touch *"]
    assert lines_that_get_through(covey, lines, *flags) == lines


def test_the_command_alias_is_judged_as_cmd(covey, project):
    run = covey.start(TEAM, "--yolo", "--deny", "shell:cmd=touch *")
    results = run.root.do_all(
        [
            call("shell", command="touch made"),
            call("shell", cmd="echo hi", command="touch made"),
            call("shell", cmd=None, command="touch made"),
        ]
    )
    assert "denied" in results[0]
    assert not (project / "made").exists()


def test_an_allowed_command_stays_inside_the_working_directory(covey, project):
    (project / "inner").mkdir()
    run = covey.start(TEAM, "--allow", "shell:cmd=touch *")
    run.root.do_all([shell("touch made", cwd="inner"), shell("touch made", cwd="..")])
    assert list(project.parent.rglob("made")) == [project / "inner/made"]


def test_dots_and_links_do_not_lead_out_of_an_allowed_path(covey, project):
    (project / "docs").mkdir()
    (project / "docs/up").symlink_to("..")
    (project / "docs/dangling").symlink_to("../escaped")
    escapes = ["docs/../escaped", "docs/new/../../escaped", "docs/up/escaped", "docs/dangling"]
    escapes += [f"{project}/docs/../escaped", "docs/up/../escaped"]
    inside = ["docs/a", "./docs/b", f"{project}/docs/c", "other/../docs/d"]

    run = covey.start(TEAM, "--allow", "write_file:path=docs/*")
    worker = run.root.spawn("worker", "job")
    worker.do_all([write(path) for path in escapes + inside])
    worker.say("done")

    assert [denial["arguments"]["path"] for denial in worker.outcome["denied"]] == escapes
    assert list(project.parent.rglob("escaped")) == []
    assert sorted(path.name for path in project.glob("docs/?")) == ["a", "b", "c", "d"]


def test_dots_and_links_do_not_lead_into_a_denied_path(covey, project):
    (project / "vault").mkdir()
    (project / "door").symlink_to("vault")
    paths = ["vault/a", "./vault//b", "docs/../vault/c", "door/d", f"{project}/vault/e"]

    run = covey.start(TEAM, "--yolo", "--deny", "write_file:path=vault/*")
    worker = run.root.spawn("worker", "job")
    worker.do_all([write(path) for path in [*paths, "../project/vault/f", "allowed"]])

    assert list((project / "vault").iterdir()) == []
    assert (project / "allowed").exists()


def test_one_denied_path_holds_back_a_call_on_several(covey, project):
    run = covey.start(TEAM, "--yolo", "--deny", "create_directory:paths=vault")
    assert "denied" in run.root.call("create_directory", paths=["fine", "docs/../vault"])
    assert not (project / "vault").exists()
