"""numba settings that every kernel shares. Importing this loads numba, so small problems must not."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "nogil": True}


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a helper into the kernels that call it."""
    return njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function on its first call, and keep the result on disk if there is somewhere to."""
    compiled = njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # Raised when neither the install folder nor the user's cache is writable.
        compiled.enable_caching()
    return compiled
