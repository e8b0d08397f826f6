"""Leaves the stored journal of a finished session as a crash would have."""

import sqlite3
from contextlib import closing


def crash_after(covey, kind, words):
    """Deletes all that follows the last record of that kind which has `words` in it."""
    [journal] = covey.sessions.glob("*/journal.db")
    find = "SELECT max(number) FROM records WHERE type = ? AND instr(body || ifnull(text, ''), ?)"
    with closing(sqlite3.connect(journal)) as database, database:
        [last] = database.execute(find, (kind, words)).fetchone()
        assert database.execute("DELETE FROM records WHERE number > ?", (last,)).rowcount > 0
