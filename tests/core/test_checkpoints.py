import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

import coalval as cv
from coalval_explain import explain
from coalval_regression import EstimatorGame, importance, select

FORMATS = Path(__file__).parent / "formats"
DATA = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 5)), columns=list("abcdy")).eval("y = y + a")
SCRIPT = """
import os, time
import coalval as cv

def worth(members):
    with open("calls", "a") as log:
        log.write("x")
    time.sleep(float(os.environ.get("PAUSE", 0)))
    return sum(members) ** {power}

game = cv.FunctionGame(worth, 7)
"""


def counted(n, weights=None, **options):
    calls, weights = [], np.arange(n) if weights is None else weights

    def worth(members):
        calls.append(members)
        if str(sorted(members)) == os.environ.get("FAIL_ON"):
            raise ZeroDivisionError
        return {"root": np.sqrt(weights[list(members)].sum()), "size": len(members)}

    return cv.FunctionGame(worth, n, **options), calls


def test_a_rerun_and_another_prior_evaluate_nothing(tmp_path):
    game, calls = counted(6)
    first = cv.value(game, checkpoint=tmp_path / "c")
    for again in (game, counted(6)[0]):
        found = cv.value(again, checkpoint=tmp_path / "c")
        assert found.value.equals(first.value) and found.evaluations == 64
    cv.value(game, "banzhaf", checkpoint=tmp_path / "c")
    assert len(calls) == 64


@pytest.mark.parametrize(
    "options", [{}, {"method": "orderings"}, {"prior": cv.priors.Independent(np.linspace(0.2, 0.8, 24))}]
)
def test_a_larger_budget_reuses_a_smaller_one(options, tmp_path):
    game, calls = counted(24)
    game.cheap = True
    cv.value(game, budget=500, checkpoint=tmp_path / "c", **options)
    found = cv.value(game, budget=1200, checkpoint=tmp_path / "c", **options)
    assert len(set(calls)) == len(calls) <= found.evaluations + 25
    assert_array_equal(found.value, cv.value(game, budget=1200, **options).value)


def test_an_exception_names_the_coalition_and_loses_nothing(tmp_path, monkeypatch):
    game, calls = counted(6)
    monkeypatch.setenv("FAIL_ON", "[1, 3, 5]")
    with pytest.raises(cv.CoalvalError, match=r"\{1, 3, 5\}: ZeroDivisionError"):
        cv.value(game, checkpoint=tmp_path / "c")
    monkeypatch.delenv("FAIL_ON")
    cv.value(game, checkpoint=tmp_path / "c")
    assert len(calls) == 65
    with pytest.raises(cv.CoalvalError, match=r"coalition \{0, 2\}: KeyError"):
        cv.value(
            cv.FunctionGame(lambda c: [{}[0] if row[0] & row[2] else 1 for row in c], 3, vectorized=True)
        )


def test_a_noisy_game_keeps_each_repeat(tmp_path):
    rng = np.random.default_rng(0)
    game = cv.FunctionGame(lambda members: len(members) + rng.normal(), 3, noisy=True)
    first, second = (cv.value(game, budget=100, checkpoint=tmp_path / "c") for _ in range(2))
    assert first.value.equals(second.value) and first.stderr.min() > 0.02


def refused(path, work, cause):
    before = path.read_bytes()
    with pytest.raises(cv.CoalvalError, match=cause):
        work()
    assert path.read_bytes() == before


def test_other_data_is_refused(tmp_path):
    other = DATA.assign(b=DATA.b.mask(DATA.index == 31, 0.5))
    works = [
        lambda data, path: cv.value(counted(4, data.b.abs().to_numpy()[30:])[0], checkpoint=path),
        lambda data, path: cv.value(
            cv.FunctionGame(lambda s: data[list(s)].sum().sum(), list("ab")), checkpoint=path
        ),
        lambda data, path: cv.value(EstimatorGame(Ridge(), data[["a", "b"]], data.y, cv=2), checkpoint=path),
        lambda data, path: cv.value(
            EstimatorGame(Ridge(data.b[31] ** 2), DATA[["a"]], DATA.y, cv=2), checkpoint=path
        ),
        lambda data, path: cv.value(cv.TableGame(data.b[:32]), checkpoint=path),
        lambda data, path: importance(data, "y", criteria=["cv_mse"], bootstrap=20, checkpoint=path),
        lambda data, path: select(data.assign(y=data.y > 0), "y", family="logistic", checkpoint=path).result,
        lambda data, path: explain(lambda x: x.prod(axis=1), data[:3], data[20:40], checkpoint=path),
    ]
    for k, work in enumerate(works):
        path = tmp_path / str(k)
        assert work(DATA, path).value.equals(work(DATA.copy(), path).value)
        refused(path, lambda: work(other, path), "another game")  # noqa: B023


