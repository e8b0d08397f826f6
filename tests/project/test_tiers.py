"""The two tiers of tests, and the rule that CI skips nothing. Each test runs a small suite."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from manual import ROOT

SUITE = """
import pytest
from support.downloads import downloaded

def test_plain(): pass

@pytest.mark.slow
def test_slow(): pass

@pytest.mark.needs_shared
def test_shared(): pass
"""


@pytest.fixture
def run_suite(tmp_path):
    """Runs one file with this checkout's settings, in a folder that has no ../shared."""
    top = tmp_path / "checkout"
    (top / "tests/e2e/support").mkdir(parents=True)
    (top / "build-sdks/node_modules").mkdir(parents=True)
    for path in ("conftest.py", "manual.py", "e2e/support/downloads.py"):
        shutil.copy(ROOT / "tests" / path, top / "tests" / path)
    shutil.copy(ROOT / "pyproject.toml", top)

    def run(source, *arguments, **variables):
        (top / "tests/test_it.py").write_text(source)
        return subprocess.run(
            [sys.executable, "-m", "pytest", f"--basetemp={tmp_path}/temp", *arguments],
            cwd=top,
            env={"PATH": os.defpath, **variables},
            capture_output=True,
            text=True,
            timeout=120,
        )

    return run


def ending(result):
    return result.returncode, result.stdout.splitlines()[-1]


def test_the_quick_tier_leaves_out_the_rest_and_skips_nothing(run_suite):
    source = SUITE + "@pytest.mark.needs_downloads\ndef test_large(): downloaded('sdks')"
    result = run_suite(source, "--quick", CI="true")
    assert ending(result) == (0, "1 passed, 0 failed")
    assert "skipped" not in result.stdout


def test_a_missing_shared_folder_is_a_skip_that_is_named_outside_ci(run_suite):
    result = run_suite(SUITE)
    assert ending(result) == (0, "2 passed, 0 failed")
    assert "this test needs ../shared" in result.stdout


def test_in_ci_every_kind_of_skip_is_a_failure(run_suite):
    source = SUITE + (
        "def test_skips(): pytest.skip('no')\n"
        "@pytest.mark.skipif(True, reason='no')\ndef test_marked(): pass\n"
        "@pytest.mark.xfail\ndef test_known_fault(): assert False\n"
    )
    assert ending(run_suite(source, CI="true")) == (1, "2 passed, 4 failed")
    whole_file = "import pytest\npytest.importorskip('missing')"
    assert ending(run_suite(whole_file, CI="true")) == (2, "0 passed, 1 failed")


def test_a_test_without_the_marker_cannot_use_a_download_that_is_there(run_suite):
    result = run_suite(SUITE + "def test_large(): downloaded('sdks')", "--quick")
    assert ending(result) == (1, "1 passed, 1 failed")
    assert "marked needs_downloads" in result.stdout


def test_no_test_names_the_folder_of_a_download_itself():
    folders = re.compile(r"build-(harnesses|mcp-packages|sdks|nginx|node)")
    naming = {path.name for path in ROOT.glob("tests/**/*.py") if folders.search(path.read_text())}
    assert naming == {"downloads.py", "test_tiers.py"}
