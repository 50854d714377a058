import numpy as np
import pytest
from numpy.testing import assert_allclose

import coalval as cv

N, SIZE = 8, 8


class Likelihood(cv.Game):
    """A table in 32 blocks, which notes the ones that are asked for."""

    auto_players = N

    def __init__(self, table, bounded):
        super().__init__(N, ["log_likelihood"])
        self.table, self.bounded, self.asked = table, bounded, 0

    def evaluate(self, coalitions):
        return self.table[cv.coalitions.to_index(coalitions), None]

    def blocks(self, run):
        pieces = self.table.reshape(-1, SIZE, 1)

        def pick(wanted):
            self.asked += wanted.sum()
            return pieces[wanted]

        return cv.Blocks(np.arange(N), pieces, *((pieces.max(axis=(1, 2)) + 3, pick) if self.bounded else ()))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("bounded", [False, True])
@pytest.mark.parametrize("prior", ["shapley", "sizes:2-6", cv.priors.Independent(np.linspace(0.2, 0.8, N))])
def test_the_posterior_matches_its_definition(seed, bounded, prior):
    rng, prior = np.random.default_rng(seed), cv.as_prior(prior)
    everyone = cv.coalitions.from_index(np.arange(1 << N), N)
    table = everyone @ [1, -1, 0, 2, 300, -200, 100, 8] + rng.normal(size=1 << N)
    table[rng.random(1 << N) < seed % 2 * 0.3] = -np.inf
    game = Likelihood(table, bounded)
    v = table + prior.log_weight(everyone, game.players)
    weights = np.exp(v - v.max()) / np.exp(v - v.max()).sum()
    possible = np.flatnonzero(v > -np.inf)
    evidence = [
        sum(weights[s] * (v[s | bit] - v[s & ~bit]) for s in possible if v[s ^ bit] > -np.inf)
        for bit in 1 << np.arange(N)
    ]
    found = cv.posterior(game, prior, cv.Run())
    assert_allclose(found.evidence, evidence, atol=1e-9)
    assert_allclose(found.inclusion, weights @ everyone, atol=1e-12)
    assert found.best.tolist() == everyone[v.argmax()].tolist()
    assert game.asked <= 16
