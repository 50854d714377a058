"""Write the Python and command-line references from the code: ``python docs/generate.py``."""

import ast
import importlib
import inspect
from annotationlib import Format
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, get_args, get_origin

import typer
from typer.models import ParameterInfo

import coalval
from coalval import registry
from coalval.cli import options
from coalval.cli.app import app
from coalval_regression.options import Models

DOCS = Path(__file__).parent
PLUGINS = sorted(path.parent.name for path in DOCS.parent.glob("plugins/*/__init__.py"))
GENERATED = "<!-- Written by docs/generate.py. Change the code's docstrings and help, and run it again. -->"

# The core's names that are not listed here are for plugin authors.
EVERYDAY = {
    "Values and results": (
        "games",
        "value Result marginals Marginals dry_run Plan CoalvalError CoalvalWarning",
    ),
    "Games": ("games", "FunctionGame TableGame DividendGame MyersonGame"),
    "Files": ("files", "read_table load_game"),
}
# These objects cannot carry a docstring.
CONSTANTS = {
    "Array": "The type of a NumPy array.",
    "Players": "The type of a tuple of players' names.",
    "hookimpl": "Marks a function as one of a plugin's hooks.",
    "DataFile": "The type of a command's `DATA` argument.",
    "MISSING": "The texts that are read as a missing value.",
    "RESPONSES": "The outputs of a model that can be asked for.",
    "DARK": "The main colour.",
    "LIGHT": "The second colour.",
    "ACCENT": "The colour for emphasis.",
    "MOST_BARS": "The most bars that a plot draws.",
    "BACKGROUND_SIZE": "How many background rows are drawn by default.",
}
SHARED = {
    "Model": (Models, "regression.md"),
    "Game": (options.GameSource, "command-line.md#naming-a-game"),
    "Solving": (options.Solving, "sampling.md"),
    "Running": (options.Running, "long-runs.md"),
    "Reading": (options.Reading, "files.md"),
    "Output": (options.Output, "command-line.md#output"),
}
METAVARS = {int: "N", float: "X", Path: "FILE", bool: ""}


