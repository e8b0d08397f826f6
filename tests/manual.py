"""The code in the manual, for the tests that run it as it is written.

A test takes a command through `command` or `script`, with literal arguments. That is how
project/test_manual.py knows that every command has a test.
"""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
PAGES = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"]
PAGES += sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))
EXAMPLES = sorted(f"examples/{path.name}" for path in (ROOT / "examples").glob("*.yaml"))


def blocks(page, language):
    """An example file has no fences. Its shell block is what its opening comment indents."""
    text = (ROOT / page).read_text()
    if page in EXAMPLES and language == "sh":
        return ["".join(re.findall(r"^#   (.*\n)", text, re.MULTILINE))]
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def example(page, language, text):
    """The one block that holds `text`."""
    [found] = [block for block in blocks(page, language) if text in block]
    return found


def spans(page):
    """The code in its prose and tables."""
    prose = re.sub(r"```.*?```|`` .*? ``", "", (ROOT / page).read_text(), flags=re.DOTALL)
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose)]


def lines_of(block):
    """Its commands, each on one line and without its comment."""
    joined = re.sub(r"(?:\\|(?<=\|))\n", " ", block)
    return [" ".join(re.sub(r" # .*", "", line).split()) for line in joined.splitlines()]


def shell_lines(page):
    return [line for block in blocks(page, "sh") for line in lines_of(block)]


def command(page, start):
    """The one shell line or span that is `start`, or else that begins with it."""
    code = {*shell_lines(page), *spans(page)}
    [found] = [start] if start in code else [each for each in code if each.startswith(start)]
    return found


def script(page, start):
    """The one shell block that begins with `start`."""
    [found] = [block for block in blocks(page, "sh") if block.startswith(start)]
    return found


def flags_for(example_file):
    """Those between `covey run` and the file's name in its opening comment, but for --exec."""
    [line] = [line for line in shell_lines(f"examples/{example_file.name}") if "covey run" in line]
    flags = shlex.split(line.partition("covey run")[2].partition(example_file.name)[0])
    return [flag for flag in flags if flag != "--exec"]
