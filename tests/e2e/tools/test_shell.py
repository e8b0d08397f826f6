"""The shell tool."""

import os
import re
import signal
import time
from pathlib import Path

import pytest
from support.keys import KEYS
from support.messages import call, shell
from support.teams import crew, solo

MAX_RESULT_BYTES = 50 * 1024


@pytest.fixture
def root(covey):
    return covey.start(solo("shell"), "--yolo", stdin=b"meant for covey").root


def peak_memory_mb(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) / 1024


def test_output_and_errors_come_back_together(root):
    assert root.do(shell("echo 안녕; echo oops >&2")).split() == ["안녕", "oops"]
    assert root.do(call("shell", command="echo alias")).strip() == "alias"
    assert root.do(shell("true")) == "<no output>"


def test_a_failure_says_how_the_command_ended(root):
    assert re.search(r"exit status 3.*partial", root.do(shell("echo partial; exit 3")), re.DOTALL)
    assert "signal" in root.do(shell("kill -KILL $$"))
    assert "not found" in root.do(shell("no-such-program"))
    assert "nowhere" in root.do(shell("true", cwd="nowhere"))


def test_each_call_gets_a_fresh_shell_in_the_right_directory(root, project):
    (project / "inner").mkdir()
    assert root.do(shell("pwd", cwd="inner")).strip() == str(project / "inner")
    root.do(shell("cd inner; export LEFT=over"))
    assert root.do(shell('echo "$PWD [$LEFT]"')).strip() == f"{project} []"


def test_a_command_has_no_input_and_none_of_coveys_descriptors(root):
    assert root.do(shell("cat")) == "<no output>"
    assert root.do(shell("ls /proc/$$/fd; true")).split() == ["0", "1", "2"]


def test_a_pipeline_ends_quietly_when_its_reader_does(root):
    assert root.do(shell("yes | head -n 1")).strip() == "y"


def test_the_toolsets_env_is_expanded_and_added(covey):
    covey.environment["WHO"] = "world"
    run = covey.start(solo({"type": "shell", "env": {"GREETING": "hello ${env.WHO}"}}), "--yolo")
    assert run.root.do(shell("echo $GREETING, $WHO")).strip() == "hello world, world"


def test_a_timeout_ends_the_command_and_keeps_its_output(root):
    result = root.do(shell("echo so far $$; exec sleep 300", timeout=2))
    assert "timed out" in result
    assert not Path("/proc", re.search(r"so far (\d+)", result)[1]).exists()


def test_invalid_utf8_is_repaired(root):
    assert root.do(shell(r"printf 'a\377b\0c\355\225'")).startswith("a\ufffdb\ufffdc\ufffd")


def test_binary_output_still_fits_the_cap_once_repaired(root):
    result = root.do(shell(r"head -c 40000 /dev/zero | tr '\0' '\377'"))
    assert 0 < len(result.encode()) <= MAX_RESULT_BYTES


def test_200_mb_of_output_is_cut_to_its_two_ends_and_not_kept(covey):
    # The sanitizer would otherwise hold on to freed memory.
    covey.environment["ASAN_OPTIONS"] += ":quarantine_size_mb=1"
    run = covey.start(solo("shell"), "--yolo")
    result = run.root.do(shell("echo first; yes | head -c 200000000; echo last", timeout=300))

    assert len(result.encode()) <= MAX_RESULT_BYTES
    assert (result.split()[0], result.split()[-1]) == ("first", "last")
    assert "of 200000011 bytes left out" in result
    assert peak_memory_mb(run.process) < 150
    run.conclude()


def test_a_command_that_floods_blocks_neither_other_tasks_nor_stop(covey, processes):
    run = covey.start(crew("shell"), "--yolo")
    flooding, other = run.root.spawn_all("worker", ["flood", "other"])
    flooding.send(shell(f"yes &\n{processes.command()}", timeout=60))
    processes.await_start()

    assert run.root.collect(other, "done")["status"] == "completed"
    assert run.root.stop(flooding).endswith("stopped.")
    run.conclude()


PRINTED = {
    r"\033[1;32mok\033[0m \033]8;;http://a\033\\link\033]8;;\007\033(B\n": "ok link\n",
    r"a\n 1%%\r50%%\r\033[K100%%\nb\r\n": (
        "a\n100%\nb\r\n\n[Left out 2 lines that a carriage return drew over.]"
    ),
    r"|\033[1Gdone\033[40G.\n": "done.\n\n[Left out 1 line that a carriage return drew over.]",
    r"_\bu한\b글\r": "u글",
    r"\033]never ended\nnext": "\nnext",
}


def test_output_is_the_text_that_a_terminal_would_be_left_with(root, project):
    for printed, shown in PRINTED.items():
        assert root.do(shell(f"printf '{printed}'")) == shown
    (project / "keys").write_text(KEYS["openai"])
    assert root.do(shell(f"grep --color=always {KEYS['openai'][-4:]} keys")) == "[redacted]\n"


def test_no_editor_is_waited_for_unless_the_toolset_names_one(covey, checkout):
    covey.environment |= dict.fromkeys(["GIT_EDITOR", "EDITOR", "VISUAL"], "sleep 300 #")
    root = covey.start(solo({"type": "shell", "env": {"VISUAL": "mine"}}), "--yolo").root
    root.do(shell("git config user.name Tester; git config user.email tester@example.com"))
    assert "empty commit message" in root.do(shell("git commit --allow-empty"))
    assert root.do(shell("git commit --quiet --allow-empty --amend")) == "<no output>"
    assert root.do(shell("echo $EDITOR $VISUAL")) == "false mine\n"


def test_a_command_that_ended_while_covey_was_asleep_has_not_timed_out(covey):
    """The command itself stops covey, which the test wakes once the time limit has passed."""
    run = covey.start(solo("shell"), "--yolo")
    run.root.send(shell(f"kill -STOP {run.process.pid}; echo finished", timeout=2))
    os.waitid(os.P_PID, run.process.pid, os.WSTOPPED)
    time.sleep(4)
    run.process.send_signal(signal.SIGCONT)
    assert run.root.results() == ["finished\n"]
