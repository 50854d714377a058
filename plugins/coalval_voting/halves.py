"""Few members with weights of any size: list each half's coalitions, and match them up by weight."""

import numpy as np

import coalval as cv
from coalval_voting.rule import YES, Tests

MOST_MEMBERS = 40


def subset_sums(weights: cv.Array) -> cv.Array:
    """The weight of every coalition, in table order."""
    sums = np.zeros((1 << len(weights), *weights.shape[1:]), dtype=weights.dtype)
    for bit, weight in enumerate(weights):
        np.add(sums[: 1 << bit], weight, out=sums[1 << bit : 2 << bit])
    return sums


def weighed_test(tests: Tests) -> int | None:
    """The one quota that is more than a head count; None if there are several."""
    votes = tests.scores[:, YES, : len(tests.levels) - tests.veto]
    weighed = np.flatnonzero((votes != 1).any(axis=0))
    return None if len(weighed) > 1 else int(weighed[0]) if len(weighed) else 0


def wins(tests: Tests, yes: cv.Array | None = None) -> list[cv.Array]:
    """For each half: how many coalitions of each size in the other half pass the bill with each of its own
    (sizes × coalitions). With each member's chance of a ``yes``, their probability instead."""
    k, votes = weighed_test(tests), tests.scores[:, YES]
    n, found = len(votes), []
    parts = (slice(0, n // 2), slice(n // 2, n))
    sums = [subset_sums(votes[part, k]) for part in parts]
    orders = [np.argsort(each) for each in sums]
    whole = [subset_sums(votes[part, -1]) == votes[part, -1].sum() if tests.veto else True for part in parts]
    # Whether a coalition of each size passes, without and with the weight that it needs.
    heads = [np.arange(n + 1) >= level for level in tests.levels[: len(tests.levels) - tests.veto]]
    short, enough = (
        tests.passes([np.full(n + 1, met) if j == k else each for j, each in enumerate(heads)] + [True])
        for met in (False, True)
    )
    for own, other in ((0, 1), (1, 0)):
        heaviest, (bits, others) = orders[other][::-1], (len(votes[parts[side]]) for side in (own, other))
        chances = np.ones(len(heaviest))
        if yes is not None:
            chances = np.ones(1)
            for p in yes[parts[other]]:
                chances = np.concatenate([chances * (1 - p), chances * p])
        chances = chances * whole[other]
        tally = np.zeros((others + 1, len(heaviest) + 1))
        tally[cv.coalitions.index_sizes(others)[heaviest], np.arange(1, len(heaviest) + 1)] = chances[
            heaviest
        ]
        np.cumsum(tally, axis=1, out=tally)
        reach = np.empty(len(sums[own]), dtype=np.intp)
        reach[orders[own]] = np.searchsorted(
            -sums[other][heaviest], sums[own][orders[own]] - tests.levels[k], "right"
        )
        counts = tally.take(reach, axis=1)
        if short.any() or not enough.all():
            sizes = np.arange(others + 1, dtype=np.uint8)[:, None] + cv.coalitions.index_sizes(bits)
            counts = np.where(short[sizes], tally[:, -1:], counts * enough[sizes])
        found.append(counts * whole[own] if tests.veto else counts)
    return found


def by_size(tests: Tests) -> tuple[cv.Array, cv.Array]:
    """How many coalitions of each size pass: those with each member (members × sizes), and all."""
    (low, totals), (high, _) = map(cv.fold_sizes, wins(tests))
    return np.vstack([low, high]), totals


def given_votes(tests: Tests, yes: cv.Array) -> cv.Array:
    """The chance that the bill passes, given each member's no and yes (members × 2)."""
    found = []
    for table, chances in zip(wins(tests, yes), np.split(yes, [len(yes) // 2]), strict=True):
        table = table.sum(axis=0)
        for bit, p in enumerate(chances):
            rest = pairs = table.reshape(-1, 2)
            for later in chances[bit + 1 :]:
                rest = rest[::2] * (1 - later) + rest[1::2] * later
            found.append(rest[0])
            table = pairs @ [1 - p, p]
    return np.array(found)
