"""covey at a terminal: a shell in a tmux server of its own, whose screen a test reads."""

import contextlib
import os
import queue
import re
import shlex
import subprocess
import time

import pytest

from . import PATIENCE_SECONDS
from .actor import Actor
from .children import children_ending, only_child_of
from .run import PROMPT, check_reports

SHELL_PROMPT = "ready>"


class Terminal:
    """Gives actors as a Run does. Every wait is for something that the screen or the model gets."""

    def __init__(self, launcher, model, socket):
        self._launcher = launcher
        self._model = model
        self._socket = socket
        self._actors = {}
        self._is_open = False

    def tmux(self, *arguments, stdin=None):
        command = ["tmux", "-u", "-f", os.devnull, "-S", self._socket, *map(str, arguments)]
        environment = {**self._launcher.environment, "PS1": f"{SHELL_PROMPT} ", "HISTFILE": ""}
        return subprocess.check_output(
            command, env=environment, cwd=self._launcher.directory, input=stdin, text=True
        )

    def ask(self, variables):
        return self.tmux("display-message", "-p", variables).strip()

    def open(self, columns=100, rows=30):
        self.tmux("new-session", "-d", "-x", columns, "-y", rows, "bash", "--norc", "--noediting")
        self._is_open = True
        self.see(SHELL_PROMPT)

    def run(self, *arguments, variables="TERM=tmux-256color", command="run"):
        """Types covey's command line at the shell, which is opened if need be."""
        if not self._is_open:
            self.open()
        line = shlex.join([str(self._launcher.binary), command, *arguments])
        self.send(f'{variables} {line}; echo "exit=$?"')

    def start(self, team, *flags, message=PROMPT, **options):
        messages = [message] if message else []
        self.run(*flags, self._launcher.save(team), *messages, **options)
        self.see("Enter send")

    @property
    def pid(self):
        """covey's, while it is the shell's only child. That of `run` stands in for another."""
        return only_child_of(self.ask("#{pane_pid}"))

    @property
    def session_pid(self):
        """Of the process that `pid` stands in for, while that is its only child."""
        return only_child_of(self.pid)

    @property
    def root(self):
        return self.actor(PROMPT)

    def actor(self, subject):
        return self._actors.setdefault(subject, Actor(self, subject))

    def next_exchange(self, subject):
        with contextlib.suppress(queue.Empty):
            return self._model.inbox(subject).get(timeout=PATIENCE_SECONDS)
        return self._give_up(f"a request about {subject!r}")

    def await_text(self, text):
        self.see(re.escape(text))

    def press(self, *keys):
        """Escape just before a letter would be Alt, so see its effect before pressing more."""
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def send(self, text):
        self.type(text)
        self.press("Enter")

    def paste(self, text, *flags):
        self.tmux("load-buffer", "-", stdin=text)
        self.tmux("paste-buffer", "-p", "-d", *flags)

    def click(self, text, button=0):
        """On the first place that shows `text`, which has no wide character to its left."""
        screen = self.see(re.escape(text))
        before = screen[: screen.index(text)].split("\n")
        place = f"{button};{len(before[-1]) + 1};{len(before)}"
        self.type(f"\x1b[<{place}M\x1b[<{place}m")

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def until(self, is_met, description):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := is_met()):
            if time.monotonic() > deadline or any(self._launcher.sanitizer_reports.iterdir()):
                self._give_up(description)
            time.sleep(0.02)
        return found

    def see(self, *patterns, without=None, flags=()):
        """Waits for a screen that has every pattern, and returns it."""

        def look():
            screen = self.screen(*flags)
            is_met = all(re.search(pattern, screen, re.MULTILINE) for pattern in patterns)
            return is_met and not (without and re.search(without, screen)) and screen

        return self.until(look, f"{patterns} without {without!r}")

    def finish(self, exit_code=0):
        screen = self.see(r"exit=\d+")
        assert f"exit={exit_code}\n" in screen
        return screen

    def close(self):
        """A covey that still runs must end cleanly when its terminal goes."""
        if not self._is_open:
            return
        with children_ending(self.ask("#{pane_pid}"), "covey outlived its terminal"):
            self.tmux("kill-server")
            self._is_open = False
        check_reports(self._launcher.sanitizer_reports)

    def _give_up(self, description):
        screen = self.screen()
        check_reports(self._launcher.sanitizer_reports)
        pytest.fail(f"waited in vain for {description}\n{screen}")
