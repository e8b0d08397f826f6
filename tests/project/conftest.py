import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from manual import ROOT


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


class Tmux:
    """A server of its own, with a fresh HOME. Calling it runs a command of tmux."""

    def __init__(self, home):
        self._socket = home / "socket"
        self.environment = {
            "PATH": os.defpath,
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/sh",
            "G_SLICE": "always-malloc",
        }

    def __call__(self, *arguments):
        command = ["tmux", "-f", os.devnull, "-S", self._socket, *arguments]
        return subprocess.check_output(command, env=self.environment, text=True, timeout=120)

    def wait_for(self, pattern):
        """Returns the screen that has it, with what has scrolled off."""
        deadline = time.monotonic() + 60
        while not re.search(pattern, screen := self("capture-pane", "-p", "-S", "-")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.02)
        return screen


@pytest.fixture
def tmux(tmp_path_factory):
    server = Tmux(tmp_path_factory.mktemp("home"))
    yield server
    server("kill-server")
