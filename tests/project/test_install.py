"""The installed tree, the Debian package, the man page and completion."""

import os
import re
import subprocess

import manual
import pytest
from manual import ROOT

TEAM = """
agents:
  lead: {model: scripted/script.yaml, sub_agents: [worker], toolsets: [{type: background_agents}]}
  worker: {model: scripted/script.yaml, toolsets: [{type: shell}]}
"""
SCRIPT = """
lead:
  - steps:
      - call: [run_background_agent: {agent: worker, task: Touch it}, wait_background_agents: {}]
      - say: Done
worker:
  - steps: [call: [shell: {cmd: touch touched}], say: Touched]
"""


def output(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def assert_runs_a_team(program, folder):
    (folder / "covey.yaml").write_text(TEAM)
    (folder / "script.yaml").write_text(SCRIPT)
    command = [program, "run", "--exec", "--yolo", "--last", "Get to work"]
    environment = {"PATH": os.defpath, "HOME": str(folder)}
    assert subprocess.check_output(command, cwd=folder, env=environment) == b"Done\n"
    assert (folder / "touched").exists()


@pytest.fixture
def prefix(binary, tmp_path):
    """Moved after it is installed, so that a path that was written into it would show."""
    output("cmake", "--install", binary.parent, "--prefix", tmp_path / "first")
    return (tmp_path / "first").rename(tmp_path / "설치 된 곳")


def test_the_installed_program_finds_its_keeper_through_a_link(prefix, tmp_path):
    (tmp_path / "link").symlink_to(prefix / "bin/covey")
    assert_runs_a_team(tmp_path / "link", tmp_path)


@pytest.mark.skipif(not os.path.exists("/etc/debian_version"), reason="this is not Debian")
@pytest.mark.slow
def test_the_package_names_its_libraries_and_runs_a_team(binary, tmp_path):
    package = ROOT / output(ROOT / "scripts/package", binary.parent).strip()
    needs = re.findall(r"(?:^|, )([^ ,]+)", output("dpkg-deb", "--field", package, "Depends"))
    assert "ca-certificates" in needs
    for library in ("libc6", "libcurl4", "libglib2.0", "libsqlite3", "libuv1", "libncursesw6"):
        assert [name for name in needs if name.startswith(library)]
    output("dpkg-deb", "--extract", package, tmp_path)
    assert_runs_a_team(tmp_path / "usr/bin/covey", tmp_path)


def commands(offline):
    listing = offline("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


def test_the_man_page_has_every_word_of_every_help(prefix, offline):
    page = prefix / "share/man/man1/covey.1"
    text = "".join(output("groff", "-man", "-ww", "-Tascii", "-P-cbou", page).split())
    assert "run" in commands(offline)
    for command in ["help", *commands(offline)]:
        assert "".join(offline(command, "--help").stdout.split()) in text


def candidates(offline, *words):
    return [line.split("\t")[0] for line in offline("__complete", *words).stdout.splitlines()]


def test_every_command_and_flag_is_completed(offline):
    assert candidates(offline, "") == commands(offline)
    for command in commands(offline):
        flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)", offline(command, "--help").stdout, re.M)
        assert candidates(offline, command, "--") == flags != []


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["run", "--background-approvals", ""], ["deny", "ask"]),
        (["run", "--safety", "="], ["default", "strict", "balanced", "restricted", "autonomous"]),
        (["run", "-a", ""], []),
        (["run", "--session", "-1", ""], [":files"]),
        (["schema", ""], []),
        (["sessions", "--json", ""], ["list", "export", "delete"]),
        (["sessions", "export", ""], []),
        (["nonsense", ""], []),
    ],
)
def test_a_value_is_completed_by_its_kind(offline, words, expected):
    assert candidates(offline, *words) == expected


ZSH_SETUP = manual.command("docs/installing.md", "fpath+=") + "; autoload compinit; compinit -uD"
SHELLS = {
    "bash": ("bash --norc", manual.command("docs/installing.md", "source PREFIX/share/bash")),
    "zsh": ("zsh -f", ZSH_SETUP),
    "fish": ("fish --no-config", manual.command("docs/installing.md", "source PREFIX/share/fish")),
}
TYPED = {
    "covey doc": "covey doctor",
    "covey run --max-par": "covey run --max-parallel",
    "covey run --safety bal": "covey run --safety balanced",
    "covey run --safety=str": "covey run --safety=strict",
    "covey check my": "covey check my\\ team.yaml",
    "covey run --each=my": "covey run --each=my\\ team.yaml",
    "covey run --working-dir libe": "covey run --working-dir libexec/",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_a_real_shell(prefix, tmux, shell):
    tmux.environment["PATH"] = f"{prefix}/bin:{os.defpath}"
    (prefix / "my team.yaml").touch()
    (prefix / "liberty").touch()
    program, setup = SHELLS[shell]
    setup = setup.replace("PREFIX", '"$PWD"')

    tmux("new-session", "-d", "-x", "200", "-y", "50", "-c", prefix, program)
    tmux("send-keys", f"{setup}; printf 'loaded%s\\n' '.'", "Enter")
    tmux.wait_for(r"loaded\.")
    for typed, completed in TYPED.items():
        tmux("send-keys", typed, "Tab")
        tmux.wait_for(re.escape(completed))
        tmux("send-keys", "C-u")
