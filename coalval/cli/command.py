"""Turn a function that returns a result into a command that prints it."""

import inspect
import os
import re
import shlex
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, get_type_hints

import typer

from coalval.cli.options import Options, Output
from coalval.errors import CoalvalError, CoalvalWarning, unknown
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
            pieces = {"/dev/stdin" if piece == "-" else piece for piece in pieces}
            yield from (Path(piece) for piece in pieces if os.path.isfile(piece))


@contextmanager
def _remarks() -> Iterator[list[str]]:
    """Collect the ``CoalvalWarning``s, which belong among a result's notes. Other warnings show as usual."""
    found: list[str] = []
    with warnings.catch_warnings(action="always", category=CoalvalWarning):
        usual = warnings.showwarning

        def show(message: Any, *rest: Any, **more: Any) -> None:
            if isinstance(message, CoalvalWarning):
                found.append(str(message))
            else:
                usual(message, *rest, **more)

        warnings.showwarning = show
        yield found


def _emit(result: Any, output: Output, remarks: list[str], about: str) -> None:
    """Print and write. Neither a closed pipe nor a file that cannot be written costs the other's copy."""
    from coalval.reporting.formats import printable
    from coalval.reporting.report import Reportable
    from coalval.reporting.writing import FORMATS, write_report

    if not hasattr(result, "report"):
        raise CoalvalError(f"The command gave a {type(result).__name__}. It must give a result, or None.")
    report = result.report()
    report = replace(report, notes=(*dict.fromkeys(remarks), *report.notes))
    remarks.clear()
    views = getattr(type(result), "views", Reportable.views)(result)
    try:
        sys.stdout.write(FORMATS[output.format](report))
        if output.format == "csv":
            print(*map(printable, report.notes), sep="\n", file=sys.stderr)
    finally:
        if output.output is not None:
            write_report(report, output.output, views, about, shlex.join(["coalval", *sys.argv[1:]]))
    if output.plot is not None:
        if output.view not in views:
            raise unknown("view", output.view, views) if views else CoalvalError("This command has no plot.")
        replace_file(output.plot, views[output.view]().savefig)


def _checked_output(given: Mapping[str, Any]) -> Output:
    output = _call(Output, given)
    for path, suffixes in ((output.output, REPORT_FILES), (output.plot, PLOT_FILES)):
        if path is not None:
            check_destination(path, suffixes, _inputs(given))
    written = [given[name].resolve() for name in ("output", "plot", "checkpoint") if given.get(name)]
    if len(set(written)) < len(written):
        raise CoalvalError("Give the output, the plot and the checkpoint each a file of its own.")
    return output


def as_command(name: str, function: Callable[..., Any]) -> Any:
    """Build the command: the function's options, the output options, and status 2 for bad input."""

    about = inspect.getdoc(function) or name

    def run(**given: Any) -> None:
        try:
            with _remarks() as remarks:
                output = _checked_output(given)
                if given.get("dry_run"):
                    from coalval.running.dry_run import dry_run

                    _emit(dry_run(_call, function, given), Output(output.format), remarks, about)
                elif (result := _call(function, given)) is not None:
                    _emit(result, output, remarks, about.partition("Example:")[0].strip())
        except CoalvalError as error:
            from coalval.reporting.formats import printable

            print(*map(printable, [*remarks, f"Error: {error}"]), sep="\n", file=sys.stderr)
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
