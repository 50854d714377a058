"""Section 4's estimator: each player's increment in random orderings, weighed by formula (9).

Each ordering is paired with its reverse, which cancels the part of the error that is linear in who came first.
"""

import math

import numpy as np

from coalval.coalitions import Array, log_binomials
from coalval.engines.rare import Hits
from coalval.engines.replicates import Replicates, sample_until
from coalval.engines.weighted import checked_log_weight
from coalval.game import Game
from coalval.prior import Prior
from coalval.profile import LEAST_HITS, Profile
from coalval.question import Answer, Question
from coalval.running.evaluator import Evaluator
from coalval.running.run import Run, one_thread

METHOD = "orderings"
_LIGHT = 0.25


def _pairs(run: Run, first: int, count: int, n: int) -> Array:
    forward = run.rng(first).permuted(np.tile(np.arange(n), (count, 1)), axis=1)
    return np.stack([forward, forward[:, ::-1]], axis=1)


def _prefixes(places: Array) -> Array:
    """The coalitions of each size 0..n along orderings that give each player's place."""
    return places[..., None, :] < np.arange(places.shape[-1] + 1)[:, None]


def sample_orderings(game: Game, question: Question, evaluator: Evaluator) -> Answer:
    """Estimate gain and loss under any prior from evaluations along orderings."""
    n, run, prior = len(game.players), question.run, question.prior
    weights, replicates = question.size_weights(n), Replicates()
    if weights is None and (prior.constrains or (type(prior).log_total is Prior.log_total and n > 20)):
        return _sample_guided(game, question, evaluator)
    total = 0.0 if weights is not None else prior.log_total(game.players)

    def draw(first: int, count: int) -> None:
        places = _pairs(run, first, count, n).argsort(axis=2)
        coalitions = _prefixes(places).reshape(-1, n)
        steps = np.diff(evaluator(coalitions).reshape(count, 2, n + 1, -1), axis=2)
        steps = np.take_along_axis(steps, places[..., None], axis=2) / 2
        if weights is not None:
            sums, piles = replicates.piles(count, (n, n, steps.shape[-1]))
            np.add.at(sums, (piles[:, None, None], np.arange(n), places), n * steps)
            return
        logs = checked_log_weight(prior, coalitions, game.players).reshape(count, 2, n + 1) - total
        orderings = math.log(n) + log_binomials(n - 1)[places]
        sides = [np.exp(np.take_along_axis(logs, places + k, axis=2) + orderings) for k in (1, 0)]
        replicates.add(np.stack([(side[..., None] * steps).sum(axis=1) for side in sides], axis=1))

    def answer() -> Answer:
        mean, noise = replicates.estimate()
        if weights is not None:
            profile = Profile(mean, noise, hits=2 * replicates.count / n)
            return Answer.from_profile(profile, weights, evaluations=evaluator.count, method=METHOD)
        return Answer(gain_and_loss(mean), evaluator.count, METHOD, gain_and_loss(noise))

    least = 0 if weights is None else math.ceil(LEAST_HITS * n * (weights["value"] ** 2).sum() / 2 - 1e-9)
    return sample_until(game, run, 2 * (n + game.noisy), draw, answer, least, METHOD)


