"""Sending a function, with its data, to workers that may lack the user's files."""

import hashlib
import pickle
import sys
import sysconfig
import threading
from collections.abc import Callable
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from types import CodeType
from typing import Any

from coalval.errors import CoalvalError

_KEPT = 4
_unpacked: dict[str, Callable[..., Any]] = {}
_lock = threading.Lock()


@cache
def is_installed(path: str) -> bool:
    """Whether a file belongs to Python or to an installed library."""
    file = Path(path).resolve()
    in_library = {"site-packages", "dist-packages"} & set(file.parts)
    return bool(in_library) or file.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve())


def _is_users_file(path: str) -> bool:
    return path.endswith(".py") and not is_installed(path)


def is_users(module: str | None) -> bool:
    """Whether a module is the user's own: a script, a notebook or a loose file, and no installed library."""
    if module is None or module == "__main__" or module not in sys.modules:
        return True
    return _is_users(module, vars(sys.modules[module]).get("__file__"))


def _is_users(module: str, path: str | None) -> bool:
    ours = module == "coalval" or module.startswith(("coalval.", "coalval_"))
    return not ours and path is not None and _is_users_file(path)


def users_code(module: str) -> CodeType | None:
    """The code of a module of the user's own, whether or not it has been imported."""
    try:
        # Looking for a submodule imports its package, which an installed one is spared.
        for name in (module.partition(".")[0], module):
            spec = find_spec(name)
            if spec is None or not _is_users(name, spec.origin):
                return None
        return spec.loader.get_code(module)  # type: ignore[union-attr]
    except ImportError, ValueError, SyntaxError:
        return None


class Shipment:
    """A function that is packed at most once, and that each worker unpacks at most once."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.placed: Any = None
        """Where a cluster keeps it."""

    @cached_property
    def packed(self) -> bytes:
        import cloudpickle

        registered = cloudpickle.list_registry_pickle_by_value()
        modules = list(sys.modules.items())
        own = [
            m
            for name, m in modules
            if getattr(m, "__name__", None) == name not in registered and is_users(name)
        ]
        try:
            for module in own:
                cloudpickle.register_pickle_by_value(module)
            return cloudpickle.dumps(self.function)
        except Exception as error:
            raise CoalvalError(
                f"This work cannot be sent to other processes ({error}). Open files and connections inside your "
                "function, or use threads: executor=ThreadPoolExecutor(2)."
            ) from error
        finally:
            for module in own:
                cloudpickle.unregister_pickle_by_value(module)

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