def table(header: tuple[str, str], rows: Iterable[tuple[str, str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---|---|", *lines[1:]])


def paragraphs(text: str | None) -> list[str]:
    return [" ".join(part.replace("``", "`").split()) for part in inspect.cleandoc(text or "").split("\n\n")]


def see(page: str) -> str:
    """A link to a page, under its title."""
    title = (DOCS / page.partition("#")[0]).read_text("utf-8").partition("\n")[0].removeprefix("# ")
    return f"See [{title}]({page})."


def public_names(module: ModuleType) -> list[str]:
    """A module's ``__all__``, or else the names without an underscore that it does not import."""
    if hasattr(module, "__all__"):
        return sorted(module.__all__)
    nodes = ast.walk(ast.parse(inspect.getsource(module)))
    imported = {(node.asname or node.name).partition(".")[0] for node in nodes if isinstance(node, ast.alias)}
    return sorted(name for name in vars(module) if name[0] != "_" and name not in imported)


def python_row(module: ModuleType, name: str) -> tuple[str, str]:
    thing = getattr(module, name)
    if name in CONSTANTS or not callable(thing):
        return f"`{name}`", CONSTANTS.get(name, "A constant.")
    # A dataclass with no docstring gets one that spells out its annotations, which vary with the versions.
    meaning = "" if (thing.__doc__ or "").startswith(f"{name}(") else paragraphs(thing.__doc__)[0]
    if inspect.isclass(thing) and (hasattr(thing, "report") or not inspect.isfunction(thing.__init__)):
        return f"`{name}`", meaning
    bare = [
        parameter.replace(annotation=parameter.empty, default=shown_default(parameter.default))
        for parameter in inspect.signature(thing, annotation_format=Format.STRING).parameters.values()
    ]
    return f"`{name}{inspect.Signature(bare)}`".replace("Ellipsis", "..."), meaning


def shown_default(default: Any) -> Any:
    plain = isinstance(default, str | int | float | tuple | coalval.Prior | coalval.Valuation | None)
    return default if plain or default is inspect.Parameter.empty else ...


def python_section(title: str, module: ModuleType, names: Iterable[str], lead: str) -> Iterator[str]:
    modules = [name for name in names if inspect.ismodule(getattr(module, name))]
    yield from (title, lead)
    yield table(("Name", "Meaning"), (python_row(module, name) for name in names if name not in modules))
    for inner in (getattr(module, name) for name in modules):
        about = paragraphs(inner.__doc__)[0]
        yield from python_section(f"### `{inner.__name__}`", inner, public_names(inner), about)


def python_page() -> Iterator[str]:
    yield from ("# Python reference", GENERATED)
    yield (
        "Every public name. The manual writes `import coalval as cv`, and each plugin is a package of its own. "
        "`help(name)` gives the types and the details. Result classes are listed without their constructors."
    )
    rest = set(public_names(coalval)) - {"priors"}
    for title, (page, names) in EVERYDAY.items():
        listed = [name for name in names.split() if name in rest]
        yield from python_section(f"## {title}", coalval, listed, f"In `coalval`. {see(f'{page}.md')}")
        rest -= set(listed)
    for name in ("coalval.priors", *PLUGINS):
        module = importlib.import_module(name)
        page = name.removeprefix("coalval")[1:] + ".md"
        yield from python_section(f"## `{name}`", module, public_names(module), see(page))
    yield from python_section(
        "## For plugin authors", coalval, sorted(rest), f"In `coalval`. {see('plugins.md')}"
    )


def within(hint: Any) -> list[Any]:
    """A type hint, and all the hints inside it."""
    return [hint, *(inner for argument in get_args(hint) for inner in within(argument))]


def option_rows(command: Any) -> dict[str, tuple[str, str]]:
    """Types and help come from the annotations, because typer's own record of them varies with its version."""
    parameters, rows = inspect.signature(command.callback).parameters, {}
    for option in command.params:
        hints = within(parameters[option.name].annotation)
        choices = "|".join(each for hint in hints if get_origin(hint) is Literal for each in get_args(hint))
        kind = next(
            (text for type_, text in METAVARS.items() if any(hint is type_ for hint in hints)), "TEXT"
        )
        if option.opts[0].startswith("-"):
            usage = (
                f"{'/'.join(option.opts + option.secondary_opts)} {option.metavar or choices or kind}".strip()
            )
        else:
            usage = option.metavar or option.name.upper()
        default = parameters[option.name].default
        if option.required:
            note = " Required." * usage.startswith("-")
        else:
            note = "" if default is None or default is False else f" Default: `{default}`."
        about = next((hint.help for hint in hints if isinstance(hint, ParameterInfo)), None)
        rows[option.name] = (f"`{usage}`", f"{about or ''}{note}".strip())
    return rows


def commands_page() -> Iterator[str]:
    yield from ("# Command-line reference", GENERATED)
    yield (
        "Each command has its own options, and takes some of the [shared ones](#shared-options). "
        "[The command line](command-line.md) explains games, output and exit statuses."
    )
    own = [plugin for plugin in registry.plugins() if f"coalval_{plugin.name}" in PLUGINS]
    own.sort(key=lambda plugin: plugin.name != "regression")
    pages = {name: f"{plugin.name}.md" for plugin in own for name in plugin.provides["commands"]}
    pages |= {"value": "games.md", "plugins": "plugins.md"}
    group: Any = typer.main.get_command(app)
    shared: dict[str, dict[str, tuple[str, str]]] = {}
    for name, page in pages.items():
        command = group.get_command(None, name)
        rows, links = option_rows(command), []
        arguments = [usage.strip("`") for usage, _ in rows.values() if not usage.startswith("`-")]
        for title, (owner, _) in SHARED.items():
            # A group's field that is another group is listed under that one.
            fields = [key for key in inspect.get_annotations(owner) if key != "reading"]
            fields += ["dry_run"] * (owner is options.Solving)
            if rows.keys() >= set(fields):
                shared[title] = {key: rows.pop(key) for key in fields}
                links.append(f"[{title.lower()}](#{title.lower()}-options)")
        *about, example = paragraphs(command.help)
        yield from (f"## {name}", f"`{' '.join(['coalval', name, *arguments])} [OPTIONS]`")
        yield " ".join([*about, see(page)])
        yield f"```sh\n{example.removeprefix('Example: ')}\n```"
        if rows:
            yield table(("Option", "Meaning"), rows.values())
        if links:
            yield f"Shared options: {', '.join(links)}."
    yield "## Shared options"
    for title, (_, page) in SHARED.items():
        yield from (f"### {title} options", see(page), table(("Option", "Meaning"), shared[title].values()))


def references() -> dict[Path, str]:
    """Each page's path and text."""
    pages = {"python.md": python_page(), "commands.md": commands_page()}
    return {DOCS / name: "\n\n".join(parts) + "\n" for name, parts in pages.items()}


if __name__ == "__main__":
    for path, text in references().items():
        path.write_text(text, "utf-8", newline="\n")
