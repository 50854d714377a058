"""Installed plugins. Each is loaded on its own, so that one that fails takes no other with it."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import pluggy

import coalval
from coalval import hooks
from coalval.errors import CoalvalError, unknown

# No plugin can take these names from the core.
OWN_NAMES = {
    "commands": ("value", "plugins"),
    "games": (),
    "priors": ("shapley", "banzhaf", "binomial", "beta", "sizes"),
    "valuations": ("dvalue",),
}


@dataclass(frozen=True)
class Plugin:
    """What an entry point provides, by kind and name; or why it could not be loaded."""

    name: str
    distribution: Any = None
    provides: Mapping[str, Mapping[str, Callable[..., Any]]] = field(default_factory=dict)
    failure: str | None = None


class PluginFailure(Exception):
    """A plugin's code raised or exited. The message is the reason."""


@contextmanager
def guarded() -> Iterator[None]:
    """Run a plugin's code. What it prints stays out of the results, and only Ctrl-C can end the program."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except KeyboardInterrupt, PluginFailure:
        raise
    except BaseException as error:
        raise PluginFailure(f"{type(error).__name__}: {error}".removesuffix(": ")) from error


def _checked(kind: str, answer: Any) -> dict[str, Callable[..., Any]]:
    hook = f"coalval_{kind}"
    if not isinstance(answer, Mapping):
        raise PluginFailure(
            f"{hook} must return a mapping of names to functions, not {type(answer).__name__}."
        )
    for name, function in answer.items():
        if not (isinstance(name, str) and re.fullmatch(r"\w[\w.-]*", name)):
            raise PluginFailure(f"{hook} gives the name {name!r}. Use letters, digits and hyphens.")
        if not callable(function):
            raise PluginFailure(f"{hook} must give a function for {name}, not {type(function).__name__}.")
    return dict(answer)


def _load(entry: EntryPoint) -> Plugin:
    manager = pluggy.PluginManager("coalval")
    manager.add_hookspecs(hooks)
    try:
        with guarded():
            manager.register(entry.load(), entry.name)
            manager.check_pending()
            callers = {kind: getattr(manager.hook, f"coalval_{kind}") for kind in OWN_NAMES}
            provides = {
                kind: _checked(kind, next(iter(call()), None))
                for kind, call in callers.items()
                if call.get_hookimpls()
            }
    except PluginFailure as failure:
        return Plugin(entry.name, entry.dist, failure=str(failure))
    if not provides:
        return Plugin(entry.name, entry.dist, failure="It has no hooks. Mark each with @coalval.hookimpl.")
    return Plugin(entry.name, entry.dist, provides)


@cache
def plugins() -> tuple[Plugin, ...]:
    """Every installed plugin, coalval's own first."""
    entries = entry_points(group="coalval")
    return tuple(map(_load, sorted(entries, key=lambda e: (not e.dist or e.dist.name != "coalval", e.name))))


def holder(kind: str, name: str) -> Plugin | None:
    """The plugin whose command, game, prior or valuation a name stands for; None if it is the core's."""
    # The core reads its priors and valuations in any letter case.
    if (name if kind == "commands" else name.lower()) in OWN_NAMES[kind]:
        return None
    return next(plugin for plugin in plugins() if name in plugin.provides.get(kind, {}))


def provided(kind: str) -> dict[str, Callable[..., Any]]:
    """The plugins' commands, games, priors or valuations by name. The first to claim a name keeps it."""
    found: dict[str, Callable[..., Any]] = {}
    for plugin in plugins():
        found = found | dict(plugin.provides.get(kind, {})) | found
    return {name: function for name, function in found.items() if holder(kind, name) is not None}


def not_provided(noun: str, name: str, known: list[str]) -> CoalvalError:
    """The error for an unknown name, with the plugins that might have provided it had they loaded."""
    failures = [f"The plugin {p.name} failed to load: {p.failure}" for p in plugins() if p.failure]
    return CoalvalError("\n".join([str(unknown(noun, name, known)), *failures]))


def build(text: str, noun: str, own: Mapping[str, Callable[..., Any]], examples: str) -> Any:
    """Build a prior or valuation from ``kind`` or ``kind:argument,argument``; ``own`` are the core's kinds."""
    kind, _, arguments = (part.strip() for part in text.partition(":"))
    factory = own.get(kind.lower()) or provided(f"{noun}s").get(kind)
    if factory is None:
        raise not_provided(noun, kind, [*own, *provided(f"{noun}s")])
    try:
        built = factory(*(argument.strip() for argument in arguments.split(",") if argument))
    except CoalvalError:
        raise
    except TypeError, ValueError:
        raise CoalvalError(f"Cannot read the {noun} {text!r}. Write it like {examples}.") from None
    if not isinstance(built, getattr(coalval, noun.title())):
        raise CoalvalError(
            f"The plugin that adds the {noun} {kind} must build a {noun.title()}, not {type(built).__name__}."
        )
    return built
