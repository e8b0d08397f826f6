"""Skills: where they are found, how their files are read, and their tools."""

import re

import pytest
from support.messages import call
from support.run import PROMPT
from support.teams import solo

INLINE = {"name": "poem", "description": "Writes verse.", "instructions": "Rhyme.\n"}
FORKED = {**INLINE, "context": "fork"}


def add_skill(folder, content):
    folder.mkdir(parents=True)
    (folder / "SKILL.md").write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def described(description, header=""):
    return f"---\ndescription: {description}\n{header}---\nThe body.\n"


def listed(run):
    return dict(re.findall(r"^- (.+?): (.*)$", run.root.request.system, re.MULTILINE))


def test_skills_are_found_at_home_and_in_the_project_and_the_nearest_wins(covey, project):
    (project / ".git").mkdir()
    places = {
        covey.home / ".codex/skills/deep/er/codex": "codex",
        covey.home / ".claude/skills/claude": "claude",
        covey.home / ".claude/skills/too/deep": "unseen",
        covey.home / ".agents/skills/twin": "home",
        project.parent / ".agents/skills/above": "unseen",
        project / ".github/skills/github": "github",
        project / ".agents/skills/twin": "top",
        project / "inner/.agents/skills/twin": "near",
        project / "elsewhere": "linked",
    }
    for folder, description in places.items():
        add_skill(folder, described(description))
    (project / ".agents/skills/link").symlink_to(project / "elsewhere")
    (covey.home / ".agents/skills/loop").symlink_to(".")

    run = covey.start(solo(skills=True), "--working-dir", "inner")
    assert list(listed(run).items()) == [
        ("claude", "claude"),
        ("codex", "codex"),
        ("github", "github"),
        ("link", "linked"),
        ("twin", "near"),
    ]


SAVED = [
    "---\nname: {name}\ndescription: Use when: asked #1\n---\nThe body.\n",
    "\ufeff---\r\nname: {name}\r\ndescription: Use when: asked #1\r\n---\r\nThe body.\r\n",
    "\n--- \nname: '{name}'  \ndescription: \"Use when: asked \\x231\"\n--- \n\nThe body.",
    "---\nname:\u00a0{name}\ndescription:\u00a0Use when: asked #1\n---\nThe body.\n",
    "---\ndescription: >-\n  Use when:\n\n  asked #1\nname: {name} # note\n---\nThe body.\n",
    "---\ndescription: Use when:\n\tasked #1\nhint: [a] [b]\nmeta:\n  name: no\n---\nThe body.\n",
]


def test_a_skill_file_reads_the_same_however_it_was_written(covey, project):
    names = [f"skill{index}" for index in range(len(SAVED))]
    for name, content in zip(names, SAVED, strict=True):
        folder = name if "{name}" not in content else f"folder of {name}"
        add_skill(project / ".agents/skills" / folder, content.format(name=name))
    run = covey.start(solo(skills=True))
    assert listed(run) == dict.fromkeys(names, "Use when: asked #1")
    bodies = run.root.do_all([call("read_skill", name=name) for name in names])
    assert {body.partition("\n\n")[2] for body in bodies} == {"The body."}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("# Just a title", "between two '---' lines"),
        ("---\nname: bad\n---\n", "needs a 'description:'"),
        (described("안녕").encode("cp949"), "line 2 is not UTF-8"),
    ],
    ids=["no header", "no description", "not UTF-8"],
)
def test_a_bad_skill_is_named_and_the_others_remain(covey, project, content, complaint):
    add_skill(project / ".agents/skills/bad", content)
    add_skill(project / ".agents/skills/good", described("fine"))
    run = covey.start(solo(skills=True))
    assert listed(run) == {"good": "fine"}
    assert re.search(f"warning: .*bad/SKILL.md.*{complaint}", run.conclude().stderr)


def test_names_choose_among_files_and_groups_add_to_them(covey, project):
    for name in ("commit", "review", "other"):
        add_skill(project / ".claude/skills" / name, described(name))
    group = ["review", "comit", {**INLINE, "description": "The group's."}]
    team = {"skills": {"base": group}, **solo(skills=["commit", INLINE], use_skills=["base"])}
    run = covey.start(team)
    assert listed(run) == {"commit": "commit", "poem": "Writes verse.", "review": "review"}
    assert "no skill 'comit'; did you mean 'commit'?" in run.conclude().stderr


