"""The stored journal of the only session."""

import sqlite3
import time
from contextlib import closing

from . import PATIENCE_SECONDS


def await_record(covey, kind, count=1):
    """Waits until that many are committed, for a kind of record that has no JSON event."""
    [journal] = covey.sessions.glob("*/journal.db")
    deadline = time.monotonic() + PATIENCE_SECONDS
    query = "SELECT count(*) FROM records WHERE type = ?"
    with closing(sqlite3.connect(f"{journal.as_uri()}?mode=ro", uri=True)) as database:
        while database.execute(query, (kind,)).fetchall()[0][0] < count:
            assert time.monotonic() < deadline, f"waited in vain for a record of {kind}"
            time.sleep(0.02)


def crash_after(covey, kind, words):
    """Deletes all that follows the last record of that kind which has `words` in it."""
    [journal] = covey.sessions.glob("*/journal.db")
    find = "SELECT max(number) FROM records WHERE type = ? AND instr(body || ifnull(text, ''), ?)"
    with closing(sqlite3.connect(journal)) as database, database:
        [last] = database.execute(find, (kind, words)).fetchone()
        assert database.execute("DELETE FROM records WHERE number > ?", (last,)).rowcount > 0
