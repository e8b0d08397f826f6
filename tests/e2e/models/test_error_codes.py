"""A failure that a library reports is a plain one, whatever number the library gave it."""

import pytest
from support.claude_code import ClaudeCode
from support.harnesses import JOB, harness_team, install


@pytest.mark.needs_downloads
def test_a_missing_temporary_folder_is_no_limit(covey, model, tmp_path):
    cli = ClaudeCode()
    install(covey, model, cli)
    covey.environment["TMPDIR"] = str(tmp_path / "gone")
    run = covey.start(harness_team(cli, instruction="Be brief."))
    outcome = run.root.spawn("coder", JOB).outcome

    assert "No such file" in outcome["error"]
    assert (outcome["status"], outcome["limit"]) == ("failed", None)
    run.abort()
