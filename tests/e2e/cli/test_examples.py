"""The examples do what they say, when they are run as their comments show."""

import shutil

import manual
from support.launcher import REPOSITORY
from support.run import PROMPT

EXAMPLES = REPOSITORY / "examples"


def test_the_readers_of_the_research_example_may_fetch(covey, site):
    example = EXAMPLES / "research_on_a_budget.yaml"
    run = covey.launch("run", *manual.flags_for(example), "--json", example, PROMPT)
    reader = run.root.spawn("reader", "topic")
    # Only a call that the rules let start gets as far as the guard on private addresses.
    assert "allow_private_ips" in reader.call("fetch", urls=[site.url])
    assert run.root.collect(reader, "Nothing.")["status"] == "completed"
    assert reader.outcome["denied"] == []


def test_the_demo_does_not_count_pictures_as_pages(covey, project):
    shutil.copy(REPOSITORY / "README.md", project)
    (project / "docs").mkdir()
    for name in ("one.md", "two.md", "screen.png"):
        (project / "docs" / name).touch()
    run = covey.command("run", "--exec", EXAMPLES / "demo/team.yaml", "Survey this checkout.")
    assert "The manual has 2 pages" in run.stdout
