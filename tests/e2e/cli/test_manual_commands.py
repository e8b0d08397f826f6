"""The manual's commands and examples, given to bash and covey as they are written.

Only a key, a port or a name in capitals is filled in.
"""

import http.client
import json
import os
import re
import shlex
import shutil
import signal
import socket
from contextlib import closing
from urllib.parse import urlsplit

import manual
import pytest
from support import PATIENCE_SECONDS
from support.checkout import spawn_apart
from support.claude_code import ClaudeCode
from support.codex import Codex
from support.harnesses import install
from support.hosts import TOKEN
from support.keys import KEYS
from support.messages import call, shell, write
from support.nats import PROGRAM as NATS_SERVER
from support.teams import crew, solo

END_JOBS = """
trap 'jobs -pr | xargs --no-run-if-empty kill; wait' EXIT
trap 'exit 143' TERM
"""


@pytest.fixture(autouse=True)
def _covey_on_the_path(covey):
    covey.environment["PATH"] = f"{covey.binary.parent}:{covey.environment['PATH']}"


@pytest.fixture
def bash(covey):
    def start(script):
        return covey.launch("-e", "-o", "pipefail", "-c", END_JOBS + script, program="bash")

    return start


def message_of(script):
    return re.findall(r'"([^"]+)"', script)[-1]


def delegate(parent, agent, answer):
    """Has a background task give its answer. It needs no events, as these runs print none."""
    task = parent.spawn(agent, "one part")
    task.arrive()
    parent.send(call("wait_background_agents"))
    task.say(answer)
    assert answer in json.dumps(parent.request.body)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


def test_the_readme_team_is_checked_and_run(covey, bash, project):
    covey.save(manual.example("README.md", "yaml", "lead:"))
    (project / "build").symlink_to(covey.binary.parent)
    del covey.environment["ANTHROPIC_API_KEY"]
    script = manual.script("README.md", "export ANTHROPIC_API_KEY")

    run = bash(script.replace("...", KEYS["anthropic"]))
    lead = run.actor(message_of(script))
    delegate(lead, "reader", "By GError.")
    lead.say("It uses GError.")
    assert run.finish().stdout.endswith("It uses GError.\n")


def test_the_built_in_team_takes_a_message(bash):
    script = manual.script("docs/command-line.md", "covey run")
    run = bash(script)
    root = run.actor(message_of(script))
    delegate(root, "explorer", "Nowhere.")
    root.say("None is swallowed.")
    assert run.finish().stdout == "None is swallowed.\n"


def test_a_first_team_is_written_and_run(bash):
    script = manual.script("docs/installing.md", "covey init")
    run = bash(script)
    run.actor(message_of(script)).say("It counts sheep.")
    assert "covey.yaml" in run.finish().stderr
    assert run.stdout.endswith("It counts sheep.\n")


def test_the_schema_is_written_where_the_modeline_looks(bash, project):
    bash(manual.script("docs/installing.md", "covey schema")).finish()
    name = re.search(r"\$schema=(.*)", manual.example("docs/installing.md", "yaml", "$schema"))[1]
    assert "agents" in json.loads((project / name).read_text())["definitions"]


def test_a_team_file_is_a_program(covey, bash, project):
    path = project / covey.save(solo())
    path.write_text(manual.command("docs/team-files.md", "#!") + "\n" + path.read_text())
    path.chmod(0o755)
    assert bash("./team.yaml 'Get to work'").conclude("Done.").stdout == "Done.\n"


def test_the_script_plays_the_readme_team(covey, bash, model, project):
    covey.save(manual.example("README.md", "yaml", "lead:"))
    (project / "script.yaml").write_text(manual.example("docs/scripted-models.md", "yaml", "lead:"))
    (project / "README.md").write_text("# A title\nMore.\n")
    run = bash(manual.script("docs/scripted-models.md", "covey run")).finish()
    assert run.stdout == "The reader says: # A title\n"
    assert model.requests() == []


def test_a_command_takes_its_arguments(covey, bash):
    covey.save(manual.example("docs/prompts.md", "yaml", "compare:"))
    run = bash(manual.script("docs/prompts.md", "covey run"))
    run.actor("Summarise how topic differs from main.").say("Little.")
    assert run.finish().stdout == "Little.\n"


