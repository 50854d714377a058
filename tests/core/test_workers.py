"""Every kind of worker gives the answer that one core gives."""

import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

import coalval as cv
from coalval_explain import explain
from coalval_regression import importance

X = np.random.default_rng(0).normal(size=(80, 20))
WORKS = {
    "function": lambda **how: (
        cv.value(cv.FunctionGame(lambda s: {"a": sum(s) ** 0.5, "b": 1}, 8, empty=0), **how).value
    ),
    "sampled": lambda **how: cv.value(cv.FunctionGame(lambda s: sum(s) ** 0.5, 20), budget=150, **how).value,
    "enumerated": lambda **how: importance(X[:, :14], 0, criteria=["adj_r2"], **how).value,
    "bootstrap": lambda **how: importance(X[:, :5], 0, bootstrap=60, **how).to_frame()["share_low"],
    "explained": lambda **how: (
        explain(lambda x: np.sin(x.sum(axis=1)), X[:5], X[5:15], budget=200, **how).value
    ),
}


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1") as cluster:  # noqa: SIM117
        with Client(cluster) as client:
            yield client


@pytest.fixture(scope="module", params=["workers", "threads", "processes", "dask"])
def how(request):
    if request.param == "workers":
        yield {"workers": 2}
    elif request.param == "dask":
        yield {"executor": request.getfixturevalue("client")}
    else:
        spawning = multiprocessing.get_context("spawn")
        with (
            ThreadPoolExecutor(2)
            if request.param == "threads"
            else ProcessPoolExecutor(2, spawning) as executor
        ):
            yield {"executor": executor}


@pytest.mark.parametrize("name", WORKS)
def test_the_answer_is_the_same(name, how):
    assert_allclose(WORKS[name](**how), WORKS[name](), rtol=1e-12, atol=1e-15)


def test_an_exception_names_the_coalition(how):
    with pytest.raises(cv.CoalvalError, match=r"\{1, 2\}: ZeroDivisionError"):
        cv.value(cv.FunctionGame(lambda s: 1 / (s != {1, 2}), 4), **how)


def test_data_is_sent_once(how, tmp_path):
    class Data:
        def __init__(self):
            self.cells = np.ones(100_000)

        def __setstate__(self, state):
            vars(self).update(state)
            with open(tmp_path / "arrivals", "a") as log:
                log.write("x")

    data = Data()
    (tmp_path / "arrivals").touch()
    cv.value(cv.FunctionGame(lambda s: data.cells[0] * len(s) ** 2, 20), budget=300, **how)
    assert (tmp_path / "arrivals").stat().st_size <= 2


def test_workers_need_none_of_the_users_files(client, cli, tmp_path):
    (tmp_path / "sibling_of_game.py").write_text("def square(x):\n    return x * x\n")
    (tmp_path / "game.py").write_text(
        "import coalval, sibling_of_game\ngame = coalval.FunctionGame(lambda s: sibling_of_game.square(sum(s)), 5)"
    )
    ran = cli("value", f"{tmp_path}/game.py:game", "--scheduler", client.scheduler.address, "--format", "csv")
    assert_allclose(ran.frame["value"], 10 * np.arange(5), atol=1e-9)


def test_a_killed_worker_changes_nothing(client, tmp_path):
    def worth(members):
        if members == {0, 2, 5} and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return sum(members) ** 2

    found = cv.value(cv.FunctionGame(worth, 7), executor=client, checkpoint=tmp_path / "kept")
    assert (tmp_path / "killed").exists()
    assert_allclose(found.value, 21 * np.arange(7), atol=1e-9)
