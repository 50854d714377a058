"""numba settings that every kernel shares. Importing this loads numba, so small problems must not."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core import event

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"contract"},
    "nogil": True,
    "no_cfunc_wrapper": True,
}


class _Announcer(event.Listener):
    """Says why the program waits, the first time that a kernel is not found on disk."""

    def __init__(self) -> None:
        self.kernels: list[Any] = []
        self._said = False

    def on_start(self, compiling: Any) -> None:
        if not self._said and compiling.data["dispatcher"] in self.kernels:
            self._said = True
            print("coalval is compiling for this computer. It takes a few seconds, once.", file=sys.stderr)

    def on_end(self, compiling: Any) -> None:
        """numba requires this method."""


event.register("numba:compile", _announcer := _Announcer())


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a helper into the kernels that call it."""
    return njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function on its first call, and keep the result on disk if there is somewhere to."""
    compiled = njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # Raised when neither the install folder nor the user's cache is writable.
        compiled.enable_caching()
    _announcer.kernels.append(compiled)
    return compiled
