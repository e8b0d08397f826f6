"""The manual and the examples agree with the program."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def code_of(page):
    """The lines of its shell blocks, and its spans of code."""
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose)]
    return spans + "".join(blocks(page, "sh")).splitlines()


TEAMS = {
    f"{page.stem}-{index}": block
    for page in PAGES
    for index, block in enumerate(blocks(page, "yaml"))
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
    (tmp_path / "script.yaml").write_text(blocks(ROOT / "docs/scripted-models.md", "yaml")[0])
    (tmp_path / "README.md").write_text("# A title\nMore.\n")
    result = offline("run", "--exec", "--model", "scripted/script.yaml", "team.yaml", "Title?")
    assert (result.returncode, result.stdout) == (0, "The reader says: # A title\n")


def test_the_manual_and_the_help_list_the_same_flags(offline):
    table = (ROOT / "docs/command-line.md").read_text().split("## covey run")[1].split("\n## ")[0]
    in_help = set(re.findall(r"--[a-z-]+", offline("run", "--help").stdout)) - {"--help"}
    assert in_help == set(re.findall(r"`(--[a-z-]+)", table))


def test_the_program_has_each_command_verb_and_flag_that_the_manual_types(offline):
    typed = {
        command
        for page in PAGES
        for code in code_of(page)
        for command in re.findall(r"(?:^|build/|\| |-- )covey ([a-z].*)", code)
    }
    assert len(typed) > 30
    helps = {name: offline(name, "--help") for name in {command.split()[0] for command in typed}}
    for command in typed:
        name, _, rest = re.sub(r'"[^"]*"|#.*', "", command).partition(" ")
        assert helps[name].returncode == 0, command
        words = re.findall(r"^[a-z]+(?= |$)|--[a-z-]+", rest)
        assert set(words) - {"--help"} <= set(re.findall(r"[a-z-]+", helps[name].stdout)), command


def test_each_script_and_source_file_that_the_manual_names_exists():
    place = r"(?<![\w/.])((?:scripts|src|tests|bench|examples)/[\w./-]*)"
    named = {path for page in PAGES for code in code_of(page) for path in re.findall(place, code)}
    assert "scripts/demo" in named
    invented = {"src/tools/shout.c", "src/harness/acme.c", "tests/fuzz/corpus/TARGET"}
    assert {path for path in named if not (ROOT / path).exists()} == invented


@pytest.mark.parametrize("index", [1, 2], ids=["toolset", "harness"])
def test_the_files_that_a_contributor_is_shown_compile(index):
    libraries = subprocess.check_output(["pkg-config", "--cflags", "glib-2.0"], text=True).split()
    flags = ["-std=c17", "-D_GNU_SOURCE", "-Wall", "-Werror", "-fsyntax-only", f"-I{ROOT}/src"]
    source = blocks(ROOT / "CONTRIBUTING.md", "c")[index]
    subprocess.run(["cc", *flags, *libraries, "-xc", "-"], input=source, text=True, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / target if target else page).read_text(errors="replace")
        headings = [line.lower().replace(" ", "-") for line in re.findall(r"#+ (.*)", text)]
        assert not anchor or anchor in headings
