"""Small runs of the benchmarks. They show that these work and count, and time nothing."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest
from manual import ROOT

pytestmark = pytest.mark.slow


def run_benchmark(name, *arguments):
    command = [sys.executable, ROOT / "bench" / name, "--runs", "1", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_fan_out_is_compared_with_the_floor_and_drawn(tmp_path):
    printed = run_benchmark("fan_out.py", "--tasks", "10", "--plot", tmp_path / "plot.svg")
    assert "| covey to the floor, 10 tasks |" in printed
    assert len(ElementTree.parse(tmp_path / "plot.svg").findall(".//{*}polyline")) == 4


@pytest.mark.needs_downloads
def test_every_case_gives_its_figures():
    printed = run_benchmark("cases.py", "--scale", "20")
    assert "| TLS and HTTP/2, 20 tasks, connections | 1.0 " in printed
    assert "| Ctrl+C to exit, 200 tasks, seconds |" in printed


def test_the_worktree_benchmark_gives_a_row_for_each_way_to_start():
    printed = run_benchmark("worktrees.py", "--tasks", "4", "--files", "10")
    assert "| `--each` |" in printed
    assert "| A lead's spawns |" in printed
