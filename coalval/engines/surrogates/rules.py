"""A sparse sum of rules such as "a and b are in" and "c and d are out".

Tree models, unanimity games, coverage and cost sharing are all sums of such rules. They are found by forward
selection and backward elimination among the neighbours of those already held. Rules that mix in and out add
nothing to the span, and lead the search astray.
"""

import numpy as np

from coalval.coalitions import Array, log_binomials, row_keys
from coalval.engines.surrogates.fitted import Fitted, centred_moments, folds_of, symmetric_inverse

_FOLDS = 4
_MOST_POINTS = 2500
_EFFORT = 200_000
"""A bound on a search, in squared rules summed over its rounds, which is what its cost for each point follows."""
_BEAM = 48
_MOST_RULES, _MOST_CELLS = 400, 50_000_000


def _holds(rules: Array, signs: Array) -> Array:
    """Rules (1 for in, −1 for out, 0 for either) × coalitions (±1): whether each rule holds."""
    rules = rules.astype(np.float32)
    return (rules @ signs.T == np.abs(rules).sum(axis=1, keepdims=True)).astype(np.float32)


def _longer(rules: Array, holds: Array, signs: Array, residuals: Array, most: int) -> Array:
    """The rules with one more condition that would best split the residuals under them."""
    counts, sums = holds.sum(axis=1, keepdims=True), (holds @ residuals)[:, None]
    count_gap, sum_gap = holds @ signs, holds @ (signs * residuals[:, None])
    split = (
        (sum_gap - sums * count_gap / np.maximum(counts, 1)) ** 2
        * counts
        / np.maximum(counts**2 - count_gap**2, 1)
    )
    split[np.abs(count_gap) == counts] = 0
    # A few of each rule's best, so that one large rule does not fill the list.
    split[split < np.sort(split, axis=1)[:, -min(4, split.shape[1]), None]] = 0
    chosen = np.argsort(-split.ravel())[: most // 2]
    parent, player = np.unravel_index(chosen[split.ravel()[chosen] > 0], split.shape)
    longer = np.repeat(rules[parent][None], 2, axis=0)
    longer[:, np.arange(len(parent)), player] = [[1], [-1]]
    longer = longer.reshape(-1, rules.shape[1])
    return longer[np.ptp(longer, axis=1) < 2]


def _shorter(rules: Array, most: int, rng: np.random.Generator) -> Array:
    parent, player = np.nonzero(rules * (np.count_nonzero(rules, axis=1) > 1)[:, None])
    chosen = rng.permutation(len(parent))[:most]
    shorter = rules[parent[chosen]]
    shorter[np.arange(len(chosen)), player[chosen]] = 0
    return shorter


def _unheld(candidates: Array, rules: Array) -> Array:
    """The distinct candidates that are not among the rules, shortest first."""
    both = np.vstack([rules, candidates])
    first = np.unique(row_keys(np.hstack([both > 0, both < 0])), return_index=True)[1]
    new = both[np.sort(first[first >= len(rules)])]
    return new[np.argsort(np.count_nonzero(new, axis=1), kind="stable")]


def _candidates(
    rules: Array, holds: Array, signs: Array, residuals: Array, rng: np.random.Generator
) -> Array:
    most = 60 + len(rules) // 2
    shorter = _unheld(_shorter(rules, most, rng), rules)
    parents = np.vstack([rules, shorter])
    found = [
        shorter,
        _longer(parents, np.vstack([holds, _holds(shorter, signs)]), signs, residuals, 2 * most),
    ]
    for _ in range(3):
        if not len(found[-1]):
            break
        beam = _holds(found[-1], signs)
        best = np.argsort(-((beam @ residuals) ** 2) / np.maximum(beam.sum(axis=1), 1))[: _BEAM // 2]
        found.append(_longer(found[-1][best], beam[best], signs, residuals, _BEAM))
    return _unheld(np.vstack(found), rules)


def _forward(gram: Array, cross: Array, squares: float, freedom: int, price: float, most: int) -> list[int]:
    """Greedy selection, given the candidates' products with the held rules projected out."""
    lengths, cross, factor, chosen = (
        np.diag(gram).copy(),
        cross.copy(),
        np.empty((most, len(gram))),
        list[int](),
    )
    # Among candidates that explain the same, the earliest, and so the shortest, wins.
    favour = 1 - 1e-7 * np.arange(len(gram))
    for k in range(most):
        gains = cross**2 / np.maximum(lengths, 1e-6) * (lengths > 1e-5) * favour
        best = int(gains.argmax())
        if gains[best] <= price * max(squares, 0) / (freedom - k) + 1e-12:
            break
        chosen.append(best)
        factor[k] = (gram[best] - factor[:k, best] @ factor[:k]) / np.sqrt(lengths[best])
        cross -= factor[k] * (cross[best] / np.sqrt(lengths[best]))
        lengths -= factor[k] ** 2
        squares -= gains[best]
    return chosen


def _backward(inverse: Array, coefficients: Array, least: float) -> Array:
    """Which rules stay when those that explain less than ``least`` go, weakest first. The constant stays."""
    kept, lengths, coefficients = (
        np.ones(len(inverse), dtype=bool),
        np.diag(inverse).copy(),
        coefficients.copy(),
    )
    factor = np.empty_like(inverse)
    for k in range(len(inverse) - 1):
        losses = np.where(kept, coefficients**2 / np.maximum(lengths, 1e-12), np.inf)
        if losses[worst := 1 + int(losses[1:].argmin())] > least:
            break
        kept[worst] = False
        factor[k] = (inverse[worst] - factor[:k, worst] @ factor[:k]) / np.sqrt(lengths[worst])
        coefficients -= factor[k] * (coefficients[worst] / np.sqrt(lengths[worst]))
        lengths -= factor[k] ** 2
    return kept


def _search(rules: Array, signs: Array, worths: Array, most: int, rng: np.random.Generator) -> Array:
    """Improve some rules, the first of them the constant, until they fit worths of variance 1."""
    holds, history, effort = _holds(rules, signs), [np.inf, np.inf], 0
    gram, cross, price = (holds @ holds.T).astype(float), holds @ worths, 2 * np.log(signs.shape[1]) + 3
    while True:
        inverse = symmetric_inverse(gram.copy())
        squares = max(worths @ worths - cross @ inverse @ cross, 0)
        kept = _backward(inverse, inverse @ cross, price * squares / (len(signs) - len(rules)) + 1e-9)
        if not kept.all():
            rules, holds, gram, cross = rules[kept], holds[kept], gram[kept][:, kept], cross[kept]
            dropped = inverse[~kept]
            inverse = (inverse - dropped.T @ np.linalg.solve(dropped[:, ~kept], dropped))[kept][:, kept]
        residuals = worths.astype(np.float32) - (inverse @ cross).astype(np.float32) @ holds
        history.append(squares := float(residuals @ residuals))
        if effort > _EFFORT or len(rules) >= most or not 1e-12 * len(signs) < squares < 0.9 * history[-3]:
            return rules
        if not len(candidates := _candidates(rules, holds, signs, residuals, rng)):
            return rules
        new, room = _holds(candidates, signs), min(most - len(rules), 30 + len(rules) // 2, len(candidates))
        between, pulls = (new @ holds.T).astype(float), (new @ residuals).astype(float)
        spanned = between @ inverse
        lengths = new.sum(axis=1) - (spanned * between).sum(axis=1)
        best = np.sort(np.argsort(-(pulls**2) / np.maximum(lengths, 1e-6) * (lengths > 1e-5))[: 3 * room])
        candidates, new, between = candidates[best], new[best], between[best]
        among = (new @ new.T).astype(float)
        left = among - spanned[best] @ between.T
        chosen = _forward(left, pulls[best], squares, len(signs) - len(rules), price, room)
        effort += (len(rules) + 60) ** 2
        rules, holds = np.vstack([rules, candidates[chosen]]), np.vstack([holds, new[chosen]])
        gram = np.block([[gram, between[chosen].T], [between[chosen], among[chosen][:, chosen]]])
        cross = np.append(cross, new[chosen] @ worths)


def rule_moments(rules: Array, coefficients: Array) -> Array:
    """The moments of a sum of rules at sizes 0..n."""
    n, sizes = rules.shape[1], np.arange(rules.shape[1] + 1)
    needed, free = (rules > 0).sum(axis=1), (rules == 0).sum(axis=1)
    chances = np.zeros((len(rules), n + 1))
    for k, (first, spare) in enumerate(zip(needed, free, strict=True)):
        chances[k, first : first + spare + 1] = np.exp(
            log_binomials(spare) - log_binomials(n)[first : first + spare + 1]
        )
    chances *= coefficients[:, None]
    others = chances * (sizes - needed[:, None]) / np.maximum(free, 1)[:, None]
    return centred_moments(chances.T @ (rules > 0) + others.T @ (rules == 0), chances.sum(axis=0))


class SumOfRules:
    """Each fold's rules. A coalition keeps its fold, so that a later fit can start from an earlier one's."""

    def __init__(self, n: int) -> None:
        self._rules = [np.zeros((1, n), dtype=np.int8)] * _FOLDS

    def fit(self, members: Array, worths: Array, rng: np.random.Generator) -> Fitted:
        """Fit coalitions (points × sides × players) and their worths (points × sides), of about unit variance.

        A fold's rules are chosen on the other folds. Their coefficients then use every point but the one being
        predicted.
        """
        count, sides, n = members.shape
        signs, folds = 2 * members.astype(np.float32) - 1, folds_of(members[:, 0], _FOLDS)
        unseen, seen, moments = np.empty(worths.shape), np.zeros(worths.shape), np.zeros((n + 1, n + 1))
        for fold in range(_FOLDS):
            training, own = np.flatnonzero(folds != fold)[:_MOST_POINTS], folds == fold
            start = self._rules[fold] if count <= _MOST_POINTS else self._rules[fold][:1]
            most = min(len(training) * sides // 3, _MOST_RULES, _MOST_CELLS // worths.size)
            rules = _search(start, signs[training].reshape(-1, n), worths[training].ravel(), most, rng)
            self._rules[fold], holds = rules, _holds(rules, signs.reshape(-1, n))
            inverse = symmetric_inverse((holds @ holds.T).astype(float))
            holds = holds.T.astype(float)
            coefficients = inverse @ (worths.ravel() @ holds)
            fitted, lines = (holds @ coefficients).reshape(count, sides), holds.reshape(count, sides, -1)[own]
            leverage = (lines.reshape(-1, len(rules)) @ inverse).reshape(lines.shape) @ lines.swapaxes(1, 2)
            unseen[own] = (
                worths[own]
                - np.linalg.solve(np.eye(sides) - leverage, (worths - fitted)[own, :, None])[..., 0]
            )
            seen += fitted / _FOLDS
            moments += rule_moments(rules, coefficients) / _FOLDS
        return Fitted(unseen[..., None], seen[..., None], moments[..., None])