@pytest.mark.parametrize(("skills", "tools"), [(False, []), ([INLINE], ["read_skill"])], ids=str)
def test_files_are_not_searched_unless_asked_for(covey, project, skills, tools):
    add_skill(project / ".agents/skills/commit", described("commit"))
    request = covey.start(solo(skills=skills)).root.request
    assert list(request.tools) == tools
    assert "commit" not in request.system


def test_a_projects_skill_cannot_lead_out_of_it(covey, project):
    private = add_skill(covey.home / "private", described("private"))
    installed = add_skill(covey.home / ".agents/skills/installed", described("installed"))
    skills = project / ".claude/skills"
    (skills / "file").mkdir(parents=True)
    (skills / "file/SKILL.md").symlink_to(private / "SKILL.md")
    (skills / "folder").symlink_to(private)
    (skills / "installed").symlink_to(installed)

    run = covey.start(solo(skills=True))
    assert listed(run) == {"installed": "installed"}
    assert run.conclude().stderr.count("leads outside the project") == 2


def test_a_skills_files_can_be_read_and_nothing_else(covey, project):
    folder = add_skill(project / ".agents/skills/pdf", described("pdf"))
    (folder / "forms.md").write_text("Forms.")
    (folder / "secret.md").write_text("private")
    (project / "outside").write_text("private")
    (folder / "link").symlink_to(project / "outside")
    root = covey.start(solo(skills=True), "--deny", "read_file:path=*/secret.md").root

    paths = ["forms.md", "../../../outside", str(project / "outside"), "link", "secret.md", "none"]
    results = root.do_all([call("read_skill_file", skill_name="pdf", path=each) for each in paths])
    assert results[0] == "Forms."
    assert all("outside the skill's folder" in result for result in results[1:4])
    assert "permission rule" in results[4]
    assert "No such file" in results[5]
    assert root.call("read_skill", name="pdf") == f"This skill's files are in {folder}\n\nThe body."
    assert "did you mean 'pdf'?" in root.call("read_skill", name="pdff")


def test_the_user_can_name_a_skill_that_the_model_cannot(covey, project):
    add_skill(project / ".agents/skills/ship", described("x", "disable-model-invocation: true\n"))
    run = covey.start(solo(skills=True), messages=["/ship version 2"])
    root = run.actor("Follow the skill 'ship'. The request: version 2")
    assert root.request.texts("user")[0].endswith("The body.\n</skill>")
    assert "ship" not in root.request.system
    assert "no skill 'ship'" in root.call("read_skill", name="ship")


def test_a_forked_skill_is_a_task_with_its_callers_tools_and_rules(covey, project):
    run = covey.start(solo("filesystem", skills=[FORKED]))
    run.root.send(call("run_skill", name="poem", task="on rain"))
    fork = run.actor("Follow the skill 'poem'. The request: on rain")

    (message,) = fork.request.texts("user")
    assert "Rhyme." in message
    assert PROMPT not in message
    assert "already" in fork.call("run_skill", name="poem", task="again")
    fork.call("write_file", path="poem", content="rain")
    fork.say("Rain again.")
    assert run.root.results()[0].startswith("Rain again.")
    assert [each["tool"] for each in run.event("task_finished")["denied"]] == ["write_file"]
    assert not (project / "poem").exists()


def test_a_forked_skill_never_runs_with_tools_that_it_gave_up(covey, project):
    add_skill(
        project / ".agents/skills/look", described("x", "context: fork\nallowed-tools:\n- a\n")
    )
    team = solo("shell", skills=["local", {**FORKED, "allowed_tools": ["read_file"]}])
    assert "skill 'poem', which limits its own tools" in covey.check(team, exit_code=0)
    run = covey.start(team)
    assert list(run.root.request.tools) == ["shell"]
    assert "skill 'look', which limits its own tools" in run.conclude().stderr


def test_skills_from_a_url_are_named_as_lacking(covey):
    assert "skills from a URL" in covey.check(solo(skills=["https://skills.example"]), exit_code=0)
