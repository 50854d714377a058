"""``coalval plugins``."""

import sys
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import typer

from coalval import registry
from coalval.cli.command import as_command
from coalval.errors import counted
lazy from coalval.reporting.report import Report, Table

_COLUMNS = ["plugin", "package", "version", "kind", "name", "status", "reason"]


def _status(plugin: registry.Plugin, kind: str, name: str) -> tuple[str, str]:
    if (holder := registry.holder(kind, name)) is not plugin:
        return "clash", f"{f'the plugin {holder.name}' if holder else 'coalval itself'} has that name."
    if kind == "commands":
        try:
            with registry.guarded():
                as_command(name, plugin.provides[kind][name])
        except registry.PluginFailure as failure:
            return "failed", str(failure)
    return "ok", ""


def _rows(plugin: registry.Plugin) -> Iterator[tuple[str, ...]]:
    """A row for each thing that a plugin provides, or a single row if there is none."""
    package = plugin.distribution
    source = (plugin.name, package.name, package.version) if package else (plugin.name, "", "")
    if not any(plugin.provides.values()):
        yield *source, "", "", "failed" if plugin.failure else "ok", plugin.failure or ""
    for kind, names in plugin.provides.items():
        for name in names:
            yield *source, kind.removesuffix("s"), name, *_status(plugin, kind, name)


def _problem(row: Any) -> str:
    if not row.name:
        return f"The plugin {row.plugin} failed to load: {row.reason}"
    outcome = "is ignored" if row.status == "clash" else "failed to load"
    return f"The {row.kind} {row.name} of the plugin {row.plugin} {outcome}: {row.reason}"


def report() -> Report:
    """The installed plugins, what each provides, and what went wrong."""
    import pandas as pd

    frame = pd.DataFrame([row for plugin in registry.plugins() for row in _rows(plugin)], columns=_COLUMNS)
    lines = []
    for (plugin, package, version), rows in frame.groupby(_COLUMNS[:3], sort=False):
        working = rows[(rows["status"] == "ok") & (rows["name"] != "")].groupby("kind", sort=False)["name"]
        provides = [f"{kind}{'s' * (len(names) > 1)}: {', '.join(names)}" for kind, names in working]
        lines.append((plugin, package, version, "\n".join(provides) or "nothing"))
    columns = (*_COLUMNS[:3], "provides")
    problems = [_problem(row) for row in frame[frame["status"] != "ok"].itertuples()]
    summary = f"{counted(len(lines), 'plugin')} installed, with {counted(len(problems), 'problem')}."
    table = Table("Plugins", pd.DataFrame(lines, columns=columns), left=columns)
    return Report((table,), (*problems, summary), frame)


def _plugins(
    format: Annotated[Literal["table", "csv", "json"], typer.Option(help="What to print.")] = "table",
) -> None:
    """List the installed plugins.

    Shows each one's version and what it provides, then any failures and clashing names.

    Example: coalval plugins
    """
    from coalval.reporting.writing import FORMATS

    sys.stdout.write(FORMATS[format](report()))


def plugins_command() -> Any:
    """Build the command. It reads no data and draws nothing, so it has none of the shared options."""
    app = typer.Typer(add_completion=False, rich_markup_mode="markdown")
    app.command("plugins")(_plugins)
    return typer.main.get_command(app)
