"""The ``coalval`` application. A command is built only when it is called or listed."""

import gc
import io
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from coalval.cli.command import as_command
from coalval.cli.plugins import plugins_command
from coalval.cli.value import value
from coalval.registry import OWN_NAMES, PluginFailure, guarded, not_provided, provided

_OWN: dict[str, Callable[[], Any]] = {"value": lambda: as_command("value", value), "plugins": plugins_command}


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return sorted([*provided("commands"), *OWN_NAMES["commands"]])

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name in _OWN:
            return _OWN[cmd_name]()
        if (function := provided("commands").get(cmd_name)) is None:
            return None
        try:
            with guarded():
                return as_command(cmd_name, function)
        except PluginFailure as failure:
            return _broken(cmd_name, failure)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in _OWN and args[0] not in self.list_commands(ctx) and not ctx.resilient_parsing:
            ctx.fail(str(not_provided("command", args[0], self.list_commands(ctx))))
        return super().resolve_command(ctx, args)


def _broken(name: str, failure: PluginFailure) -> TyperCommand:
    """What stands in for a command that cannot be built: whatever its arguments, it gives the reason."""

    def explain() -> None:
        print(f"Error: The command {name} failed to load: {failure}", file=sys.stderr)
        raise typer.Exit(2)

    return TyperCommand(
        name,
        callback=explain,
        help="Failed to load; see coalval plugins.",
        add_help_option=False,
        context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
    )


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
    """How much does each member contribute? Rank and select regression variables, or value any game.

    Example: coalval select examples/penguins.csv --target body_mass_g
    """


def main() -> None:
    """Run the command line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # Importing makes many objects and little garbage. Searching them, then and at exit, costs a fifth of a short run.
    gc.set_threshold(100_000)
    try:
        app(prog_name="coalval")
    finally:
        gc.freeze()