def test_what_is_no_checkpoint_is_refused(tmp_path):
    (tmp_path / "notes").write_text("my notes")
    with closing(sqlite3.connect(tmp_path / "database")) as database:
        database.execute("CREATE TABLE mine (x)")
    for path in tmp_path.iterdir():
        refused(path, lambda: cv.value(cv.TableGame([0, 1]), checkpoint=path), "not a checkpoint")  # noqa: B023
    with pytest.raises(cv.CoalvalError, match="Cannot use"):
        cv.value(cv.FunctionGame(pytest.fail, 2), checkpoint=tmp_path / "absent" / "c")


@pytest.mark.parametrize(("stop", "workers"), [(signal.SIGKILL, "1"), (signal.SIGINT, "2")])
def test_a_stopped_command_resumes(stop, workers, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    calls, command = Path("calls"), ["value", "game.py:game", "--checkpoint", "kept", "--format", "csv"]
    Path("game.py").write_text(SCRIPT.format(power=2))
    calls.touch()
    process = subprocess.Popen(
        [sys.executable, "-m", "coalval", *command, "--workers", workers],
        env=os.environ | {"PAUSE": "0.05"},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while calls.stat().st_size < 45 and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(stop)
    assert b"Traceback" not in process.communicate(timeout=30)[1] and process.returncode in (130, -9)
    Path("game.py").write_text("# A comment changes nothing.\n" + SCRIPT.format(power=2))
    assert_allclose(cli(*command).frame["value"], 21 * np.arange(7), atol=1e-9)
    assert calls.stat().st_size <= 128 + 30
    before = Path("kept").read_bytes()
    Path("game.py").write_text(SCRIPT.format(power=3))
    assert cli(*command).status == 2 and Path("kept").read_bytes() == before


class Stored(cv.Game):
    def identity(self):
        return {"version": 1}

    def evaluate(self, coalitions):
        pytest.fail("Every worth is in the file.")


def test_format_1_of_a_checkpoint_opens(tmp_path):
    found = cv.value(Stored(3), checkpoint=shutil.copy(FORMATS / "checkpoint_1.sqlite", tmp_path))
    assert_allclose(found.value, [6, 12, 18])


def test_code_that_is_reached_late_or_privately_is_checked(tmp_path, monkeypatch):
    class Powers(cv.Game):
        _power = 2

        def evaluate(self, coalitions):
            from late_scale import SCALE

            return SCALE * coalitions.sum(axis=1) ** self._power

    def work():
        return cv.value(Powers(2), checkpoint=tmp_path / "c").value.tolist()

    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "late_scale.py").write_text("SCALE = 3")
    assert work() == work() == pytest.approx([6, 6])
    Powers._power = 3
    refused(tmp_path / "c", work, "_power")
    Powers._power = 2
    (tmp_path / "late_scale.py").write_text("SCALE = 30")
    refused(tmp_path / "c", work, "late_scale")


@pytest.mark.parametrize("workers", [1, 2])
def test_a_file_that_the_function_reads_is_data_and_one_that_it_writes_is_not(tmp_path, workers):
    data, log, kept = tmp_path / "weights.csv", tmp_path / "log", tmp_path / "kept"

    def worth(members):
        with log.open("a") as file:
            file.write("x")
        return pd.read_csv(data)["w"][list(members)].sum() + 0 * len(log.read_text())

    data.write_text("w\n1\n2\n4\n")
    for _ in range(2):
        assert_allclose(
            cv.value(cv.FunctionGame(worth, 3), checkpoint=kept, workers=workers).value, [1, 2, 4]
        )
    assert len(log.read_text()) == 8
    data.write_text("w\n1\n2\n5\n")
    with pytest.raises(cv.CoalvalError, match="weights.csv differs"):
        cv.value(cv.FunctionGame(worth, 3), checkpoint=kept)
