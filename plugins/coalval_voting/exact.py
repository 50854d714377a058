"""Choose the exact method that suits a body and a prior."""

from dataclasses import dataclass
from typing import SupportsFloat

import numpy as np

import coalval as cv
from coalval_voting import division, halves
from coalval_voting.rule import NO, YES, Tests
from coalval_voting.tally import tally

_MOST_WORK, _FEW = 2e10, 12
_ROUNDING = 1e-14


@dataclass(frozen=True)
class Solved:
    """Each member's power, and the chance that a bill passes."""

    answer: cv.Answer
    passes: float


def _solved(columns: dict[str, cv.Array], passes: SupportsFloat, profile: cv.Profile | None = None) -> Solved:
    """What is left of a null member's power by rounding becomes 0."""
    real = columns["value"] > _ROUNDING * columns["value"].max()
    columns = {name: (each * real).reshape(-1, 1) for name, each in columns.items()}
    return Solved(cv.Answer(columns, 0, profile=profile), min(max(float(passes), 0), 1))


def _from_counts(inside: cv.Array, totals: cv.Array, question: cv.Question) -> Solved:
    n = len(inside)
    weights, logs = question.size_weights(n), question.prior.log_sizes(n)
    assert weights is not None and logs is not None
    profile = cv.Profile.from_sums(inside[..., None], totals[:, None])
    columns = {name: profile.mean[..., 0] @ each for name, each in weights.items()}
    return _solved(columns, totals @ np.exp(logs - cv.coalitions.log_binomials(n)), profile)


def _by_division(tests: Tests, rates: cv.Array, chances: cv.Array, run: cv.Run) -> Solved:
    """Those with a veto must all vote yes, and the rest then vote on what is left of the quota."""
    weights, quota = tests.scores[:, YES, 0], int(tests.levels[0])
    veto = tests.scores[:, YES, -1] * tests.veto > 0
    swings, passes, left = (
        np.zeros((len(weights), len(rates))),
        np.ones(len(rates)),
        quota - int(weights @ veto),
    )
    if left > 0:
        swings[~veto], passes = division.swings(weights[~veto], left, rates, run)
    if tests.veto:
        swings[veto] = passes / rates
        chances = chances * rates ** veto.sum()
    value, gain = swings @ chances, swings @ (chances * rates)
    unbiased = swings @ (4 * chances * rates * (1 - rates))
    return _solved(
        {"value": value, "gain": gain, "loss": value - gain, "expected_unbiased": unbiased},
        float(passes @ chances),
    )


def _by_rates(tests: Tests, yes: cv.Array) -> Solved | None:
    """Each member votes yes with its own probability."""
    if len(yes) <= halves.MOST_MEMBERS and halves.weighed_test(tests) is not None:
        passing = halves.given_votes(tests, yes)
        failing = 1 - passing
    else:

        def outcomes(met: cv.Array, counts: cv.Array) -> cv.Array:
            return np.column_stack([tests.passes(met), ~tests.passes(met)])

        found = tally(
            tests.scores[:, [NO, YES]],
            tests.levels,
            np.column_stack([1 - yes, yes]),
            outcomes,
            np.zeros((2, 0), int),
        )
        if found is None:
            return None
        passing, failing = found[..., 0], found[..., 1]
    # The rarer outcome keeps more digits.
    passes = passing[0] @ [1 - yes[0], yes[0]]
    value = np.diff(passing if passes < 0.5 else -failing)[:, 0]
    return _solved({"value": value, "gain": yes * value, "loss": (1 - yes) * value}, passes)


def _by_tally(tests: Tests, question: cv.Question) -> Solved | None:
    n = len(tests.scores)

    def sizes(met: cv.Array, counts: cv.Array) -> cv.Array:
        return tests.passes(met)[:, None] & (np.arange(n + 1) == counts.T)

    found = tally(
        tests.scores[:, [NO, YES]], tests.levels, np.ones((n, 2)), sizes, np.array([[0], [1]]), n + 1
    )
    return None if found is None else _from_counts(found[:, 1], found[0].sum(axis=0), question)


def solve(tests: Tests, question: cv.Question, players: cv.Players) -> Solved | None:
    """The D-value under a prior on size, or on each member alone; None if no method is feasible."""
    n, prior = len(players), question.prior
    if type(prior) is cv.priors.Independent:
        yes = prior.chances(players)
        if np.ptp(yes) or not 0 < yes[0] < 1:
            return _by_rates(tests, yes)
        question = cv.Question(prior := cv.priors.Binomial(yes[0]), question.valuation, question.run)
    few = n <= halves.MOST_MEMBERS and halves.weighed_test(tests) is not None
    if len(tests.levels) == 1 + tests.veto and (nodes := division.rates(prior, n)) is not None:
        work = division.work(tests.scores[:, YES, 0], int(tests.levels[0]), len(nodes[0]))
        if work < (_MOST_WORK if not few else (n > _FEW) * 8 * n * 2 ** (n / 2)):
            found = _by_division(tests, *nodes, question.run)
            # Away from p = ½ the series keeps no digits of values that are all but zero.
            if len(nodes[0]) > 1 or nodes[0][0] == 0.5 or found.answer.columns["value"].max() > 1e-6:
                return found
            return _by_rates(tests, np.full(n, nodes[0][0])) or found
    if prior.log_sizes(n) is None:
        return None
    return _from_counts(*halves.by_size(tests), question) if few else _by_tally(tests, question)
