"""The manual's tables of variables, messages and Docker Agent's flags agree with the program."""

import re

import manual
from manual import ROOT


def sources():
    """All the C source, with neighbouring string literals joined."""
    text = "".join(path.read_text() for path in sorted(ROOT.glob("src/**/*.[ch]")))
    return re.sub(r'"\s*\n\s*"', "", text)


def rows(page, heading):
    """The rows of the tables under a heading: the code in the first cell, and the second cell."""
    section = (ROOT / page).read_text().split(f"# {heading}\n")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (.*?) \| (.*?) \|", section, re.MULTILINE)
    return [(re.findall(r"`([^`]+)`", first), second) for first, second in cells]


def names_in(page, heading, state=None):
    return {name for names, cell in rows(page, heading) for name in names if state in (None, cell)}


# The forms in which the source names a variable that it reads.
READING = [
    r'(?:g_getenv|read_variable)\("(\w+)"',
    r'cv_launch_settings_folder\(\w+, "(\w+)"',
    r'variable(?:\[\])? = "([A-Z_]+)"',
    r'"((?:COVEY|DOCKER_AGENT|CAGENT)_[A-Z_]+)"',
]
# covey sets these for its own builtin hooks and for its opencode plugin.
INTERNAL = {"COVEY_SECRET_NAMES", "COVEY_OPENCODE_AGENT"}
# A library reads these, when covey uses the name beside them.
READ_BY_LIBRARIES = {
    "HOME": "g_get_home_dir",
    "PATH": "g_find_program_in_path",
    "TMPDIR": "g_dir_make_tmp",
    "XDG_CONFIG_HOME": "g_get_user_config_dir",
    "XDG_STATE_HOME": "g_get_user_state_dir",
    "no_proxy": "CURLOPT_PROXY",
    "NO_PROXY": "CURLOPT_PROXY",
}


def test_each_variable_that_covey_reads_is_in_the_manual():
    text = sources()
    read = {name for form in READING for name in re.findall(form, text)}
    providers = names_in("docs/models.md", "Providers")
    keys = {f"{provider.upper()}_API_KEY" for provider in providers}
    keys |= {span for span in manual.spans("docs/models.md") if span.endswith(("_KEY", "_TOKEN"))}
    assert {"SHELL", "CODEX_HOME", "GROQ_API_KEY", "COVEY_QUEUE_CA"} <= read
    assert read - keys - names_in("docs/environment.md", "Environment variables") == INTERNAL


def test_each_variable_in_the_manual_is_used():
    text = sources()
    names = names_in("docs/environment.md", "Environment variables")
    unnamed = {name for name in names if f'"{name}"' not in text and f"${{{name}}}" not in text}
    assert "COVEY_MCP_TOKEN" in names
    assert unnamed <= set(READ_BY_LIBRARIES)
    assert [name for name in unnamed if READ_BY_LIBRARIES[name] not in text] == []


def test_each_message_that_the_manual_explains_is_in_a_string_of_the_source():
    strings = "\n".join(line for line in sources().splitlines() if '"' in line)
    messages = names_in("docs/troubleshooting.md", "Messages")
    assert "budget exceeded" in messages
    assert [message for message in messages if message not in strings] == []


def test_covey_has_the_flags_of_docker_agent_that_the_manual_says(offline):
    flags = names_in("docs/compatibility.md", "Flags")
    missing = names_in("docs/compatibility.md", "Flags", "Missing")
    offered = set(re.findall(r"--[a-z-]+", offline("run", "--help").stdout))
    assert "--sandbox" in missing
    assert flags & offered == flags - missing
    for flag in missing:
        result = offline("run", "--dry-run", flag)
        assert (result.returncode, flag in result.stderr) == (1, True), flag


def test_covey_has_the_commands_of_docker_agent_that_the_manual_says(offline):
    commands = names_in("docs/compatibility.md", "Commands")
    missing = names_in("docs/compatibility.md", "Commands", "Missing")
    assert "serve api" in missing
    for command in commands:
        flag = "--dry-run" if command in missing else "--help"
        result = offline(*command.split(), flag)
        assert result.returncode == (1 if command in missing else 0), command
        assert command not in missing or re.search("unknown command|serve mcp", result.stderr)
