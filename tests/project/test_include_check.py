"""The check on the direction of includes, and on cycles of files."""

import subprocess
import sys

import manual
import pytest
from manual import ROOT


def check(source, includes):
    """Writes files that each include one header, and returns the problems that the check prints."""
    for name, included in includes.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(f'#include "{included}"\n')
    script = manual.command("docs/architecture.md", "scripts/check_includes.py")
    result = subprocess.run([sys.executable, ROOT / script, source], capture_output=True, text=True)
    assert result.returncode == (1 if result.stderr else 0)
    return result.stderr


@pytest.mark.parametrize(
    ("folder", "included"),
    [("runtime/task", "base"), ("runtime/call", "runtime/task"), ("remote/worker", "remote")],
)
def test_an_include_may_point_down(tmp_path, folder, included):
    assert check(tmp_path, {f"{folder}/a.c": f"{included}/b.h"}) == ""


@pytest.mark.parametrize(
    ("folder", "included"),
    [
        ("base", "core"),
        ("ui/print", "store"),
        ("runtime/task", "runtime/call"),
        ("remote", "remote/worker"),
        ("remote/session", "remote/worker"),
    ],
)
def test_an_include_may_not_point_up_or_across(tmp_path, folder, included):
    problems = check(tmp_path, {f"{folder}/a.c": f"{included}/b.h"})
    assert f"a.c:1: {folder} may not include" in problems


@pytest.mark.parametrize("folder", ["new", "runtime/new"])
def test_a_new_folder_must_be_listed(tmp_path, folder):
    assert "'new' is not in the list" in check(tmp_path, {f"{folder}/a.c": "base/b.h"})


@pytest.mark.parametrize("folder", ["runtime/task", "remote"])
def test_a_source_file_and_its_header_are_one_file_in_a_cycle(tmp_path, folder):
    chain = {"a.c": "b.h", "b.c": "b.h", "b.h": "c.h", "c.c": "c.h"}
    assert check(tmp_path, {f"{folder}/{a}": f"{folder}/{b}" for a, b in chain.items()}) == ""
    problems = check(tmp_path, {f"{folder}/c.c": f"{folder}/a.h"})
    assert "include each other" in problems
    assert f"{folder}/c -> {folder}/a" in problems
