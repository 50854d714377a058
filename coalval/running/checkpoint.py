"""Finished evaluations, kept in an SQLite file.

Format 1 has two tables. ``about`` holds JSON by name: the owner's ``fingerprint``, the ``scratch`` paths that it
changes as it runs, its ``criteria``, and the digests of any ``files`` that it reads. A row of ``batches``
holds ``count`` keys of one length, end to end, and their figures as little-endian doubles.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from coalval.coalitions import Array
from coalval.errors import CoalvalError
from coalval.running.fingerprint import fingerprint
from coalval.running.opened import data_digest

VERSION = 1
_APPLICATION = b"cval"
_MOST_FILES = 20_000
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {int.from_bytes(_APPLICATION)};
PRAGMA user_version = {VERSION};
CREATE TABLE about (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE batches (count INTEGER NOT NULL, keys BLOB NOT NULL, figures BLOB NOT NULL);
"""


class Checkpoint:
    """A file that belongs to the first game to claim it. Other games in a run, such as resamples, go without."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path, self.known = Path(path), dict[bytes, Array]()
        self.criteria: tuple[str, ...] = ()
        self._owner: Any = None
        self._files: dict[str, str | None] = {}
        self._files_stored = True
        self._unsettled: Callable[[], set[str]] | None = None

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path.absolute(), timeout=30)) as connection, connection:
                yield connection
        except sqlite3.Error as error:
            raise CoalvalError(f"Cannot use the checkpoint {self.path}: {error}.") from None

    def claim(self, owner: Any, identity: Callable[[], Any]) -> bool:
        """Whether the file is this owner's. One that was made for something else is refused, and left as it is."""
        if self._owner is None:
            self._open(identity)
            self._owner = owner
        return self._owner is owner

    def _open(self, identity: Callable[[], Any]) -> None:
        try:
            with self.path.open("a+b") as file:
                file.seek(0)
                header = file.read(72)
        except OSError as error:
            raise CoalvalError(f"Cannot use the checkpoint {self.path}: {error.strerror}.") from None
        if header and header[68:] != _APPLICATION:
            raise CoalvalError(
                f"{self.path} is not a checkpoint, and was left as it is. Choose another name."
            )
        own = fingerprint(identity())
        with self._transaction() as connection:
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > VERSION:
                raise CoalvalError(f"The checkpoint {self.path} is from a later release. Upgrade coalval.")
            if not version:
                connection.executescript(_SCHEMA)
                connection.execute("INSERT INTO about VALUES ('fingerprint', ?)", [json.dumps(own)])
            about = {name: json.loads(text) for name, text in connection.execute("SELECT * FROM about")}
            scratch = tuple(f"{path}/" for path in about.get("scratch", ()))
            self._files = about.get("files", {})
            differing = [
                path.strip("/") or "the kind of game"
                for path, digest in about["fingerprint"].items()
                if own.get(path) != digest and not f"{path}/".startswith(scratch)
            ] or [path for path, was in self._files.items() if data_digest(path) not in (was, None)]
            if differing:
                raise CoalvalError(
                    f"The checkpoint {self.path} is from another game, other data or other code: "
                    f"{differing[0]} differs. It was left as it is. Choose another name."
                )
            for count, keys, figures in connection.execute("SELECT * FROM batches"):
                width, rows = len(keys) // count, np.frombuffer(figures, "<f8").reshape(count, -1)
                self.known.update(
                    zip((keys[k : k + width] for k in range(0, len(keys), width)), rows, strict=True)
                )
        self.criteria = tuple(about.get("criteria", ()))

        def changed() -> set[str]:
            now = fingerprint(identity())
            return {path for path in own if own[path] != now.get(path)} | set(about.get("scratch", ()))

        self._unsettled = changed

    def note(self, opened: Mapping[str, bool]) -> None:
        """Remember the files that a batch read. One that the game ever writes, such as a log, is no data."""
        for path, written in opened.items():
            if (written and self._files.get(path)) or (
                path not in self._files and len(self._files) < _MOST_FILES
            ):
                self._files[path], self._files_stored = None if written else data_digest(path), False

    def keep(self, keys: Sequence[bytes], figures: Array, criteria: Sequence[str] = ()) -> None:
        """Store a batch for good. Whatever the first one changed, such as a counter or a cache, is no data."""
        with self._transaction() as connection:
            if self._unsettled is not None:
                about = {"scratch": sorted(self._unsettled()), "criteria": list(criteria)}
                connection.executemany(
                    "REPLACE INTO about VALUES (?, ?)", [(k, json.dumps(v)) for k, v in about.items()]
                )
            if not self._files_stored:
                files = {path: digest for path, digest in self._files.items() if digest}
                connection.execute("REPLACE INTO about VALUES ('files', ?)", [json.dumps(files)])
            connection.execute(
                "INSERT INTO batches VALUES (?, ?, ?)",
                [len(keys), b"".join(keys), figures.astype("<f8").tobytes()],
            )
        self._unsettled, self._files_stored = None, True
        self.known.update(zip(keys, figures, strict=True))
