"""Sending a function, with its data, to workers that may lack the user's files."""

import hashlib
import io
import pickle
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, LazyImportType, ModuleType
from typing import Any

import cloudpickle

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
    space = vars(sys.modules[module])
    return _is_users(module, space.get("__file__"), space.get("__path__"))


def _is_users(module: str, file: str | None, folders: Iterable[str] | None) -> bool:
    if module == "coalval" or module.startswith(("coalval.", "coalval_")):
        return False
    if file is None:  # A folder without __init__.py is a package too.
        return not all(map(is_installed, folders or ()))
    return _is_users_file(file)


def users_code(module: str) -> CodeType | None:
    """The code of a module of the user's own, whether or not it has been imported."""
    try:
        # Looking for a submodule imports its package, which an installed one is spared.
        for name in (module.partition(".")[0], module):
            spec = find_spec(name)
            if spec is None or not _is_users(name, spec.origin, spec.submodule_search_locations):
                return None
        return spec.loader.get_code(module)  # type: ignore[union-attr]
    except ImportError, ValueError, SyntaxError:
        return None


def loaded(item: Any) -> Any:
    """What a lazy import stands for, or else the item. A user's package gains its lazily imported modules."""
    item = item.resolve() if isinstance(item, LazyImportType) else item
    if isinstance(item, ModuleType) and "__path__" in vars(item) and is_users(item.__name__):
        for name in list(sys.lazy_modules):
            if name.rpartition(".")[0] == item.__name__:
                with suppress(ImportError):  # It may be a plain name, or need a library that is absent.
                    import_module(name)
    return item


def _itself(item: Any) -> Any:
    return item


class _Packer(cloudpickle.Pickler):
    """Packs the user's modules by value, those too that lazy imports bring in on the way."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._own: list[ModuleType] = []

    def _register(self) -> None:
        registered = cloudpickle.list_registry_pickle_by_value()
        for name, module in list(sys.modules.items()):
            if getattr(module, "__name__", None) == name not in registered and is_users(name):
                cloudpickle.register_pickle_by_value(module)
                self._own.append(module)

    def reducer_override(self, item: Any) -> Any:
        count, found = len(sys.modules), loaded(item)
        if len(sys.modules) != count:
            self._register()
        return super().reducer_override(item) if found is item else (_itself, (found,))

    def dump(self, item: Any) -> None:
        try:
            self._register()
            super().dump(item)
        finally:
            for module in self._own:
                cloudpickle.unregister_pickle_by_value(module)


class Shipment:
    """A function that is packed at most once, and that each worker unpacks at most once."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.placed: Any = None
        """Where a cluster keeps it."""

    @cached_property
    def packed(self) -> bytes:
        try:
            _Packer(file := io.BytesIO()).dump(self.function)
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
