"""Turn a function that returns a result into a command that prints it."""

import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, get_type_hints

import typer

from coalval.cli.options import Options, Output
from coalval.errors import CoalvalError
from coalval.reporting.files import PLOT_FILES, REPORT_FILES, check_destination, replace_file

_DRY_RUN = inspect.Parameter(
    "dry_run",
    inspect.Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[
        bool,
        typer.Option(
            "--dry-run", help="Print the method and its cost, and stop.", rich_help_panel="Computing"
        ),
    ],
)


def _is_group(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, Options)


def _own_parameters(owner: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    hints = get_type_hints(owner, include_extras=True, localns={})
    for name, parameter in inspect.signature(owner).parameters.items():
        yield parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=hints.get(name, str))


def _flattened(owner: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    for parameter in _own_parameters(owner):
        yield from _flattened(parameter.annotation) if _is_group(parameter.annotation) else [parameter]


def _call(owner: Callable[..., Any], given: Mapping[str, Any]) -> Any:
    parameters = _own_parameters(owner)
    return owner(
        **{
            p.name: _call(p.annotation, given) if _is_group(p.annotation) else given[p.name]
            for p in parameters
        }
    )


def _inputs(given: Mapping[str, Any]) -> Iterator[Path]:
    """Every file that an argument names, alone or inside a spec such as ``kind:FILE,key=value``."""
    for name, argument in given.items():
        if name not in ("output", "plot") and isinstance(argument, str | Path):
            pieces = {str(argument), *re.split("[:,=]", str(argument))}
            yield from (Path(piece) for piece in pieces if os.path.isfile(piece))


def _emit(result: Any, output: Output) -> None:
    from coalval.reporting.formats import FORMATS, printable

    if not hasattr(result, "report"):
        raise CoalvalError(f"The command gave a {type(result).__name__}. It must give a result, or None.")
    report = result.report()
    if output.output is not None:
        text = FORMATS[REPORT_FILES[output.output.suffix.lower()]](report)
        replace_file(output.output, lambda draft: draft.write_text(text, encoding="utf-8"))
    sys.stdout.write(FORMATS[output.format](report))
    if output.format == "csv":
        print(*map(printable, report.notes), sep="\n", file=sys.stderr)
    if output.plot is not None:
        if not hasattr(result, "plot"):
            raise CoalvalError("This command has no plot.")
        replace_file(output.plot, result.plot().savefig)


def as_command(name: str, function: Callable[..., Any]) -> Any:
    """Build the command: the function's options, the output options, and status 2 for bad input."""

    def run(**given: Any) -> None:
        try:
            output = _call(Output, given)
            for path, suffixes in ((output.output, REPORT_FILES), (output.plot, PLOT_FILES)):
                if path is not None:
                    check_destination(path, suffixes, _inputs(given))
            written = [given[name].resolve() for name in ("output", "plot", "checkpoint") if given.get(name)]
            if len(set(written)) < len(written):
                raise CoalvalError("Give the output, the plot and the checkpoint each a file of its own.")
            if given.get("dry_run"):
                from coalval.running.dry_run import dry_run

                _emit(dry_run(_call, function, given), Output(output.format))
            elif (result := _call(function, given)) is not None:
                _emit(result, output)
        except CoalvalError as error:
            from coalval.reporting.formats import printable

            print(f"Error: {printable(str(error))}", file=sys.stderr)
            raise typer.Exit(2) from None
        except KeyboardInterrupt:
            kept = f" Finished work is in {given['checkpoint']}." if given.get("checkpoint") else ""
            print(f"Interrupted.{kept}", file=sys.stderr)
            raise typer.Exit(130) from None

    parameters = {p.name: p for p in (*_flattened(function), *_flattened(Output))}
    if "budget" in parameters:
        parameters["dry_run"] = _DRY_RUN
    run.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {key: parameter.annotation for key, parameter in parameters.items()}
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="markdown")
    app.command(name, help=inspect.getdoc(function))(run)
    return typer.main.get_command(app)
