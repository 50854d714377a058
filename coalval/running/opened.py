"""The data files that a game opens as it is evaluated. They are part of what a checkpoint belongs to."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from coalval.running.user_modules import is_installed

_opened: ContextVar[dict[str, bool] | None] = ContextVar("opened", default=None)
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/")


def _listen(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and (found := _opened.get()) is not None and not isinstance(arguments[0], int):
        path = os.fsdecode(arguments[0])
        found[path] = found.get(path, False) or bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))


@cache
def _install() -> None:
    sys.addaudithook(_listen)


@contextmanager
def watching(wanted: bool) -> Iterator[dict[str, bool]]:
    """Yield a mapping that gains each path that this thread opens, with whether it was for writing."""
    found: dict[str, bool] = {}
    if wanted:
        _install()
    token = _opened.set(found if wanted else None)
    try:
        yield found
    finally:
        _opened.reset(token)


def data_digest(path: str) -> str | None:
    """The digest of a data file of the user's; None for any other file, or if it cannot be read from here."""
    whole = os.path.abspath(path)
    if whole.startswith(_SYSTEM) or whole.endswith((".py", ".pyc")) or is_installed(whole):
        return None
    if not (os.path.isfile(whole) and os.access(whole, os.R_OK)):
        return None
    with open(whole, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
