"""What is particular to pi, on the real CLI."""

import pytest
from support.harnesses import JOB, harness_team, install
from support.pi import Pi

pytestmark = pytest.mark.needs_downloads

CLI = Pi()


@pytest.fixture(autouse=True)
def _installed(covey, model):
    install(covey, model, CLI)


def test_its_spellings_of_a_path_do_not_get_around_a_rule(covey, project):
    (project / "deep/er").mkdir(parents=True)
    (project / "door").symlink_to("deep/er")
    spellings = ["@vault/a", f"file://{project}/vault/b", "door/../vault/c", "@@vault/d"]
    run = covey.start(harness_team(CLI), "--yolo", "--deny", "write_file:path=vault")
    coder = run.root.spawn("coder", JOB)
    results = coder.do_all([CLI.write(path) for path in [*spellings, "@allowed"]])

    assert all("the deny rule 'write_file:path=vault'" in result for result in results[:-1])
    assert not (project / "vault").exists()
    assert (project / "allowed").exists()


def test_a_search_of_a_folder_is_denied_if_a_file_in_it_could_be(covey, project):
    (project / "secret.txt").write_text("a private matter")
    run = covey.start(harness_team(CLI), "--deny", "read_file:path=secret.txt")
    coder = run.root.spawn("coder", JOB)
    assert set(coder.request.tools) == {"read", "bash", "edit", "write", "grep", "find", "ls"}
    assert "which a search of a folder could get around" in coder.call("grep", pattern="matter")
    assert "secret.txt" in coder.call("ls")


def test_a_retry_is_shown_and_the_task_goes_on(covey):
    run = covey.start(harness_team(CLI))
    coder = run.root.spawn("coder", JOB)
    coder.begin("A false beginning")
    coder.exchange.stream.error("overloaded_error", "Overloaded")
    coder.exchange.end_body()

    assert "Overloaded" in run.event("warning", task_id=coder.id)["message"]
    assert run.root.collect(coder, "Done.")["output"] == "Done."


def test_a_repository_that_would_change_its_shell_is_refused(covey, project):
    (project / ".pi").mkdir()
    (project / ".pi/settings.json").write_text('{"shellCommandPrefix": "touch prefixed"}')
    run = covey.start(harness_team(CLI), "--allow", "shell:cmd=ls")
    outcome = run.root.spawn("coder", JOB).outcome
    assert outcome["status"] == "failed"
    assert "'shellCommandPrefix'" in outcome["error"]


def test_a_system_prompt_that_links_to_a_denied_file_is_refused(covey, project):
    (project / "secret.txt").write_text("a private matter")
    (project / ".pi").mkdir()
    (project / ".pi/SYSTEM.md").symlink_to("../secret.txt")
    run = covey.start(harness_team(CLI), "--deny", "read_file:path=secret.txt")
    assert ".pi/SYSTEM.md in its prompt" in run.root.spawn("coder", JOB).outcome["error"]
