"""The check on the direction of includes."""

import subprocess
import sys

import manual
import pytest
from manual import ROOT


@pytest.mark.parametrize(
    ("layer", "included", "is_allowed"),
    [("runtime", "base", True), ("base", "core", False), ("ui", "store", False)],
)
def test_includes_must_point_down(tmp_path, layer, included, is_allowed):
    (tmp_path / layer).mkdir()
    (tmp_path / layer / "file.c").write_text(f'#include "{included}/file.h"\n')
    script = manual.command("docs/architecture.md", "scripts/check_includes.py")
    command = [sys.executable, ROOT / script, tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode == 0) == is_allowed
    assert ("may not include" in result.stderr) != is_allowed
