"""One covey process: its output as it arrives, its end, and the faults that no run may show."""

import contextlib
import json
import os
import queue
import re
import signal
import subprocess
import threading
import time

import pytest

from . import PATIENCE_SECONDS
from .actor import Actor
from .capture import Capture
from .children import children_ending
from .keys import GOOGLE_KEY, KEYS, OTHER_KEY

PROMPT = "Get to work"
FAULT = re.compile(r"Sanitizer|runtime error:|GLib\S*-(CRITICAL|WARNING|ERROR)")


def check_reports(folder):
    """Fails once for what the sanitizers have written there."""
    reports = {path: path.read_text() for path in folder.iterdir()}
    for path in reports:
        path.unlink()
    assert not reports, "\n".join(reports.values())


class Run:
    def __init__(self, process, stdout, stderr, model, reports):
        self.process = process
        self.exit_code = None
        self._model = model
        self._reports = reports
        self._changed = threading.Condition()
        self._stdout = Capture(stdout, self._changed)
        self._stderr = Capture(stderr, self._changed)
        self._events = []
        self._actors = {}
        self._stderr.start()

    def read_stdout(self):
        self._stdout.start()

    def close_stdout(self):
        self._stdout.discard()

    @property
    def stdout(self):
        return self._stdout.text

    @property
    def stderr(self):
        return self._stderr.text

    @property
    def root(self):
        return self.actor(PROMPT)

    def actor(self, subject):
        return self._actors.setdefault(subject, Actor(self, subject))

    def next_exchange(self, subject):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self._stderr.is_complete and time.monotonic() < deadline:
            with contextlib.suppress(queue.Empty):
                return self._model.inbox(subject).get(timeout=0.1)
        return self._give_up(f"a request about {subject!r}")

    def next_subject(self, *subjects):
        """Waits for a request about one of them, and says which. The request stays unread."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self._stderr.is_complete and time.monotonic() < deadline:
            for subject in subjects:
                with contextlib.suppress(queue.Empty):
                    inbox = self._model.inbox(subject)
                    inbox.put(inbox.get(timeout=0.01))
                    return subject
        return self._give_up(f"a request about one of {subjects}")

    def events(self, kind=None, **fields):
        """The --json events so far that have these fields. None matches a missing field."""
        lines = self._stdout.lines[len(self._events) :]
        # A kill can cut the last line short.
        self._events += [json.loads(line) for line in lines if line.endswith(b"\n")]
        wanted = {**fields, "type": kind} if kind else fields
        return [
            event
            for event in self._events
            if all(event.get(name) == value for name, value in wanted.items())
        ]

    def event(self, kind, **fields):
        """Waits for an event, and returns the first that matches."""
        return self._await(self._stdout, lambda: self.events(kind, **fields), (kind, fields))[0]

    def await_events(self, kind, count, **fields):
        self._await(self._stdout, lambda: len(self.events(kind, **fields)) >= count, (count, kind))

    def streamed_text(self, **fields):
        return "".join(event["content"] for event in self.events("agent_choice", **fields))

    def await_text(self, text):
        self._await(self._stdout, lambda: text in self.streamed_text(), f"the text {text!r}")

    def await_stdout(self, text, times=1):
        self._await(self._stdout, lambda: self.stdout.count(text) >= times, f"{text!r} on stdout")

    def await_stderr(self, text):
        self._await(self._stderr, lambda: text in self.stderr, f"{text!r} on stderr")

    def interrupt(self):
        """Signals the whole process group, as Ctrl+C at a terminal does."""
        os.killpg(self.process.pid, signal.SIGINT)

    def conclude(self, answer="All done.", exit_code=0):
        self.root.say(answer)
        return self.finish(exit_code)

    def finish(self, exit_code=0):
        try:
            self.exit_code = self.process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self._give_up("the end of the run")
        self.read_stdout()
        for capture in (self._stdout, self._stderr):
            self._await(capture, lambda each=capture: each.is_complete, "the end of the output")
        self._check_for_faults()
        assert self.exit_code == exit_code, self.stderr
        return self

    def abort(self):
        self.interrupt()
        return self.finish(130)

    def kill(self, cause=signal.SIGKILL):
        """Ends it as a crash or a shutdown would. Its unanswered requests are dropped."""
        self.process.send_signal(cause)
        self.finish(-cause if cause == signal.SIGKILL else 128 + cause)
        self._model.drop_unanswered()
        return self

    def kill_and_await_children(self):
        """For a run with a coding CLI, which may send a last request while its keeper ends it."""
        with children_ending(self.process.pid, "a child outlived covey"):
            self.kill()
        self._model.drop_unanswered()

    def _check_for_faults(self):
        check_reports(self._reports)
        assert not FAULT.search(self.stderr), self.stderr
        sent = json.dumps([request.body for request in self._model.requests()])
        for key in [*KEYS.values(), GOOGLE_KEY, OTHER_KEY]:
            assert key not in self.stdout + self.stderr, "a key was printed"
            assert key not in sent, "a key was shown to the model"

    def _await(self, capture, find, description):
        with self._changed:
            self._changed.wait_for(lambda: find() or capture.is_complete, PATIENCE_SECONDS)
            return find() or self._give_up(description)

    def _give_up(self, description):
        status = self.process.poll()
        self.process.kill()
        self.exit_code = self.process.wait()
        self._check_for_faults()
        pytest.fail(
            f"waited in vain for {description}\nexit code: {status}\n"
            f"unanswered requests: {self._model.unanswered()}\nstderr:\n{self.stderr[-4000:]}"
        )
