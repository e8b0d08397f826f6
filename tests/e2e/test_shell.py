"""The shell tool."""

import re
from pathlib import Path

import pytest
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
