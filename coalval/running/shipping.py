"""Sending a function, with its data, to workers that may lack the user's files."""

import hashlib
import io
import pickle
import threading
from collections.abc import Callable
from functools import cached_property
from typing import Any

from coalval.errors import CoalvalError
lazy from coalval.running.packing import Packer

_KEPT = 4
_unpacked: dict[str, Callable[..., Any]] = {}
_lock = threading.Lock()


class Shipment:
    """A function that is packed at most once, and that each worker unpacks at most once."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.placed: Any = None
        """Where a cluster keeps it."""

    @cached_property
    def packed(self) -> bytes:
        try:
            Packer(file := io.BytesIO()).dump(self.function)
        except Exception as error:
            raise CoalvalError(
                f"This work cannot be sent to other processes ({error}). Open files and connections inside your "
                "function, or use threads: executor=ThreadPoolExecutor(2)."
            ) from error
        return file.getvalue()

    @cached_property
    def label(self) -> str:
        return hashlib.sha256(self.packed).hexdigest()


def unpacked(label: str, packed: bytes | None) -> Callable[..., Any] | None:
    """On a worker: the shipped function; None if it has not arrived."""
    with _lock:
        if label not in _unpacked and packed is not None:
            _unpacked[label] = pickle.loads(packed)
            if len(_unpacked) > _KEPT:
                del _unpacked[next(iter(_unpacked))]
        return _unpacked.get(label)
