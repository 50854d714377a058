"""The ``coalval`` application. A command is built only when it is called or listed."""

import io
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from coalval.cli.command import as_command
from coalval.cli.value import value
from coalval.errors import unknown
from coalval.registry import plugins, provided

_OWN: dict[str, Callable[..., Any]] = {"value": value}


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(provided("commands") | _OWN)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        function = _OWN.get(cmd_name) or provided("commands").get(cmd_name)
        try:
            return function and as_command(cmd_name, function)
        except Exception as error:
            print(f"The command {cmd_name} failed to load: {type(error).__name__}: {error}", file=sys.stderr)
            return None

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in _OWN and args[0] not in self.list_commands(ctx) and not ctx.resilient_parsing:
            failures = [f"The plugin {p.name} failed to load: {p.failure}" for p in plugins() if p.failure]
            ctx.fail("\n".join([str(unknown("command", args[0], self.list_commands(ctx))), *failures]))
        return super().resolve_command(ctx, args)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"coalval {version('coalval')}")
        raise typer.Exit


app = typer.Typer(cls=_Commands, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def _coalval(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """How much does each member contribute? Rank and select regression variables, or value any game."""


def main() -> None:
    """Run the command line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    app(prog_name="coalval")
