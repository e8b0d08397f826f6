"""A rule does what its writer plainly meant, or is refused."""

import pytest
from support.messages import call, shell
from support.teams import solo, with_rules

TEAM = solo("filesystem", "shell")


@pytest.fixture
def vault(project):
    (project / "vault").mkdir()
    (project / "vault/key.txt").write_text("a private matter")
    return project / "vault"


@pytest.mark.parametrize("kind", ["deny", "ask"])
@pytest.mark.parametrize("pattern", ["vault", "vault/", "vault/*"])
def test_a_rule_on_a_folder_keeps_every_reader_from_what_is_in_it(covey, vault, kind, pattern):
    run = covey.start(with_rules(TEAM, **{kind: [f"read_file:path={pattern}"]}))
    results = run.root.do_all(
        [
            call("read_file", path=str(vault / "key.txt")),
            call("read_multiple_files", paths=["vault/key.txt"]),
            call("search_files_content", path=".", query="private"),
        ]
    )
    assert "a private matter" not in "".join(results)


def test_a_path_denied_to_write_file_cannot_be_edited(covey, vault):
    run = covey.start(TEAM, "--yolo", "--deny", "write_file:path=vault/*")
    run.root.call("edit_file", path="vault/key.txt", edits=[{"oldText": "private", "newText": "x"}])
    assert (vault / "key.txt").read_text() == "a private matter"


def test_a_command_with_any_arguments_includes_none(covey, project):
    run = covey.start(TEAM, "--allow", "shell:cmd=ls *")
    assert "team.yaml" in run.root.do(shell("ls"))
    run.conclude()

    run = covey.start(TEAM, "--yolo", "--deny", "shell:cmd=touch *")
    run.root.do_all([shell("echo made | xargs touch"), shell("echo 'touch made' | sh")])
    assert not (project / "made").exists()


def test_no_expansion_leads_out_of_an_allowed_folder(covey, project):
    (project / "out").mkdir()
    covey.environment["SHELL"] = "/bin/bash"
    run = covey.start(TEAM, "--allow", "shell:cmd=touch out/*")
    paths = ["out/../made", "out/{a,..}/made", "out/.$UNSET./made", "out/made"]
    run.root.do_all([shell(f"touch {path}") for path in paths])
    assert list(project.rglob("made")) == [project / "out/made"]


@pytest.mark.parametrize(
    "rule",
    [
        "shel",
        "Bash",
        "shell,write_file",
        "shell:cdm=touch *",
        "shell:cmd= touch *",
        'shell:cmd="touch *"',
        "read_file:path=$PWD/vault/*",
    ],
)
def test_a_deny_flag_that_could_never_match_stops_the_run(covey, model, rule):
    assert f"rule '{rule}'" in covey.start(TEAM, "--yolo", "--deny", rule).finish(1).stderr
    assert model.requests() == []


def test_a_wildcard_in_a_path_list_is_an_error(covey):
    team = solo({"type": "filesystem", "deny_list": ["vault/*"]})
    assert "takes no wildcards" in covey.check(team, exit_code=1)
