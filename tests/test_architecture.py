"""The core imports no plugin. A plugin uses only the core's public names, and no other plugin."""

import ast
import importlib
import inspect
import tomllib
from functools import cache
from pathlib import Path

import pytest

import coalval

ROOT = Path(__file__).parent.parent
BUILT_IN = sorted(path.parent for path in ROOT.glob("plugins/*/__init__.py"))
PLUGINS = BUILT_IN + sorted(path.parent for path in ROOT.glob("examples/*/coalval_*/__init__.py"))


@cache
def public_names(module):
    """A module's ``__all__``, or else the names that it defines itself without an underscore."""
    if hasattr(module, "__all__"):
        return set(module.__all__)
    tree = ast.parse(inspect.getsource(module))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    borrowed = {alias.asname or alias.name.partition(".")[0] for node in imports for alias in node.names}
    return {name for name in vars(module) if not name.startswith("_")} - borrowed


def is_public(dotted):
    reached = coalval
    for name in dotted.split(".")[1:]:
        if not inspect.ismodule(reached):
            return not name.startswith("_") or name.endswith("__")
        if name not in public_names(reached):
            return False
        reached = getattr(reached, name)
    return True


def names_used(source):
    """Each dotted name that code imports, or reaches through something that it imports."""
    nodes, bound = list(ast.walk(ast.parse(source))), {}
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                bound[alias.asname or top] = alias.name if alias.asname else top
                yield alias.name
        elif isinstance(node, ast.ImportFrom) and not node.level:
            for alias in node.names:
                bound[alias.asname or alias.name] = f"{node.module}.{alias.name}"
                yield f"{node.module}.{alias.name}"
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
            yield from (each.value for each in node.args[:1] if isinstance(each, ast.Constant))
    for node in nodes:
        if isinstance(node, ast.Attribute):
            first, *rest = ast.unparse(node).split(".")
            if first in bound and all(map(str.isidentifier, rest)):
                yield ".".join([bound[first], *rest])


def breaches(source, package):
    others = {plugin.name for plugin in PLUGINS} - {package}
    return {
        name
        for name in names_used(source)
        if (top := name.partition(".")[0]) in others or (top == "coalval" != package and not is_public(name))
    }


@pytest.mark.parametrize("package", [ROOT / "coalval", *PLUGINS], ids=lambda path: path.name)
def test_each_package_keeps_to_its_bounds(package):
    sources = {
        path: path.read_text("utf-8") for path in package.rglob("*.py*") if path.suffix in (".py", ".pyi")
    }
    found = [f"{path}: {name}" for path, text in sources.items() for name in breaches(text, package.name)]
    assert sources and not found, "\n".join(found)


@pytest.mark.parametrize(
    "source",
    [
        "import coalval.engines.exact",
        "from coalval import registry",
        "from coalval.game import Game",
        "from coalval.cli.options import Output",
        "from coalval.coalitions import listing",
        "import coalval as cv\ndef f(): return cv.engines.exact.BLOCK",
        "import coalval as cv\ncv.priors.sizes.Shapley()",
        "from coalval import reporting as r\nr.formats",
        "import coalval\ncoalval.Run._require_whole",
        "def f():\n    from coalval_regression import select",
        "import importlib\nimportlib.import_module('coalval_regression.game')",
    ],
)
def test_a_breach_is_seen(source):
    assert breaches(source, "coalval_explain")


def test_the_core_may_not_import_a_plugin():
    assert breaches("import coalval_explain, coalval.registry", "coalval") == {"coalval_explain"}


def test_every_built_in_plugin_registers_as_a_third_party_would():
    entries = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["entry-points"][
        "coalval"
    ]
    packages = {importlib.import_module(module).__package__ for module in entries.values()}
    assert packages == {plugin.name for plugin in BUILT_IN}
