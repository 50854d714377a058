"""Which modules are the user's own, and reaching them however they are imported."""

import sys
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, LazyImportType, ModuleType
from typing import Any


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