def _guided_steps(prior: Prior, game: Game, drawn: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Orderings that start with the drawn coalitions, as each player's place, and the weights of each player's
    step (orderings × gain and loss × players).

    Such an ordering is Σ_t P(its first t)·C(n, t) times likelier than a uniform one. Formula (9)'s weights are
    divided by that, which also cancels the prior's constant.
    """
    n = drawn.shape[1]
    places = (rng.random(drawn.shape) - drawn).argsort(axis=1).argsort(axis=1)
    prefixes = _prefixes(places).reshape(-1, n)
    logs = checked_log_weight(prior, prefixes, game.players).reshape(-1, n + 1)
    logs = logs - np.logaddexp.reduce(logs + log_binomials(n), axis=1, keepdims=True)
    weights = np.exp(np.stack([logs[:, 1:], logs[:, :-1]], axis=1) + math.log(n) + log_binomials(n - 1))
    reached = prior.reachable(prefixes, game.players).reshape(-1, 1, n + 1)
    weights *= reached[..., 1:] & reached[..., :-1]
    # A light step is evaluated only now and then, and then counts for more.
    chance = np.minimum(weights.sum(axis=1, keepdims=True) / _LIGHT, 1)
    weights = np.divide(weights, chance, out=np.zeros_like(weights), where=rng.random(chance.shape) < chance)
    return places, np.take_along_axis(weights, places[:, None], axis=2)


def _sample_guided(game: Game, question: Question, evaluator: Evaluator) -> Answer:
    """Formula (9) for a prior whose coalitions a uniform ordering would seldom pass through."""
    n, run, prior, replicates = len(game.players), question.run, question.prior, Replicates()
    batch, hits = max(1, (1 << 22) // n**2), Hits()

    def draw(first: int, count: int) -> None:
        rng, left = run.rng(first), 2 * n * count
        drawn = np.asarray(prior.draw(count * max(1, n // 2), game.players, rng), dtype=bool)
        for start in range(0, len(drawn), batch):
            places, weights = _guided_steps(prior, game, drawn[start : start + batch], rng)
            taken = weights.sum(axis=1) > 0
            costs = 2 * taken.sum(axis=1).cumsum()
            if not (fits := int(np.searchsorted(costs, left, side="right"))):
                return
            left -= costs[fits - 1]
            row, player = np.nonzero(taken[:fits])
            after = places[row] <= places[row, player][:, None]
            before = after & (np.arange(n) != player[:, None])
            # The drawn coalition can always be evaluated, which tells the criteria when no step counts.
            worths = evaluator(np.vstack([after, before]) if len(row) else drawn[:1])
            steps = np.zeros((fits, 1, n, worths.shape[1]))
            steps[row, 0, player] = worths[: len(row)] - worths[len(row) : 2 * len(row)]
            replicates.add(samples := weights[:fits, ..., None] * steps)
            hits.add(samples)
            if fits < len(places):
                return

    def answer() -> Answer:
        mean, noise = replicates.estimate()
        return Answer(gain_and_loss(mean), evaluator.count, METHOD, gain_and_loss(hits.widened(noise)))

    return sample_until(game, run, 2 * n, draw, answer, method=METHOD)


def gain_and_loss(sides: Array) -> dict[str, Array]:
    """The D-value's columns from an array (... × gain and loss × players × criteria)."""
    return {"value": sides.sum(axis=-3), "gain": sides[..., 0, :, :], "loss": sides[..., 1, :, :]}


def sample_profiles(game: Game, question: Question, weights: dict[str, Array]) -> Answer:
    """Estimate the size profile of a game that gives a whole one from each ordering."""
    n, run, replicates = len(game.players), question.run, Replicates()
    worthy = [name not in game.direct for name in game.criteria]
    total = np.diff(game.evaluate(np.array([[False] * n, [True] * n])), axis=0)[0]

    def both_ways(pair: Array) -> Array:
        return game.ordering_profile(pair[0]) + game.ordering_profile(pair[1])

    def draw(first: int, count: int) -> None:
        sums, piles = replicates.piles(count, (n, n, len(game.criteria)))
        for pile, profile in zip(
            piles, run.map(both_ways, _pairs(run, first, count, n), threads=True), strict=True
        ):
            sums[pile] += profile / 2

    def answer() -> Answer:
        mean, noise = replicates.estimate()
        # The Shapley values' sum is known. Regressing on its error removes some noise and makes the sum exact.
        excess, errors = mean.sum(axis=(0, 1)) / n - total, noise.sum(axis=(1, 2)) / n
        spread = (errors**2).sum(axis=0)
        for c in np.flatnonzero(worthy & (spread > (1e-12 * total) ** 2)):
            slope = np.tensordot(errors[:, c] / spread[c], noise[..., c], 1)
            mean[..., c] -= slope * excess[c]
            for pile, error in zip(noise, errors[:, c], strict=True):
                pile[..., c] = (pile[..., c] - slope * error) * (1 + 1 / (len(noise) - 3))
        evaluations = 2 * n * replicates.count
        return Answer.from_profile(Profile(mean, noise), weights, evaluations=evaluations, method=METHOD)

    with one_thread():
        return sample_until(game, run, 2 * n, draw, answer, method=METHOD)
