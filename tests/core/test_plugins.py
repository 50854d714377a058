"""Plugins are listed, fail alone, and cannot take each other's names unnoticed."""

import sys
from importlib.metadata import version

import pytest

from coalval import registry

FIRM = "examples/firm.csv"
HOOK = "import coalval as cv\n@cv.hookimpl\ndef coalval_{}():\n    return {}\n"
HELLO = "def hello():\n    print('hello from', __name__)\n"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a package's module and metadata on the path, as an installer would."""
    modules = []

    def add(name, source):
        modules.append(f"trial_{name}")
        (tmp_path / f"trial_{name}.py").write_text(source)
        (info := tmp_path / f"trial_{name}-2.5.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: trial-{name}\nVersion: 2.5\n")
        (info / "entry_points.txt").write_text(f"[coalval]\n{name} = trial_{name}\n")
        monkeypatch.syspath_prepend(tmp_path)
        registry.plugins.cache_clear()

    yield add
    registry.plugins.cache_clear()
    for module in modules:
        sys.modules.pop(module, None)


def test_the_built_in_plugins_all_load(cli):
    rows = cli("plugins", "--format", "csv").frame
    own = rows[rows["package"] == "coalval"]
    assert set(own["status"]) == {"ok"} and set(own["version"]) == {version("coalval")}
    assert own.set_index(["kind", "name"]).loc[("command", "select"), "plugin"] == "regression"
    assert "--plot" not in cli("plugins", "--help").out


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("raise RuntimeError('no licence')", "RuntimeError: no licence"),
        ("import sys; sys.exit(3)", "SystemExit: 3"),
        ("raise BaseException('odd')", "BaseException: odd"),
        ("import no_such_library", "No module named 'no_such_library'"),
        ("def (", "SyntaxError"),
        ("def coalval_commands(): return {}", "no hooks"),
        (HOOK.format("comands", "{}"), "unknown hook 'coalval_comands'"),
        (HOOK.format("commands", "1 / 0"), "ZeroDivisionError"),
        (HOOK.format("commands", "None"), "must return a mapping"),
        (HOOK.format("priors", "['ab']"), "must return a mapping"),
        (HOOK.format("commands", "{3: print}"), "gives the name 3"),
        (HOOK.format("games", "{'a:b': print}"), "gives the name 'a:b'"),
        (HOOK.format("commands", "{'oops': 3}"), "must give a function"),
        ("def f(x: 'Missing'): ...\n" + HOOK.format("commands", "{'oops': f}"), "NameError"),
        ("def f(x: int | str): ...\n" + HOOK.format("commands", "{'oops': f}"), "Union"),
        ("import sys\ndef f(x: 'sys.exit(4)'): ...\n" + HOOK.format("commands", "{'oops': f}"), "SystemExit"),
    ],
)
def test_a_broken_plugin_fails_alone(cli, install, source, reason):
    install("bad", source)
    install("good", HELLO + HOOK.format("commands", "{'hello': hello}"))
    helped = cli("--help")
    assert helped.status == 0 and "importance" in helped.out and "hello" in helped.out
    assert cli("hello").out == "hello from trial_good\n"
    row = cli("plugins", "--format", "csv").frame.set_index("plugin").loc["bad"]
    assert (row["package"], row["version"], row["status"]) == ("trial-bad", "2.5", "failed")
    assert reason in row["reason"]
    called = cli("oops", "file.csv", "--size", "3")
    assert called.status == 2 and reason in called.err


def test_the_first_to_claim_a_name_keeps_it(cli, install):
    before = cli("value", FIRM).out
    for name in ("first", "second"):
        install(name, HELLO + HOOK.format("commands", "{'hello': hello}"))
    claims = {"commands": ["value", "plugins", "select"], "priors": ["Shapley"], "valuations": ["dvalue"]}
    install("greedy", "".join(HOOK.format(k, f"dict.fromkeys({v}, print)") for k, v in claims.items()))
    assert cli("hello").out == "hello from trial_first\n"
    assert cli("value", FIRM, "--prior", "Shapley").out == before
    clashes = cli("plugins", "--format", "csv").frame.query("status == 'clash'")
    assert list(clashes["name"]) == ["value", "plugins", "select", "Shapley", "dvalue", "hello"]
    shown = " ".join(cli("plugins").out.split())
    assert "The command hello of the plugin second is ignored: the plugin first has that name." in shown
    assert "The prior Shapley of the plugin greedy is ignored: coalval itself has that name." in shown


@pytest.mark.parametrize("noun", ["prior", "valuation"])
def test_the_reserved_names_are_those_of_the_core(cli, monkeypatch, noun):
    monkeypatch.setattr(registry, "plugins", tuple)
    choices = ", ".join(registry.OWN_NAMES[f"{noun}s"])
    assert f"Choose from: {choices}." in cli("value", FIRM, f"--{noun}", "unheard-of").err


@pytest.mark.parametrize("noun", ["prior", "valuation"])
def test_a_kind_that_builds_something_else_is_refused(cli, install, noun):
    install("odd", HOOK.format(f"{noun}s", "{'odd': dict}"))
    ran = cli("value", FIRM, f"--{noun}", "odd")
    assert ran.status == 2 and f"must build a {noun.title()}, not dict" in ran.err


def test_what_a_plugin_prints_on_import_stays_out_of_the_results(cli, install):
    install("loud", "print('Welcome!')\n" + HOOK.format("priors", "{'coin': cv.priors.Banzhaf}"))
    ran = cli("value", FIRM, "--prior", "coin", "--format", "csv")
    assert ran.out.startswith("player,") and "Welcome!" in ran.err
