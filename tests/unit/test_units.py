"""Runs each C unit test as a test of its own."""

import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PROGRAMS = Path(os.environ.get("COVEY_BINARY", ROOT / "build/covey")).parent
RECORDINGS = ROOT.parent / "shared/recordings/providers"

MARKS = {"recordings_split_at_every_byte": pytest.mark.needs_shared}

CASES = [
    pytest.param(source.stem, name, marks=MARKS.get(name, ()))
    for source in sorted(HERE.glob("test_*.c"))
    for name in re.findall(r"^static void test_(\w+)\(void\)", source.read_text(), re.MULTILINE)
]


@pytest.mark.parametrize(("program", "name"), CASES)
def test_unit(program, name, tmp_path):
    environment = {
        "G_SLICE": "always-malloc",
        "COVEY_TESTS": str(HERE.parent),
        "HOME": str(tmp_path),
    }
    if RECORDINGS.is_dir():
        environment["COVEY_RECORDINGS"] = str(RECORDINGS)
    run = subprocess.run(
        [PROGRAMS / program, "--seed=R02S" + "1234abcd" * 4, "-p", f"/{name}"],
        env=environment,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=300,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    verdict = re.search(rf"^ok 1 /{name}(?: # SKIP (.*))?$", run.stdout, re.MULTILINE)
    assert verdict, run.stdout
    if verdict[1]:
        pytest.skip(verdict[1])
