"""The manual and the examples agree with the program."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def yaml_blocks(page):
    return re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)


TEAMS = {
    f"{page.stem}-{index}": block
    for page in PAGES
    for index, block in enumerate(yaml_blocks(page))
    if re.search(r"^agents:", block, re.MULTILINE)
}


@pytest.mark.parametrize("name", TEAMS)
def test_each_team_in_the_manual_is_clean(offline, tmp_path, name):
    (tmp_path / "team.yaml").write_text(TEAMS[name])
    result = offline("check", "team.yaml")
    assert (result.returncode, result.stderr) == (0, "")


EXAMPLES = sorted(str(path.relative_to(ROOT)) for path in (ROOT / "examples").glob("*.yaml"))


@pytest.mark.parametrize("path", [*EXAMPLES, "examples/demo/team.yaml", "bench/team.yaml"])
def test_each_team_in_the_checkout_is_clean(offline, path):
    result = offline("check", ROOT / path)
    assert (result.returncode, result.stderr) == (0, "")


def test_the_script_in_the_manual_plays_the_readme_team(offline, tmp_path):
    (tmp_path / "team.yaml").write_text(TEAMS["README-0"])
    (tmp_path / "script.yaml").write_text(yaml_blocks(ROOT / "docs/scripted-models.md")[0])
    (tmp_path / "README.md").write_text("# A title\nMore.\n")
    result = offline("run", "--exec", "--model", "scripted/script.yaml", "team.yaml", "Title?")
    assert (result.returncode, result.stdout) == (0, "The reader says: # A title\n")


def test_the_manual_and_the_help_list_the_same_flags(offline):
    table = (ROOT / "docs/command-line.md").read_text().split("## covey run")[1].split("\n## ")[0]
    in_help = set(re.findall(r"--[a-z-]+", offline("run", "--help").stdout)) - {"--help"}
    assert in_help == set(re.findall(r"`(--[a-z-]+)", table))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / target if target else page).read_text(errors="replace")
        headings = [line.lower().replace(" ", "-") for line in re.findall(r"#+ (.*)", text)]
        assert not anchor or anchor in headings
