"""The manual and the examples agree with the program."""

import ast
import re
import subprocess
from pathlib import Path

import manual
import pytest
from manual import PAGES, ROOT, blocks


def code_of(page):
    return manual.spans(page) + manual.shell_lines(page)


TEAMS = {
    f"{Path(page).stem}-{index}": block
    for page in PAGES
    for index, block in enumerate(blocks(page, "yaml"))
    if re.search(r"^agents:", block, re.MULTILINE)
}


@pytest.mark.parametrize("name", TEAMS)
def test_each_team_in_the_manual_is_clean(offline, tmp_path, name):
    (tmp_path / "team.yaml").write_text(TEAMS[name])
    result = offline("check", "team.yaml")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("path", [*manual.EXAMPLES, "examples/demo/team.yaml", "bench/team.yaml"])
def test_each_team_in_the_checkout_is_clean(offline, path):
    result = offline("check", ROOT / path)
    assert (result.returncode, result.stderr) == (0, "")


def test_the_manual_and_the_help_list_the_same_flags(offline):
    table = (ROOT / "docs/command-line.md").read_text().split("## covey run")[1].split("\n## ")[0]
    in_help = set(re.findall(r"--[a-z-]+", offline("run", "--help").stdout)) - {"--help"}
    assert in_help == set(re.findall(r"`(--[a-z-]+)", table))


def test_the_program_has_each_command_verb_and_flag_that_the_manual_types(offline):
    typed = {
        command
        for page in PAGES + manual.EXAMPLES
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


def taken_by_tests():
    """The commands that some test gets through `manual.command` or `manual.script`."""
    paths = set((ROOT / "tests").rglob("test_*.py")) - {Path(__file__).resolve()}
    sources = [ast.parse(path.read_text()) for path in paths]
    calls = [node for source in sources for node in ast.walk(source) if isinstance(node, ast.Call)]
    for call in calls:
        function = ast.unparse(call.func)
        if function == "manual.command":
            yield manual.command(*map(ast.literal_eval, call.args))
        elif function == "manual.script":
            yield from manual.lines_of(manual.script(*map(ast.literal_eval, call.args)))


# The beginning of a span that a reader would type, unless covey's own: those are checked above.
TYPED = re.compile(r"scripts/|#!/|(sudo|apt|cmake|git|openssl|source|npm|claude|codex|docker) ")
# These are named in passing, or tell what covey or a CLI does by itself.
NOT_TYPED = {
    "docker agent run",
    "docker mcp gateway run",
    "codex app-server",
    "sudo apt",
    "git diff",
    "git log",
    "git log -p",
    "git show",
    "git merge",
    "git status",
}


def test_each_command_in_the_manual_is_taken_by_a_test():
    lines = {line for page in PAGES + manual.EXAMPLES for line in manual.shell_lines(page)}
    spans = {span for page in PAGES for span in manual.spans(page) if TYPED.match(span)}
    taken = set(taken_by_tests())
    scripts = {command.split()[0] for command in taken}
    assert len(lines) > 30
    assert (lines | spans) - taken - scripts == NOT_TYPED


def test_each_script_and_source_file_that_the_manual_names_exists():
    place = r"(?<![\w/.])((?:scripts|src|tests|bench|examples)/[\w./-]*)"
    named = {path for page in PAGES for code in code_of(page) for path in re.findall(place, code)}
    assert "scripts/demo" in named
    invented = {"src/tools/shout.c", "src/harness/acme.c", "tests/fuzz/corpus/TARGET"}
    assert {path for path in named if not (ROOT / path).exists()} == invented


def test_each_c_name_in_the_manual_is_in_the_source():
    c_name = re.compile(r"\b(?:cv_|Cv|CV_)\w+")
    named = {name for page in PAGES for span in manual.spans(page) for name in c_name.findall(span)}
    source = "".join(path.read_text() for path in ROOT.glob("src/**/*.[ch]"))
    assert "CvEvent" in named
    assert named - set(c_name.findall(source)) == {"cv_toolset_shout", "cv_driver_acme"}


def paths_on_the_architecture_page():
    spans = manual.spans("docs/architecture.md")
    paths = {span for span in spans if re.fullmatch(r"[\w*/.]*(/[\w*/.]*|\.[ch])", span)}
    return {path for path in paths if not path.startswith(("src/", "scripts/", "tests/"))}


def test_each_path_on_the_architecture_page_exists():
    paths = paths_on_the_architecture_page()
    assert "keeper/main.c" in paths
    assert [path for path in paths if not any((ROOT / "src").glob(path))] == []


def test_the_architecture_page_names_each_folder_of_sources():
    folders = {f"{path.parent.relative_to(ROOT / 'src')}/" for path in ROOT.glob("src/**/*.[ch]")}
    assert "runtime/task/" in folders
    assert folders - paths_on_the_architecture_page() == set()


IN_PROVIDER_TABLE = '#include "model/providers.h"\nconst CvProvider rows[] = {%s};'


@pytest.mark.parametrize(
    ("index", "file"),
    [(0, IN_PROVIDER_TABLE), (1, "%s"), (2, "%s")],
    ids=["provider", "toolset", "harness"],
)
def test_the_code_that_a_contributor_is_shown_compiles(index, file):
    libraries = subprocess.check_output(["pkg-config", "--cflags", "glib-2.0"], text=True).split()
    flags = ["-std=c17", "-D_GNU_SOURCE", "-Wall", "-Werror", "-fsyntax-only", f"-I{ROOT}/src"]
    source = file % blocks("CONTRIBUTING.md", "c")[index]
    subprocess.run(["cc", *flags, *libraries, "-xc", "-"], input=source, text=True, check=True)


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    page = ROOT / name
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / target if target else page).read_text(errors="replace")
        headings = [line.lower().replace(" ", "-") for line in re.findall(r"#+ (.*)", text)]
        assert not anchor or anchor in headings