def test_both_skills_can_be_read(covey, project):
    (project / ".agents/skills/ship").mkdir(parents=True)
    skill = manual.example("docs/prompts.md", "markdown", "name: release")
    (project / ".agents/skills/ship/SKILL.md").write_text(skill)
    root = covey.start(manual.example("docs/prompts.md", "yaml", "skills:")).root
    assert "Follow checklist.md" in root.call("read_skill", name="release")
    assert "One imperative sentence" in root.call("read_skill", name="changelog")


def test_the_hook_blocks_only_a_forced_push(covey):
    root = covey.start(manual.example("docs/hooks.md", "yaml", "hooks:"), "--yolo").root
    assert "No forced pushes." in root.do(shell("echo git push --force"))
    assert root.do(shell("echo git push")).strip() == "git push"


def test_the_rules_allow_and_deny_what_they_say(covey, project):
    (project / ".env").write_text("PIN=1234\n")
    root = covey.start(manual.example("docs/permissions.md", "yaml", "permissions:")).root
    results = root.do_all([write("docs/a.md"), write("a.md"), call("read_file", path=".env")])
    assert "requires user confirmation" in results[1]
    assert "denied" in results[2]
    assert list(project.rglob("a.md")) == [project / "docs/a.md"]


def test_the_script_tool_shows_a_history(covey, checkout):
    team = manual.example("docs/tools.md", "yaml", "history_of:")
    root = covey.start(team, "--allow", "history_of").root
    assert "By the user" in root.call("history_of", file="notes.txt")


def test_each_changed_file_is_reviewed(covey, bash, checkout):
    covey.save({"agents": {"reviewer": {"model": "openai/gpt-4o"}}})
    (checkout.path / "notes.txt").write_text("second\n")
    run = bash(manual.script("docs/orchestrating.md", "git diff"))
    run.actor("Review notes.txt").fail()
    run.finish(3)

    retry = bash(manual.command("docs/orchestrating.md", "covey run --session"))
    retry.actor("Review notes.txt").say("Fine.")
    assert retry.finish().stdout == "==> notes.txt <==\nFine.\n"


@pytest.mark.parametrize("is_approved", [True, False])
def test_the_review_in_ci_passes_only_if_it_approves(bash, checkout, is_approved):
    shutil.copy(manual.ROOT / "examples/review_in_ci.yaml", checkout.path)
    checkout.git("update-ref", "refs/remotes/origin/main", "HEAD")
    checkout.commit({"notes.txt": "second\n"})
    run = bash(manual.script("examples/review_in_ci.yaml", "git diff"))

    reviewer = run.actor("Review notes.txt")
    assert "+second" in reviewer.do(shell("git diff origin/main... -- notes.txt"))
    reviewer.say(json.dumps({"file": "notes.txt", "approved": is_approved, "findings": []}))
    run.finish(0 if is_approved else 1)


def test_the_review_in_ci_fails_if_git_does(covey, checkout):
    shutil.copy(manual.ROOT / "examples/review_in_ci.yaml", checkout.path)
    script = manual.script("examples/review_in_ci.yaml", "git diff")
    assert "origin/main" in covey.launch("-c", script, program="sh").finish(128).stderr


@pytest.mark.needs_downloads
def test_the_command_of_each_other_example_is_accepted(covey, bash, model, checkout):
    """The teams themselves are run by the tests of their features."""
    install(covey, model, ClaudeCode(), Codex())
    shutil.copytree(manual.ROOT / "examples", checkout.path, dirs_exist_ok=True)
    for line in [
        manual.command("examples/background_agents.yaml", "covey run"),
        manual.command("examples/background_agents_without_docker.yaml", "covey run"),
        manual.command("examples/coding_harness_background_agents.yaml", "covey run"),
        manual.command("examples/coding_in_worktrees.yaml", "covey run"),
        manual.command("examples/led_by_claude_code.yaml", "covey run"),
        manual.command("examples/research_on_a_budget.yaml", "covey run"),
    ]:
        assert "warning" not in bash(f"{line} --dry-run").finish().stderr


