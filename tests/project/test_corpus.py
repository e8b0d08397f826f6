"""Docker Agent's own example files, and the script that counts them."""

import re
import subprocess
import sys

import manual
import pytest
from manual import ROOT, SHARED

CORPUS = SHARED / "corpus"


@pytest.fixture
def count(binary):
    script, _ = manual.command("docs/compatibility.md", "scripts/check_corpus.py").split()

    def run(folder):
        command = [sys.executable, ROOT / script, "--covey", binary, folder]
        return subprocess.check_output(command, text=True).splitlines()

    return run


def test_the_script_gives_both_counts_and_the_reasons(count, tmp_path):
    team = "agents: {root: {model: openai/gpt-4o}}\n"
    (tmp_path / "whole.yaml").write_text(team)
    (tmp_path / "partial.yaml").write_text(team + "rag: {docs: {}}")
    (tmp_path / "wrong.yaml").write_text(team + "rag: {docs: {}}\nmodles: {}")
    assert count(tmp_path) == [
        "fails  wrong.yaml: unknown key 'modles'; did you mean 'models'?",
        "lacks  partial.yaml: 'rag'",
        "2 of 3 files pass, 1 with no missing feature",
    ]


@pytest.mark.needs_shared
def test_most_files_pass_and_every_error_names_something_that_covey_lacks(count):
    lines = count(CORPUS)
    assert [line for line in lines if line.startswith("fails") and ": covey " not in line] == []
    passing, _, whole = map(int, re.findall(r"\d+", lines[-1]))
    assert passing >= 143
    assert whole >= 115
