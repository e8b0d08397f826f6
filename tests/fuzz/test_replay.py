"""Gives each fuzz target its corpus, which holds its seeds and every input that once broke it."""

import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PROGRAM = Path(os.environ.get("COVEY_BINARY", ROOT / "build/covey")).with_name("fuzz")
FURTHER_INPUTS = {"team": "examples/**/*.yaml", "harness": "tests/recordings/*.jsonl"}


@pytest.mark.parametrize("target", sorted(path.name for path in (HERE / "corpus").iterdir()))
def test_a_target_passes_on_its_corpus(target, tmp_path):
    inputs = sorted((HERE / "corpus" / target).iterdir())
    if target in FURTHER_INPUTS:
        inputs += sorted(ROOT.glob(FURTHER_INPUTS[target]))
    run = subprocess.run(
        [PROGRAM, *inputs],
        cwd=tmp_path,
        env={"COVEY_FUZZ_TARGET": target, "G_SLICE": "always-malloc", "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=300,
    )
    assert (run.returncode, run.stdout) == (0, f"{len(inputs)} inputs\n"), run.stderr
