"""covey on a pseudo-terminal whose other end only reads bytes, and times when they come."""

import fcntl
import itertools
import os
import random
import select
import struct
import subprocess
import termios
import time
from pathlib import Path
from typing import IO

from rig import COVEY, require

COLUMNS, ROWS = 160, 48
PATIENCE_SECONDS = 60
KEYS_PER_SECOND = 20
FIRST_IDEOGRAPH = 0x4E00


def _take_terminal() -> None:
    fcntl.ioctl(1, termios.TIOCSCTTY, 0)


class TerminalSession:
    def __init__(
        self, arguments: list[str], environment: dict[str, str], stdin: IO[bytes] | None = None
    ) -> None:
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        os.set_blocking(self._master, False)
        self._process = subprocess.Popen(
            [COVEY, "run", *arguments],
            env={**environment, "TERM": "xterm-256color"},
            stdin=stdin or slave,
            stdout=slave,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=_take_terminal,
        )
        os.close(slave)
        self._keys = map(chr, itertools.count(FIRST_IDEOGRAPH))
        self.output = bytearray()

    def close(self) -> None:
        os.close(self._master)
        self._process.wait(PATIENCE_SECONDS)

    def cpu_seconds(self) -> float:
        """Of every thread of every process: a session that can detach runs in a child."""
        listing = subprocess.check_output(["pgrep", "--session", str(self._process.pid)], text=True)
        threads = [path for pid in listing.split() for path in Path(f"/proc/{pid}/task").iterdir()]
        return sum(int((path / "schedstat").read_text().split()[0]) for path in threads) / 1e9

    def _read(self, seconds: float) -> None:
        if select.select([self._master], [], [], seconds)[0]:
            self.output += os.read(self._master, 1 << 16)

    def read_for(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._read(left)

    def read_until(self, text: str, start: int = 0) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.output.find(text.encode(), start) < 0:
            require(time.monotonic() < deadline, f"the screen never showed {text!r}")
            self._read(1)

    def write(self, text: str) -> None:
        unwritten = memoryview(text.encode())
        while unwritten:
            if select.select([], [self._master], [], 0.01)[1]:
                unwritten = unwritten[os.write(self._master, unwritten[:4096]) :]
            self._read(0)

    def echo_ms(self, before: str = "") -> float:
        """Types, after `before`, a character that has never been on the screen, and awaits it."""
        key, start, began = next(self._keys), len(self.output), time.monotonic()
        self.write(before + key)
        self.read_until(key, start)
        return (time.monotonic() - began) * 1000

    def type_key(self) -> float:
        """The pause is random, so that keys do not fall in step with frames."""
        delay_ms = self.echo_ms()
        self.read_for(random.uniform(0, 2 / KEYS_PER_SECOND))
        return delay_ms
