"""The check on the direction of includes."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("layer", "included", "is_allowed"),
    [("runtime", "base", True), ("base", "core", False), ("ui", "store", False)],
)
def test_includes_must_point_down(root, tmp_path, layer, included, is_allowed):
    (tmp_path / layer).mkdir()
    (tmp_path / layer / "file.c").write_text(f'#include "{included}/file.h"\n')
    command = [sys.executable, root / "scripts/check_includes.py", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode == 0) == is_allowed
    assert ("may not include" in result.stderr) != is_allowed
