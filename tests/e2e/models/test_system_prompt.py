"""What an agent is told: instruction files, templates, the date, the environment, prompt files."""

import datetime
import platform

import pytest
from support.files import save
from support.teams import agent, crew, solo


def told(covey, team, *flags):
    return covey.start(team, *flags).root.request.system


def test_instruction_files_are_read_from_beside_the_team_file(covey, project):
    save(project / "team/prompts/a.md", "First, for ${env.WHO}.\n")
    save(project / "team/b.md", "둘째.\n")
    (project / covey.save(solo(instruction_file=["prompts/a.md", "b.md"]))).rename(
        project / "team/team.yaml"
    )
    covey.environment["WHO"] = "Ada"
    run = covey.launch("run", "team/team.yaml", "Hello")
    assert run.actor("Hello").request.system == "First, for Ada.\n\n둘째."


@pytest.mark.parametrize(
    "content", [b"One.\r\nTwo.\r\n", b"\xef\xbb\xbfOne.\nTwo.", b"One.\rTwo.\r\r"], ids=repr
)
def test_an_instruction_file_reads_the_same_however_it_was_saved(covey, project, content):
    save(project / "a.md", content)
    assert told(covey, solo(instruction_file="a.md")) == "One.\nTwo."


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"instruction_file": "missing.md"}, "missing.md: No such file"),
        ({"instruction_file": "."}, "not a file"),
        ({"instruction_file": "../outside.md"}, "outside the folder"),
        ({"instruction_file": "link.md"}, "outside the folder"),
        ({"instruction_file": "korean.md"}, "line 2 is not UTF-8"),
        ({"instruction_file": "wide.md"}, "save the file as UTF-8"),
        ({"instruction_file": "korean.md", "instruction": "Hi"}, "not both"),
    ],
    ids=str,
)
def test_a_bad_instruction_file_is_an_error(covey, project, settings, complaint):
    save(project.parent / "outside.md", "private")
    (project / "link.md").symlink_to("../outside.md")
    save(project / "korean.md", "Hello\n안녕".encode("cp949"))
    save(project / "wide.md", "Hello".encode("utf-16-le"))
    assert complaint in covey.check(solo(**settings), exit_code=1)


def test_an_empty_instruction_file_is_pointed_out(covey, project):
    save(project / "a.md", "\n")
    assert "warning: a.md is empty" in covey.check(solo(instruction_file="a.md"), exit_code=0)


TEMPLATES = {
    "${env.SET}": "Yes $x",
    "${ env['SET'] }": "Yes $x",
    "${env.UNSET}": "",
    "${env.UNSET || 'a } b'}": "a } b",
    '${env.UNSET || env.SET || "no"}': "Yes $x",
    "${env.UNSET ?? 'it\\'s'}": "it's",
    "${env.SET ? 'on' : 'off'}": "on",
    "${!env.SET ? 'a' : env.UNSET ? 'b' : 'c'}": "c",
    "${env.MODE === 'prod' && env.SET ? 'careful' : 'bold'}": "careful",
    "${env.MODE != 'prod'} ${env.UNSET === ''}": "false true",
    "${env.COUNT > 9} ${env.COUNT <= 9} ${1 + 2}": "true false 3",
    "${'[' + (env.UNSET || env.MODE).toUpperCase() + ']'}": "[PROD]",
    "${encodeURIComponent(env.SET)}": "Yes%20%24x",
    "${env.NESTED}": "${env.SET}",
    "${unknown} ${env.MODE}": "${unknown} prod",
    "$MODE ${MODE} ${MODE:-x} ${{ env.MODE }} ${env} ${args[0]} ${} ${{}} ${'open": None,
    "${" + "(" * 5000 + "}": None,
}


def test_templates_are_evaluated_and_other_text_is_kept(covey):
    covey.environment.update(SET="Yes $x", MODE="prod", COUNT="10", NESTED="${env.SET}")
    lines = told(covey, solo(instruction=[f"<{each}>" for each in TEMPLATES])).split("\n\n")
    assert lines == [f"<{key if value is None else value}>" for key, value in TEMPLATES.items()]


def test_an_expression_that_covey_cannot_evaluate_is_named(covey):
    instruction = "${env.A.padEnd(3)}, ${env.B || 'b'}, ${HOME}, ${process.env.C}, ${{ env.D }}"
    report = covey.check(solo(instruction=instruction), exit_code=0)
    assert "without them: the expression ${env.A.padEnd(3)} (line 5)\n" in report


