import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
from numpy.testing import assert_allclose

import coalval as cv
from coalval import registry

FIRM = "examples/firm.csv"


def test_formats(cli):
    assert_allclose(cli("value", FIRM, "--format", "csv").frame["value"], [35, 35, 10, 10])
    document = json.loads(cli("value", FIRM, "--prior", "banzhaf", "--format", "json").out)
    assert document["exact"] and document["rows"][0]["value"] == pytest.approx(30)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("coalition,v\na,1\nb,2\nA + b,5\n", [2, 3]),
        ("coalition,v\n,1\nNA,2\n1,3\nNA+1,6\n", [2, 3]),
        ("a,b,v\n0,0,0\n1,0,1\n0,1,2\n1,1,5\n", [2, 3]),
        ("v,a,b\n1,1,0\n2,0,1\n5,1,1\n", [2, 3]),
        ("a,b,wins\n0,0,0\n1,0,0\n0,1,0\n1,1,1\n", [0.5, 0.5]),
    ],
)
def test_game_tables(cli, text, values):
    assert_allclose(cli("value", "-", "--format", "csv", stdin=text).frame["value"], values)


def test_missing_coalitions(cli):
    text = "coalition,v\na,1\na+b,5\n"
    assert "--missing zero" in cli("value", "-", stdin=text).err
    assert_allclose(
        cli("value", "-", "--missing", "zero", "--format", "csv", stdin=text).frame["value"], [3, 2]
    )


def test_a_game_in_a_python_file(cli, tmp_path):
    (tmp_path / "mine.py").write_text("import coalval\ngame = coalval.FunctionGame(len, ['=1+1', 'b'])\n")
    found = cli("value", f"{tmp_path / 'mine.py'}:game", "--format", "csv").frame
    assert found["player"].tolist() == ["'=1+1", "b"]
    assert "Its games are: game" in cli("value", f"{tmp_path / 'mine.py'}:other").err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nothing.csv"], "nothing.csv"),
        (["examples"], "examples"),
        (["examples/penguins.csv"], "not a game"),
        (["nothing.py:game"], "no such file"),
        (["regresion:a.csv,target=y"], "Did you mean 'regression'"),
        (["regression:examples/penguins.csv"], "target"),
        ([FIRM, "--prior", "binomial:2"], "between 0 and 1"),
        ([FIRM, "--budget", "0"], "budget"),
        ([FIRM, "--output", FIRM], "is an input"),
        ([FIRM, "--output", "nowhere/out.csv"], "does not exist"),
        ([FIRM, "--plot", "out.doc"], ".png"),
    ],
)
def test_bad_input_exits_with_2(cli, arguments, words):
    ran = cli("value", *arguments)
    assert ran.status == 2 and not ran.out and words in ran.err


def test_files_are_written(cli, tmp_path):
    assert cli("value", FIRM, "--output", tmp_path / "out.json", "--plot", tmp_path / "out.svg").status == 0
    assert len(json.loads((tmp_path / "out.json").read_text())["rows"]) == 4
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.json", "out.svg"]


def imported_by(*arguments):
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "coalval", *arguments], capture_output=True, text=True
    )
    assert ran.returncode == 0
    return {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}


def test_start_up_loads_only_what_it_needs(cli):
    assert not {"numpy", "pandas"} & imported_by("--help")
    small = imported_by("select", "examples/penguins.csv", "--target", "body_mass_g")
    assert "pandas" in small and not {"numba", "scipy.stats", "matplotlib", "sklearn"} & small


def test_plugins_add_priors_and_fail_alone(cli, monkeypatch):
    @cv.hookimpl
    def coalval_priors():
        return {"coin": cv.priors.Banzhaf}

    class Good:
        pass

    Good.coalval_priors = staticmethod(coalval_priors)
    entries = [
        SimpleNamespace(name="bad", dist=None, load=sys.exit),
        SimpleNamespace(name="good", dist=None, load=Good),
    ]
    monkeypatch.setattr(registry, "plugins", lambda: tuple(map(registry._load, entries)))
    assert_allclose(
        cli("value", FIRM, "--prior", "coin", "--format", "csv").frame["value"], [30, 30, 7.5, 7.5]
    )