def test_a_server_two_workers_and_a_session_work_together(covey, bash):
    covey.save(crew())
    covey.environment["PATH"] += f":{os.path.dirname(NATS_SERVER)}"
    covey.environment["TMPDIR"] = str(covey.home)  # for JetStream's files
    port = free_port()
    server = bash(manual.script("docs/remote.md", "nats-server").replace("4333", port) + "wait")
    server.await_stderr("Server is ready")
    script = manual.script("docs/remote.md", "covey worker")

    run = bash(script.replace("4333", port))
    root = run.actor(message_of(script))
    delegate(root, "worker", "Sound.")
    root.say("All are sound.")
    assert run.finish().stdout == "All are sound.\n"
    assert "[#1 worker] runs on " in run.stderr
    server.kill(signal.SIGTERM)


def test_a_detached_session_is_listed_followed_and_attached_to(covey, bash, terminal):
    covey.save(crew())
    detach = manual.command("docs/sessions.md", "covey run --detach team.yaml")
    session_id = bash(detach).finish().stdout.strip()
    assert (covey.sessions / session_id).is_dir()
    root = terminal.actor(message_of(detach))
    packages = root.spawn_all("worker", ["base", "core", "io"])

    listing = bash(manual.command("docs/sessions.md", "covey tasks")).finish().stdout
    assert re.search(r"3 +worker .* io\n", listing)
    following = bash(manual.command("docs/sessions.md", "covey tasks view"))
    packages[2].say("io is sound.")
    assert "io is sound." in following.finish().stdout

    terminal.open()
    terminal.send("TERM=tmux-256color " + manual.command("docs/sessions.md", "covey attach"))
    terminal.see(message_of(detach), "✓ +#?3")


def test_the_newest_session_is_resumed_after_a_crash(covey, bash):
    killed = covey.start(solo())
    killed.root.arrive()
    killed.kill()
    resumed = bash(manual.command("docs/sessions.md", "covey run --session -1"))
    assert resumed.conclude("Back again.").stdout == "Back again.\n"


def test_the_http_server_takes_the_token_that_is_made_for_it(covey, bash):
    covey.save(crew())
    export = manual.command("docs/serving.md", "export COVEY_MCP_TOKEN")
    serve = manual.command("docs/serving.md", "covey serve mcp team.yaml --http")
    serve = serve.replace("--http", "--http --listen 127.0.0.1:0")
    run = bash(f"{export}\n{serve}\necho $COVEY_MCP_TOKEN; wait")
    run.await_stderr("/mcp\n")
    run.await_stdout("\n")
    token = run.stdout.strip()
    url = re.search(r"http://\S+/mcp", run.stderr)[0]

    assert [status_for(url, each) for each in (token, TOKEN)] == [200, 401]
    run.kill(signal.SIGTERM)


def status_for(url, token):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE_SECONDS)
    with closing(connection):
        ping = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"})
        connection.request("POST", "/mcp", ping, {"Authorization": f"Bearer {token}"})
        return connection.getresponse().status


def test_a_worktree_is_prepared_and_its_work_can_be_dropped(covey, bash, checkout):
    package = json.dumps({"name": "empty", "lockfileVersion": 3, "packages": {}})
    checkout.commit({"package.json": package, "package-lock.json": package, ".gitignore": ".env"})
    (checkout.path / ".env").write_text("MODE=test\n")
    for setting in ("audit", "fund", "update_notifier"):  # each would ask the registry
        covey.environment[f"npm_config_{setting}"] = "false"
    covey.environment["npm_config_offline"] = "true"

    run = covey.start(manual.example("docs/worktrees.md", "yaml", "worktree_create:"))
    coder = spawn_apart(run, run.root, "edit", agent="coder")
    coder.do(write("new.txt"))
    assert "MODE=test" in (coder.place / ".env").read_text()
    run.root.collect(coder, "Edited.")
    run.conclude()

    listing = bash(manual.command("docs/worktrees.md", "git worktree list")).finish().stdout
    assert str(coder.place) in listing
    assert coder.branch in listing
    remove = manual.command("docs/worktrees.md", "git worktree remove")
    bash(remove.replace("FOLDER", shlex.quote(str(coder.place)))).finish()
    delete = manual.command("docs/worktrees.md", "git branch -D")
    bash(delete.replace("BRANCH", coder.branch)).finish()
    assert checkout.is_tidy()
