"""The demo team, in a log and at a terminal."""

import os
import re
import shlex

from manual import ROOT

DEMO = ["run", "--exec", "examples/demo/team.yaml", "Survey this checkout."]


def test_the_answer_is_built_from_what_the_tools_found(offline):
    result = offline(*DEMO, cwd=ROOT)

    sources = list((ROOT / "src").rglob("*.[ch]"))
    lines = sum(path.read_bytes().count(b"\n") for path in sources)
    assert result.returncode == 0
    assert f"{lines} lines of C in {len(sources)} files" in result.stdout
    assert (ROOT / "README.md").read_text().splitlines()[2] in result.stdout
    assert "5 tasks (5 completed)" in result.stderr
    assert "--allow 'write_file:path=SURVEY.md'" in result.stderr
    assert "\x1b" not in result.stderr
    assert not (ROOT / "SURVEY.md").exists()


def test_status_lines_show_live_tasks_and_leave_no_trace(tmux, binary, tmp_path):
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
    command = f"{shlex.quote(str(binary))} run --exec --yolo team.yaml Go"
    line = f'trap : INT; {command}; echo "exit $?"; read -r line'
    tmux("new-session", "-d", "-x", "80", "-y", "24", "-c", tmp_path, line)

    tmux.wait_for(r"#1 worker \d+s  shell cat never\n. 1 task \(1 running\)")
    tmux("send-keys", "C-c")
    screen = tmux.wait_for("exit 130")

    assert "Starting �]2;injected� now" in screen
    assert re.search(r"1  worker  stopped .* 한국어 �\[2J task", screen)
    assert "running" not in screen
    assert "injected" not in tmux("display-message", "-p", "#{pane_title}")
