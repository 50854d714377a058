"""What a game is made of: digests of its data and of the user's code, each under the path by which it is reached."""

import dis
import hashlib
import re
import types
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from coalval.running.user_modules import is_users, loaded, users_code

_PLAIN = (str, bytes, int, float, complex, bool, type(None), range)
_INTERNAL = re.compile(r"_abc_|_.*_$")
_MOST_NAMED, _DEEPEST = 100, 60


def _digest(*parts: Any) -> str:
    found = hashlib.sha256()
    for part in parts:
        found.update(part.data if isinstance(part, np.ndarray) else repr(part).encode())
    return found.hexdigest()[:32]


def _names(code: types.CodeType) -> set[str]:
    return set(code.co_names).union(
        *(_names(each) for each in code.co_consts if isinstance(each, types.CodeType))
    )


def _imports(code: types.CodeType) -> Iterator[str]:
    """The modules that code imports as it runs."""
    yield from (each.argval for each in dis.get_instructions(code) if each.opname == "IMPORT_NAME")
    for each in code.co_consts:
        if isinstance(each, types.CodeType):
            yield from _imports(each)


def _named(
    space: Mapping[str, Any], names: list[str], prefix: str = "", above: tuple[str, ...] = ()
) -> Iterator[tuple[str, Any]]:
    """What these names stand for in a namespace, and in the user's modules that they lead to."""
    for name in filter(space.__contains__, names):
        # A lazy import that fails can have had no part in a worth.
        with suppress(ImportError):
            yield prefix + name, (each := loaded(space[name]))
            if isinstance(each, types.ModuleType) and is_users(each.__name__) and each.__name__ not in above:
                yield from _named(vars(each), names, f"{prefix}{name}.", (*above, each.__name__))


def _reached(function: types.FunctionType) -> dict[str, Any]:
    """A function's code, and the values that it can see and names."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    enclosed = {name: cell.cell_contents for name, cell in cells if cell != types.CellType()}
    names = sorted(_names(function.__code__) | enclosed.keys())
    found = dict(_named(function.__globals__ | enclosed, names))
    found.update(
        (f"import {name}", code) for name in _imports(function.__code__) if (code := users_code(name))
    )
    return found | {"code": function.__code__, "defaults": (function.__defaults__, function.__kwdefaults__)}


def _fields(item: Any) -> Mapping[str, Any] | None:
    """The named parts of a function, class or object; None if it is known by name alone."""
    if isinstance(item, types.FunctionType) and is_users(item.__globals__.get("__name__")):
        return _reached(item)
    if isinstance(item, type) and is_users(item.__module__):
        own = {key: each for key, each in vars(item).items() if not _INTERNAL.match(key) or callable(each)}
        return own | {"bases": item.__bases__}
    if isinstance(item, types.MethodType):
        return {"function": item.__func__, "self": item.__self__}
    if isinstance(item, partial):
        return {"function": item.func, "arguments": item.args, "keywords": item.keywords}
    if isinstance(item, property | cached_property):
        return {"function": item.fget if isinstance(item, property) else item.func}
    if isinstance(item, type | types.ModuleType):
        return None
    if (
        wrapped := getattr(item, "__dict__", {}).get("__wrapped__", getattr(item, "__func__", None))
    ) is not None:
        return {"function": wrapped}
    if isinstance(item, types.FunctionType):
        return None
    try:
        rebuilt = item.__reduce_ex__(2)
        state = rebuilt[2] if len(rebuilt) > 2 else None
        rest = {"arguments": rebuilt[1], "items": [list(each) for each in rebuilt[3:5] if each is not None]}
    except (
        Exception
    ):  # What cannot be pickled, such as a lock or a connection, has only its attributes to show.
        state, rest = getattr(item, "__dict__", None), {}
    if not isinstance(state, dict):
        return {"class": type(item), "state": state, **rest}
    state = {
        k: v for k, v in state.items() if not isinstance(getattr(type(item), str(k), None), cached_property)
    }
    return {"class": type(item), **rest, **state}


def _walk(item: Any, path: str, above: tuple[int, ...], functions: set[int]) -> Iterator[tuple[str, str]]:
    def whole(each: Any) -> Any:
        return each if type(each) in _PLAIN else list(_walk(each, "", (*above, id(item)), functions))

    parts: Mapping[Any, Any] | None = None
    if isinstance(item, _PLAIN):
        yield path, _digest(item)
    elif id(item) in above or id(item) in functions or len(above) > _DEEPEST:
        return
    elif isinstance(item, np.ndarray | np.generic):
        cells = (
            whole(item.tolist())
            if item.dtype.hasobject
            else np.ascontiguousarray(item).reshape(-1).view(np.uint8)
        )
        yield path, _digest(str(item.dtype), item.shape, cells)
    elif isinstance(item, pd.DataFrame | pd.Series | pd.Index):
        frame = item if isinstance(item, pd.DataFrame) else item.to_frame()
        yield (
            path,
            _digest(
                whole([list(frame), frame.index.to_numpy(), *(each.to_numpy() for _, each in frame.items())])
            ),
        )
    elif isinstance(item, types.CodeType):
        yield path, _digest(item.co_code, item.co_names, whole(item.co_consts))
    elif isinstance(item, list | tuple):
        yield path, _digest([whole(each) for each in item])
    elif isinstance(item, set | frozenset):
        yield path, _digest(sorted(repr(whole(each)) for each in item))
    elif isinstance(item, Mapping):
        yield path, _digest(whole(list(item)))
        parts = item if len(item) <= _MOST_NAMED else {"values": list(item.values())}
    elif (parts := _fields(item)) is None:
        yield path, _digest(getattr(item, "__qualname__", None) or item.__name__)
    if isinstance(item, types.FunctionType | type) and parts is not None:
        functions.add(id(item))
    for k, (name, each) in enumerate((parts or {}).items()):
        yield from _walk(each, f"{path}/{name if type(name) in _PLAIN else k}", (*above, id(item)), functions)


def fingerprint(item: Any) -> dict[str, str]:
    """Digests by path. They do not depend on the process, on comments, or on where a file lies."""
    return dict(_walk(item, "", (), set()))
