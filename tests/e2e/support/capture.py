"""Reads one of covey's output streams to its end, on a thread."""

import contextlib
import threading


class Capture:
    def __init__(self, stream, changed):
        """`changed` is a condition to notify at each line and at the end."""
        self.lines = []
        self.is_complete = False
        self._stream = stream
        self._changed = changed
        self._is_started = False

    @property
    def text(self):
        """Strictly decoded: whatever covey is given, it prints valid UTF-8."""
        return b"".join(self.lines).decode()

    def start(self):
        if not self._is_started:
            self._is_started = True
            threading.Thread(target=self._read, daemon=True).start()

    def discard(self):
        """Closes the stream unread, in place of start()."""
        self._stream.close()
        self._is_started = self.is_complete = True

    def _read(self):
        # A terminal reports its end as an error.
        with self._stream, contextlib.suppress(OSError):
            for line in self._stream:
                with self._changed:
                    self.lines.append(line)
                    self._changed.notify_all()
        with self._changed:
            self.is_complete = True
            self._changed.notify_all()
