"""The hooks through which plugins, built in or not, add to coalval.

A plugin is a module named in the entry-point group ``coalval``. Each hook returns a mapping from names to
what it provides. ``coalval --help`` loads every plugin, so import NumPy and pandas inside functions.
"""

from collections.abc import Callable, Mapping
from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("coalval")
_hookspec = pluggy.HookspecMarker("coalval")


@_hookspec
def coalval_commands() -> Mapping[str, Callable[..., Any]]:  # type: ignore[empty-body]
    """Commands: functions with typer annotations that return a ``Reportable``."""


@_hookspec
def coalval_games() -> Mapping[str, Callable[..., Any]]:  # type: ignore[empty-body]
    """Kinds of game, for ``kind:FILE,key=value``. Each takes the file as a DataFrame, then the keys as text."""


@_hookspec
def coalval_priors() -> Mapping[str, Callable[..., Any]]:  # type: ignore[empty-body]
    """Kinds of prior, for ``--prior kind:a,b``. Each takes the arguments as text."""


@_hookspec
def coalval_valuations() -> Mapping[str, Callable[..., Any]]:  # type: ignore[empty-body]
    """Kinds of valuation, for ``--valuation kind:a,b``. Each takes the arguments as text."""
