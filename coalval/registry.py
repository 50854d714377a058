"""Installed plugins. Each is loaded on its own, so that one that fails takes no other with it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import pluggy

from coalval import hooks
from coalval.errors import CoalvalError, unknown

_KINDS = ("commands", "games", "priors", "valuations")


@dataclass(frozen=True)
class Plugin:
    """What an entry point provides, by kind and name; or why it could not be loaded."""

    name: str
    provides: Mapping[str, Mapping[str, Callable[..., Any]]] = field(default_factory=dict)
    failure: str | None = None


def _load(entry: EntryPoint) -> Plugin:
    manager = pluggy.PluginManager("coalval")
    manager.add_hookspecs(hooks)
    try:
        manager.register(entry.load(), entry.name)
        manager.check_pending()
        answers = {kind: getattr(manager.hook, f"coalval_{kind}")() for kind in _KINDS}
        return Plugin(entry.name, {kind: dict(found[0]) for kind, found in answers.items() if found})
    except (Exception, SystemExit) as error:
        return Plugin(entry.name, failure=f"{type(error).__name__}: {error}")


@cache
def plugins() -> tuple[Plugin, ...]:
    """Every installed plugin, coalval's own first."""
    entries = entry_points(group="coalval")
    return tuple(map(_load, sorted(entries, key=lambda e: (not e.dist or e.dist.name != "coalval", e.name))))


def provided(kind: str) -> dict[str, Callable[..., Any]]:
    """The plugins' commands, games, priors or valuations by name. The first to claim a name keeps it."""
    found: dict[str, Callable[..., Any]] = {}
    for plugin in plugins():
        found = found | dict(plugin.provides.get(kind, {})) | found
    return found


def build(text: str, noun: str, own: Mapping[str, Callable[..., Any]], examples: str) -> Any:
    """Build a prior or valuation from ``kind`` or ``kind:argument,argument``; ``own`` are the core's kinds."""
    kind, _, arguments = (part.strip() for part in text.partition(":"))
    factory = own.get(kind.lower()) or provided(f"{noun}s").get(kind)
    if factory is None:
        raise unknown(noun, kind, [*own, *provided(f"{noun}s")])
    try:
        return factory(*(argument.strip() for argument in arguments.split(",") if argument))
    except CoalvalError:
        raise
    except (TypeError, ValueError):
        raise CoalvalError(f"Cannot read the {noun} {text!r}. Write it like {examples}.") from None
