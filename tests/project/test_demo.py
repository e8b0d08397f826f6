"""The demo team, in a log and at a terminal."""

import os
import re
import shlex
import subprocess
import time

import pytest

DEMO = ["run", "--exec", "examples/demo/team.yaml", "Survey this checkout."]


def test_the_answer_is_built_from_what_the_tools_found(offline, root):
    result = offline(*DEMO, cwd=root)

    sources = list((root / "src").rglob("*.[ch]"))
    lines = sum(path.read_bytes().count(b"\n") for path in sources)
    assert result.returncode == 0
    assert f"{lines} lines of C in {len(sources)} files" in result.stdout
    assert (root / "README.md").read_text().splitlines()[2] in result.stdout
    assert "5 tasks (5 completed)" in result.stderr
    assert "--allow 'write_file:path=SURVEY.md'" in result.stderr
    assert "\x1b" not in result.stderr
    assert not (root / "SURVEY.md").exists()


class Terminal:
    def __init__(self, socket):
        self.socket = socket

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-f", os.devnull, "-S", self.socket, *arguments]
        environment = {"PATH": os.defpath, "G_SLICE": "always-malloc", "SHELL": "/bin/sh"}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)

    def start(self, command, directory):
        line = f'trap : INT; {shlex.join(map(str, command))}; echo "exit $?"; read -r line'
        self.tmux("new-session", "-d", "-x", "80", "-y", "24", "-c", directory, line)

    def wait_for(self, pattern):
        deadline = time.monotonic() + 60
        while True:
            screen = self.tmux("capture-pane", "-p", "-S", "-").stdout
            if re.search(pattern, screen):
                return screen
            assert time.monotonic() < deadline, screen
            time.sleep(0.02)


@pytest.fixture
def terminal(tmp_path_factory):
    terminal = Terminal(tmp_path_factory.mktemp("tmux") / "socket")
    yield terminal
    terminal.tmux("kill-server")


def test_status_lines_show_live_tasks_and_leave_no_trace(terminal, binary, tmp_path):
    os.mkfifo(tmp_path / "never")
    (tmp_path / "team.yaml").write_text("""
agents:
  lead: {model: scripted/script.yaml, sub_agents: [worker]}
  worker: {model: scripted/script.yaml, toolsets: [{type: shell}]}
""")
    (tmp_path / "script.yaml").write_text(r"""
lead:
  - steps:
      - say: "Starting \e]2;injected\a now"
        call: [transfer_task: {agent: worker, task: "한국어 \e[2J task"}]
worker:
  - steps: [call: [shell: {cmd: cat never, timeout: 600}]]
""")
    terminal.start([binary, "run", "--exec", "--yolo", "team.yaml", "Go"], tmp_path)

    terminal.wait_for(r"#1 worker \d+s  shell cat never\n. 1 task \(1 running\)")
    terminal.tmux("send-keys", "C-c")
    screen = terminal.wait_for("exit 130")

    assert "Starting �]2;injected� now" in screen
    assert re.search(r"1  worker  stopped .* 한국어 �\[2J task", screen)
    assert "running" not in screen
    assert "injected" not in terminal.tmux("display-message", "-p", "#{pane_title}").stdout
