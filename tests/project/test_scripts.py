"""A script that is given a wrong argument says so, and does not seem to have done its work."""

import re
import subprocess
import sys

import pytest
from manual import ROOT


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("flag", ["--help", "--prefix=there"])
def test_install_does_not_take_a_flag_for_its_prefix(tmp_path, flag):
    result = run(ROOT / "scripts/install", flag, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (1, "Usage: scripts/install [PREFIX]\n")
    assert list(tmp_path.iterdir()) == []


def test_the_include_check_does_not_pass_a_folder_with_no_source(tmp_path):
    result = run(sys.executable, ROOT / "scripts/check_includes.py", "missing", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (1, "there is no C source in missing\n")


@pytest.mark.parametrize(
    ("program", "arguments", "complaint"),
    [
        ("tests/e2e/measure_scaling.py", ["agnets"], "there is no input called agnets"),
        ("tests/e2e/measure_harnesses.py", ["--runs", "1"], "--runs must be at least 2"),
        ("bench/long_session.py", ["--tasks", "120"], "--tasks must be a multiple of 500"),
    ],
)
def test_a_benchmark_refuses_what_it_cannot_measure(tmp_path, program, arguments, complaint):
    result = run(sys.executable, ROOT / program, *arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert complaint in result.stderr


def test_the_sources_from_which_the_fuzzer_takes_its_words_exist():
    paths = re.findall(r"\bsrc/[\w./]+", (ROOT / "scripts/fuzz").read_text())
    assert "src/policy" in paths
    assert [path for path in paths if not (ROOT / path).exists()] == []
