"""The state folder: one SQLite file, locked for as long as the service runs.

For each model it holds a snapshot, a journal of the requests since then, and chunks of past results. A commit is on
the disk before it returns. These tables and the structs stored in them are the format: to change one, raise `FORMAT`.
"""

import sqlite3
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from millsight.errors import InputError

FORMAT = 1
FILE = "state.sqlite"

_SCHEMA = f"""
BEGIN;
CREATE TABLE service (client_id TEXT NOT NULL);
CREATE TABLE models (name TEXT PRIMARY KEY, sha256 TEXT NOT NULL, published INTEGER NOT NULL DEFAULT 0);
CREATE TABLE snapshots (model TEXT PRIMARY KEY, ledger BLOB NOT NULL, state BLOB);
CREATE TABLE journal (place INTEGER PRIMARY KEY, model TEXT NOT NULL, step BLOB NOT NULL);
CREATE TABLE history (place INTEGER PRIMARY KEY, model TEXT NOT NULL, rows_then INTEGER NOT NULL, chunk BLOB NOT NULL);
INSERT INTO service VALUES ('millsight{{}}');
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Store:
    """Threads hold `lock` while they use the store, or any stream in it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.lock = folder, threading.RLock()
        with self.refusing_damage():
            folder.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(folder / FILE, timeout=0, isolation_level=None, check_same_thread=False)
            try:
                self._prepare()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        with self.lock:
            self._db.close()

    @contextmanager
    def refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (sqlite3.Error, OSError, ValueError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise InputError(
                    f"Another service is using {self.folder}. Stop it, or give another --state."
                ) from error
            remedy = "Check that it is a writable folder, restore it from a copy, or give another --state."
            raise InputError(f"Cannot use the state in {self.folder} ({error}). {remedy}") from error

    def claim(self, name: str, sha256: str) -> None:
        """Tie a name to one model file for good."""
        self._db.execute("INSERT OR IGNORE INTO models (name, sha256) VALUES (?, ?)", (name, sha256))
        if self._one("SELECT sha256 FROM models WHERE name = ?", name) != (sha256,):
            raise InputError(
                f"The state of {name!r} in {self.folder} belongs to a different model. "
                "Serve the earlier model file, or give the new one another name or another --state."
            )

    def append(self, name: str, step: bytes) -> None:
        self._db.execute("INSERT INTO journal (model, step) VALUES (?, ?)", (name, step))

    def save(self, name: str, ledger: bytes, state: bytes | None, chunk: bytes | None, rows: int, oldest: int) -> None:
        """Replace the journal by a snapshot, and drop the history of rows before `oldest`, all at once."""
        with self._db:
            self._db.execute("BEGIN")
            self._db.execute("REPLACE INTO snapshots VALUES (?, ?, ?)", (name, ledger, state))
            self._db.execute("DELETE FROM journal WHERE model = ?", (name,))
            self._db.execute("DELETE FROM history WHERE model = ? AND rows_then <= ?", (name, oldest))
            if chunk is not None:
                self._db.execute("INSERT INTO history (model, rows_then, chunk) VALUES (?, ?, ?)", (name, rows, chunk))

    def snapshot(self, name: str) -> tuple[bytes | None, bytes | None]:
        """The ledger and the model's state."""
        return self._one("SELECT ledger, state FROM snapshots WHERE model = ?", name) or (None, None)

    def history(self, name: str) -> list[bytes]:
        return [row[0] for row in self._db.execute("SELECT chunk FROM history WHERE model = ? ORDER BY place", (name,))]

    def journal(self, name: str) -> list[bytes]:
        return [row[0] for row in self._db.execute("SELECT step FROM journal WHERE model = ? ORDER BY place", (name,))]

    def published(self, name: str) -> int:
        """The last revision of the events that the broker has confirmed."""
        return self._one("SELECT published FROM models WHERE name = ?", name)[0]

    def mark_published(self, name: str, revision: int) -> None:
        self._db.execute("UPDATE models SET published = ? WHERE name = ?", (revision, name))

    def _prepare(self) -> None:
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")  # the system frees this lock, however the process ends
        self._db.executescript("BEGIN EXCLUSIVE; COMMIT")
        (found,) = self._one("PRAGMA user_version")
        if found > FORMAT:
            raise InputError(
                f"The state in {self.folder} has format {found}, and this millsight reads up to {FORMAT}. "
                "Upgrade millsight to open it."
            )
        self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
        self._db.execute("PRAGMA secure_delete = FAST")  # some builds would write a folded journal again, as zeros
        if not found:
            self._db.executescript(_SCHEMA.format(uuid.uuid4().hex[:14]))  # every broker takes 23 letters and digits
        (self.client_id,) = self._one("SELECT client_id FROM service")

    def _one(self, query: str, *values: object) -> Any:
        return self._db.execute(query, values).fetchone()
