from fractions import Fraction
from math import comb

import numpy as np
import pytest

import coalval as cv
from coalval_price import price

PRIORS = {
    "shapley": lambda t: Fraction(1, 6 * comb(5, t)),
    "banzhaf": lambda t: Fraction(1, 32),
    "binomial:0.25": lambda t: Fraction(3 ** (5 - t), 4**5),
}


def sides(v, i, chance):
    traders = [(v[s | 1 << i] - v[s & ~(1 << i)], chance(bin(s).count("1")), s >> i & 1) for s in range(32)]
    return [[(x, p) for x, p, owns in traders if owns == side] for side in (1, 0)]


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("top", [3, 100])
def test_clearing_by_counting_traders(prior, top):
    v = np.random.default_rng(top).integers(top, size=32)
    for i, row in price(cv.TableGame(v, 5), prior).to_frame().iterrows():
        sellers, buyers = sides(v, i, PRIORS[prior])
        volumes = {}
        for at in {x for x, _ in sellers}:
            supply, demand = sum(p for x, p in sellers if x <= at), sum(p for x, p in buyers if x >= at)
            if (
                sum(p for x, p in sellers if x < at) <= demand
                and sum(p for x, p in buyers if x > at) <= supply
            ):
                volumes[at] = min(supply, demand)
        assert (row["low"], row["high"]) == (min(volumes), max(volumes))
        assert row["volume"] == pytest.approx(float(max(volumes.values())))


def test_crossing_is_where_the_densities_meet():
    v = (cv.coalitions.from_index(np.arange(32), 5) @ np.arange(1, 6)) ** 1.5
    for i, crossing in enumerate(price(cv.TableGame(v, 5)).crossing):
        (x, sell), (y, buy) = (np.array(side, float).T for side in sides(v, i, PRIORS["shapley"]))
        h = 0.3 * np.sqrt(np.cov(np.r_[x, y], aweights=np.r_[sell, buy], ddof=0))
        assert sell @ np.exp(-(((x - crossing) / h) ** 2) / 2) == pytest.approx(
            buy @ np.exp(-(((y - crossing) / h) ** 2) / 2), rel=2e-3
        )


def test_degenerate_markets():
    game = cv.FunctionGame(lambda s: {"flat": len(s), "square": len(s) ** 2}, 3)
    found, closed = price(game), price(game, "binomial:1")
    assert found.price[0, "flat"] == 1 and np.isnan(found.crossing[0, "flat"])
    assert closed.price.isna().all() and "no buyers" in " ".join(closed.report().notes)
    assert len(found.plot(0).axes) == len(closed.plot(0).axes) == 4
    assert price(game, "binomial:0.3", method="sample", budget=400).crossing.isna().all()
    with pytest.raises(cv.CoalvalError, match="smoothing"):
        price(game, smoothing=0)


def test_errors_cover():
    game = cv.FunctionGame(lambda s: np.log(5 + s @ np.linspace(1, 3, 12)), 12, vectorized=True)
    truth = price(game).to_frame()
    frames = [price(game, budget=3000, seed=seed).to_frame() for seed in range(12)]
    for name, error in (("price", "stderr"), ("crossing", "crossing_stderr")):
        scores = np.abs([(frame[name] - truth[name]) / frame[error] for frame in frames])
        print("cover", name, np.mean(scores < 1.96), np.sqrt(np.mean(scores**2)))
        assert np.mean(scores < 1.96) > 0.85 and np.sqrt(np.mean(scores**2)) > 0.35
