"""The scripts and build commands that the manual types, run in this checkout.

What would take minutes is only asked for its arguments: the fuzzer, the benchmarks and the tests.
"""

import fcntl
import importlib.util
import json
import os
import re
import shlex
import shutil
import subprocess
import tarfile

import manual
import pytest
from manual import ROOT
from PIL import Image, ImageChops
from support.downloads import downloaded

pytestmark = pytest.mark.slow


@pytest.fixture
def shell(tmp_path):
    """Each script brings a build folder up to date, so only one runs at a time."""
    environment = {name: os.environ.get(name, "") for name in ("PATH", "CI")}

    def run(line, exit_code=0, **variables):
        with open(__file__) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            result = subprocess.run(
                ["bash", "-c", line],
                cwd=ROOT,
                env={**environment, "HOME": str(tmp_path), **variables},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
        assert result.returncode == exit_code, result.stdout
        return result.stdout

    return run


def test_the_demo_runs_five_tasks(shell):
    assert "5 tasks (5 completed)" in shell(manual.command("README.md", "scripts/demo"))


def test_both_ways_to_install_give_the_same_files(shell, tmp_path):
    by_script, by_cmake = tmp_path / "by script", tmp_path / "by cmake"
    script = manual.command("docs/installing.md", "scripts/install [PREFIX]")
    shell(script.replace("[PREFIX]", shlex.quote(str(by_script))))
    shell(manual.command("CONTRIBUTING.md", "cmake --build").replace("FOLDER", "build"))
    cmake = manual.command("docs/installing.md", "cmake -B build")
    shell(cmake.replace("PREFIX", shlex.quote(str(by_cmake))))

    files = [{path.relative_to(top) for path in top.rglob("*")} for top in (by_script, by_cmake)]
    assert files[0] == files[1]
    spans = manual.spans("docs/installing.md")
    listed = {span for span in spans if re.match("(bin|libexec|share)/", span)}
    assert "bin/covey" in listed
    assert listed <= set(map(str, files[0]))


@pytest.mark.skipif(not os.path.exists("/etc/debian_version"), reason="this is not Debian")
def test_apt_would_install_the_package_under_the_name_that_removes_it(shell):
    shell(manual.command("docs/installing.md", "scripts/package"))
    install = manual.command("docs/installing.md", "sudo apt install")
    name = manual.command("docs/installing.md", "sudo apt remove").split()[-1]
    assert f"\nInst {name} " in shell(install.replace("sudo apt", "apt --simulate --reinstall"))


def collected(shell, line):
    printed = shell(line, PYTEST_ADDOPTS="--collect-only -p no:cacheprovider")
    return re.findall(r"^tests/\S+::.*", printed, re.MULTILINE)


def test_the_test_script_passes_its_arguments_on(shell):
    chosen = collected(shell, manual.command("CONTRIBUTING.md", "scripts/test -k"))
    assert chosen
    assert all("permissions" in name.lower() for name in chosen)

    quick = collected(shell, manual.command("README.md", "scripts/test") + " tests/project")
    assert [name for name in quick if "test_manual.py" in name]
    assert [name for name in quick if "test_manual_scripts.py" in name] == []

    seeded = collected(shell, manual.command("docs/testing.md", "COVEY_SEEDS="))
    assert [int(name.split("[")[1][:-1]) for name in seeded] == list(range(100, 200))


@pytest.mark.parametrize(("lint_status", "test_status", "count"), [(0, 0, 2), (3, 0, 1), (0, 4, 2)])
def test_ci_runs_the_linters_and_every_test_and_fails_with_either(
    shell, tmp_path, lint_status, test_status, count
):
    """It runs in a copy of the checkout, whose two scripts only say how they were called."""
    ci = manual.command("CONTRIBUTING.md", ".ci/run")
    lint = manual.command("CONTRIBUTING.md", "scripts/lint")
    test = manual.command("README.md", "scripts/test --all")
    for folder in (".ci", "scripts"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "build-tools/path").mkdir(parents=True)
    for command, status in ((lint, lint_status), (test, test_status)):
        script = f'#!/bin/sh\necho "CI=$CI" "$0" "$@" >>calls\nexit {status}\n'
        (tmp_path / command.split()[0]).write_text(script)

    shell(shlex.quote(str(tmp_path / ci)), exit_code=lint_status + test_status, CI="")
    calls = (tmp_path / "calls").read_text().splitlines()
    assert calls == [f"CI=true {lint}", f"CI=true {test}"][:count]


def test_a_short_soak_passes(shell):
    assert "Every status is true." in shell(
        manual.command("docs/testing.md", "scripts/soak") + " --tasks 50"
    )


def test_tasks_ride_out_a_short_outage(shell):
    command = manual.command("docs/testing.md", "scripts/soak --ride-out")
    assert "20 tasks rode out an outage of 2 s" in shell(command.replace("120", "2"))


def test_the_fuzzer_has_the_targets_that_the_manual_lists(shell):
    script, target, _ = manual.command("docs/testing.md", "scripts/fuzz provider").split()
    targets = shell(script, exit_code=1).split("Targets:")[1].split()
    listed = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/testing.md").read_text(), re.MULTILINE)
    assert target in targets
    assert sorted(listed) == sorted(targets)


def test_each_benchmark_starts_and_knows_its_flags(shell):
    script, *flags = manual.command("docs/performance.md", "scripts/bench --peers").split()
    usage = shell(f"{script} --help")
    assert [flag for flag in flags if flag.startswith("--") and flag not in usage] == []

    others = [
        manual.command("docs/performance.md", "scripts/bench cases"),
        manual.command("docs/performance.md", "scripts/bench worktrees"),
        manual.command("docs/performance.md", "scripts/bench long-session"),
        manual.command("docs/performance.md", "scripts/bench harnesses"),
        manual.command("docs/performance.md", "scripts/bench remote"),
        manual.command("docs/performance.md", "scripts/bench terminal"),
        manual.command("docs/limits.md", "scripts/bench scaling"),
    ]
    # A word that the script does not know would give the usage of the fan-out.
    assert len({usage, *(shell(f"{line} --help") for line in others)}) == 1 + len(others)


def test_the_screenshot_draws_what_the_one_in_the_manual_shows(shell, tmp_path):
    """The input box and the keys below it are the part that is the same in every run."""
    line = manual.command("docs/terminal-ui.md", "scripts/screenshot")
    shell(f"{line} --output {shlex.quote(str(tmp_path / 'new.png'))}")
    paths = (tmp_path / "new.png", ROOT / "docs/terminal-ui.png")
    new, old = (Image.open(path).convert("RGB") for path in paths)
    assert new.size == old.size

    bottom = (0, old.height * 5 // 6, old.width, old.height)
    difference = ImageChops.difference(new.crop(bottom), old.crop(bottom)).convert("L")
    # Each picture has its own palette, so colours may differ a little.
    assert sum(difference.histogram()[64:]) < 100
    denial_colour = [red > 180 and blue < 40 for _, (red, _, blue) in new.getcolors()]
    assert any(denial_colour)


@pytest.mark.needs_downloads
def test_the_price_table_is_what_its_script_makes(monkeypatch, tmp_path):
    """From the installed copy of the package, in place of a download."""
    path = ROOT / manual.command("docs/models.md", "scripts/generate_prices.py")
    script = importlib.util.module_from_spec(importlib.util.spec_from_file_location("prices", path))
    script.__spec__.loader.exec_module(script)
    name, version = script.PACKAGE.rsplit("@", 1)
    package = downloaded("sdks") / name
    assert json.loads((package / "package.json").read_text())["version"] == version
    with tarfile.open(tmp_path / "package.tar", "w") as archive:
        archive.add(package / "dist/providers/data", "package/dist/providers/data")

    committed = script.TABLE.read_text()
    monkeypatch.setattr(script, "download", lambda _: tmp_path / "package.tar")
    monkeypatch.setattr(script, "TABLE", tmp_path / "table")
    script.main()
    assert script.TABLE.read_text() == committed
