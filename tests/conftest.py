"""What holds for every test: the markers of what it needs, signals, and the closing count."""

import os
import shutil
import signal
import subprocess

import pytest
from manual import SHARED


def node_major_version():
    if not shutil.which("node"):
        return 0
    version = subprocess.run(["node", "--version"], capture_output=True, text=True, check=True)
    return int(version.stdout.lstrip("v").split(".")[0])


def pytest_addoption(parser):
    parser.addoption(
        "--runner",
        choices=["local", "remote"],
        default="local",
        help="where the background tasks of a test run, unless it says",
    )


def pytest_configure():
    # Under nohup every covey would inherit an ignored SIGHUP. A handler is not inherited.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)


def pytest_runtest_setup(item):
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    if item.get_closest_marker("needs_node") and node_major_version() < 22:
        give_up("this test needs Node 22")
    if item.get_closest_marker("needs_shared") and not SHARED.is_dir():
        give_up("this test needs ../shared")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)

    skipped = f", {count('skipped')} skipped" if count("skipped") else ""
    print(f"{count('passed')} passed, {count('failed', 'error')} failed{skipped}")
