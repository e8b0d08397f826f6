"""What holds for every test: which tier it is in, its order, skips, and the closing count."""

import functools
import os
import shutil
import signal
import subprocess

import pytest
from manual import SHARED

pytest.register_assert_rewrite("support")

from support import downloads  # noqa: E402

# A test with one of these markers is left out of the quick tier.
FULL_TIER_MARKERS = ("needs_downloads", "needs_shared", "slow")


@functools.cache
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
    parser.addoption(
        "--quick",
        action="store_true",
        help="leave out the tests that are slow, or need a large download or ../shared",
    )


def pytest_configure():
    downloads.is_allowed = False
    # Under nohup every covey would inherit an ignored SIGHUP. A handler is not inherited.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)


def spread(long, short):
    """Puts the long tests at even distances among the first half of the short ones.

    xdist hands each process hundreds of consecutive tests at a time. Long tests that stood together
    or came last would keep one process busy after the others had finished.
    """
    places = {item: index / len(short) for index, item in enumerate(short)}
    places |= {item: index / len(long) / 2 for index, item in enumerate(long)}
    return sorted(places, key=places.get)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    quick, others = [], []
    for item in items:
        (others if any(map(item.get_closest_marker, FULL_TIER_MARKERS)) else quick).append(item)
    if config.getoption("--quick"):
        config.hook.pytest_deselected(items=others)
        others = []
    items[:] = spread(others, quick)


def pytest_runtest_setup(item):
    downloads.is_allowed = item.get_closest_marker("needs_downloads") is not None
    if downloads.is_allowed and node_major_version() < 22:
        pytest.fail("this test needs Node 22; scripts/test --all installs it")
    if item.get_closest_marker("needs_shared") and not SHARED.is_dir():
        pytest.skip("this test needs ../shared")


def refuse_skip_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI may skip nothing: {report.longrepr}"
        vars(report).pop("wasxfail", None)  # pytest would not count it as a failure


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    refuse_skip_in_ci((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report():
    refuse_skip_in_ci((yield).get_result())


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)

    print(f"{count('passed')} passed, {count('failed', 'error')} failed")