def test_descriptions_and_the_welcome_are_templates_too(covey):
    covey.environment["WHO"] = "Ada"
    team = crew(description="Works for ${env.WHO}.")
    team["agents"]["root"]["welcome_message"] = "Hello, ${env.WHO}.\x1b[2J\n"
    run = covey.start_plain(team)
    assert "- worker: Works for Ada." in run.root.request.system
    assert run.conclude("Done.").stdout == "Done.\n"
    assert run.stderr.startswith("Hello, Ada.")
    assert "\x1b" not in run.stderr


def test_a_key_in_a_prompt_is_masked(covey, project):
    save(project / "AGENTS.md", covey.environment["ANTHROPIC_API_KEY"])
    team = solo(instruction="${env.OPENAI_API_KEY}", add_prompt_files=["AGENTS.md"])
    assert told(covey, team).count("[redacted]") == 2


def test_the_date_is_the_local_one(covey):
    covey.environment["TZ"] = "EAST-14"
    zone = datetime.timezone(datetime.timedelta(hours=14))
    before = datetime.datetime.now(zone).date()
    prompt = told(covey, solo(add_date=True))
    assert prompt in {
        f"Today's date: {day}" for day in (before, datetime.datetime.now(zone).date())
    }


def test_the_environment_is_that_of_the_working_directory(covey, project):
    save(project / ".git", "gitdir: elsewhere")
    (project / "inner").mkdir()
    prompt = told(covey, solo(add_environment_info=True), "--working-dir", "inner")
    assert f"Working directory: {project}/inner\nIn a git repository: yes\n" in prompt
    assert f"CPU architecture: {platform.machine()}\n" in prompt


def test_prompt_files_are_the_nearest_and_the_one_at_home(covey, project):
    save(project / "AGENTS.md", "far")
    save(project / "a/AGENTS.md", "near ${env.HOME}")
    save(covey.home / "AGENTS.md", "mine")
    (project / "a/CLAUDE.md").symlink_to("AGENTS.md")
    (project / "a/b").mkdir()
    team = solo(add_prompt_files=["AGENTS.md", "CLAUDE.md", "NONE.md"])
    assert told(covey, team, "--working-dir", "a/b").split("\n\n") == [
        f"Instructions from {project}/a/AGENTS.md:",
        "near ${env.HOME}",
        f"Instructions from {covey.home}/AGENTS.md:",
        "mine",
    ]


def test_a_prompt_file_that_links_to_a_denied_file_is_left_out(covey, project):
    save(project / ".env", "a private matter")
    save(project / "CLAUDE.md", "Be kind.")
    (project / "AGENTS.md").symlink_to(".env")
    names = ["AGENTS.md", "CLAUDE.md"]
    hook = {"type": "builtin", "command": "add_prompt_files", "args": names}
    team = solo("filesystem", add_prompt_files=names, hooks={"turn_start": [hook]})
    run = covey.start(team, "--deny", "read_file:path=.env")
    sent = str(run.root.request.body)
    assert (sent.count("Be kind."), sent.count("a private matter")) == (2, 0)
    assert sent.count("AGENTS.md is left out") == 2


def test_nested_prompt_files_are_listed_to_a_depth(covey, project):
    for folder in ("b", "a", "a/two", "a/two/three", ".hidden", "node_modules"):
        save(project / folder / "AGENTS.md", "not shown")
    prompt = told(covey, solo(add_prompt_files=["AGENTS.md"], add_prompt_files_depth=2))
    assert prompt.splitlines()[1:] == ["- a/AGENTS.md", "- a/two/AGENTS.md", "- b/AGENTS.md"]


def test_a_prompt_file_that_is_not_text_stops_the_run(covey, project):
    save(project / "AGENTS.md", b"caf\xe9")
    stderr = covey.start_plain(solo(add_prompt_files=["AGENTS.md"])).finish(1).stderr
    assert "AGENTS.md: line 1 is not UTF-8" in stderr


def test_the_prompt_file_flag_reaches_every_agent(covey, project):
    save(project / "extra.md", "Be kind.")
    (project / "inner").mkdir()
    run = covey.start(crew(), "--prompt-file", "extra.md", "--working-dir", "inner")
    worker = run.root.spawn("worker", "job")
    assert all("Be kind." in actor.request.system for actor in (run.root, worker))


def test_siblings_share_one_prompt_though_its_files_change(covey, project):
    save(project / "AGENTS.md", "before")
    worker = agent(add_date=True, add_environment_info=True, add_prompt_files=["AGENTS.md"])
    run = covey.start({"agents": {"root": agent(delegates_to=["worker"]), "worker": worker}})
    first = run.root.spawn("worker", "one").request.system
    save(project / "AGENTS.md", "after")
    assert "before" in first
    assert run.root.spawn("worker", "two").request.system == first
