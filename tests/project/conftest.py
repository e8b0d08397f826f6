import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def binary():
    return Path(os.environ.get("COVEY_BINARY", ROOT / "build/covey"))


@pytest.fixture
def offline(binary, tmp_path):
    """Runs covey with no key, so that it can reach no model but a scripted one."""

    def run(*arguments, cwd=tmp_path):
        result = subprocess.run(
            [binary, *arguments],
            cwd=cwd,
            env={"PATH": os.defpath, "HOME": str(tmp_path), "G_SLICE": "always-malloc"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert "Sanitizer" not in result.stderr
        assert "runtime error" not in result.stderr
        return result

    return run
