"""Roll calls. Members are called in a random order, and the pivot is the first after whom the outcome is fixed.

It is fixed once it would be the same if all the rest voted no (the worst case) or all voted yes (the best case).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import coalval as cv
from coalval_voting.rule import ABSTAIN, NO, YES, Tests
from coalval_voting.tally import tally


@dataclass(frozen=True)
class Event:
    """One way for the outcome to be fixed: ``holds`` says so from whether these totals reach their levels.

    ``scores`` has a fourth ballot, for a member that has not been called.
    """

    scores: cv.Array
    levels: cv.Array
    holds: Callable[[cv.Array], cv.Array]


def _case(scores: cv.Array, rest: int) -> cv.Array:
    return np.concatenate([scores, scores[:, [rest]]], axis=1)


def passed_or_failed(tests: Tests) -> list[Event]:
    """Two outcomes."""
    return [
        Event(_case(tests.scores, NO), tests.levels, tests.passes),
        Event(_case(tests.scores, YES), tests.levels, lambda met: ~tests.passes(met)),
    ]


def passed_failed_or_dropped(tests: Tests, weights: cv.Array, floor: int) -> list[Event]:
    """The paper's three outcomes. A bill that does not pass fails if its yes weight is below ``floor``."""
    own, levels = weights[:, None, None] * np.array([[0], [0], [1]]), np.append(tests.levels, floor)
    failed, dropped = (
        np.concatenate([_case(tests.scores, YES), _case(own, rest)], axis=2) for rest in (YES, NO)
    )
    return [
        passed_or_failed(tests)[0],
        Event(failed, levels, lambda met: ~tests.passes(met[:-1]) & ~met[-1]),
        Event(dropped, levels, lambda met: ~tests.passes(met[:-1]) & met[-1]),
    ]


def _partial_chances(log_sizes: cv.Array) -> cv.Array:
    """The chance that some a members all vote yes and some c others all vote no (a × c)."""
    n = len(log_sizes) - 1
    found, line = np.zeros((n + 1, n + 1)), np.exp(log_sizes - cv.coalitions.log_binomials(n))
    for called in range(n, -1, -1):
        found[np.arange(called + 1), called - np.arange(called + 1)] = line
        line = line[1:] + line[:-1]
    return found


def exact(
    events: list[Event], ballots: cv.Array | None, log_sizes: cv.Array | None = None
) -> cv.Array | None:
    """Each member's chance of being the pivot, and then each event's chance; None if that is too much work.

    Members vote independently, with the chances in ``ballots`` (members × 3), or else by a prior on size.
    """
    n = len(events[0].scores)
    used = [ABSTAIN] * (ballots is not None and bool(ballots[:, ABSTAIN].any())) + [NO, YES, 3]
    chances = np.column_stack([np.ones((n, 3)) if ballots is None else ballots, np.ones(n)])[:, used]
    counted = np.array([[1, 0], [1, 0], [1, 1], [0, 0]])[used, : 1 + (ballots is None)]
    # The chance that exactly some k others are called before a member, at place k + 1.
    before = np.pad(np.exp(-cv.coalitions.log_binomials(n - 1) - math.log(n)), 1)
    joint = None if log_sizes is None else _partial_chances(log_sizes)
    pivots, outcomes = np.zeros(n), []
    for event in events[::-1]:

        def figures(met: cv.Array, counts: cv.Array, event: Event = event) -> cv.Array:
            called = counts[0]
            fixed = event.holds(met) * (1.0 if joint is None else joint[counts[1], called - counts[1]])
            return fixed[:, None] * np.column_stack([before[called], before[called + 1], called == n])

        if (found := tally(event.scores[:, used], event.levels, chances, figures, counted, 3)) is None:
            return None
        pivots += (chances * found[..., 0])[:, :-1].sum(axis=1) - found[:, -1, 1]
        outcomes.append(chances[0] @ found[0, :, 2])
    return np.append(pivots * (pivots > 1e-14), outcomes[::-1])


def sampled(events: list[Event], ballots: cv.Array, rng: np.random.Generator) -> cv.Array:
    """The same figures in one roll call for each row of ballots."""
    count, n = ballots.shape
    order, rows = rng.permuted(np.tile(np.arange(n), (count, 1)), axis=1), np.arange(count)
    cast, fixed = np.take_along_axis(ballots, order, axis=1), []
    for event in events:
        totals = (event.scores - event.scores[:, 3:])[order, cast].cumsum(axis=1) + event.scores[:, 3].sum(
            axis=0
        )
        fixed.append(event.holds(np.moveaxis(totals >= event.levels, 2, 0)))
    found = np.zeros((count, n))
    found[rows, order[rows, np.any(fixed, axis=0).argmax(axis=1)]] = 1
    return np.column_stack([found, *(each[:, -1] for each in fixed)])


def exact_swings(tests: Tests) -> cv.Array | None:
    """Banzhaf's count with abstention: the chance that a member's yes passes a bill which its no would fail. Then
    the chances of passing and of failing."""
    chances, nothing = np.full((len(tests.scores), 3), 1 / 3), np.zeros((3, 0), dtype=int)
    found = tally(tests.scores, tests.levels, chances, lambda met, _: tests.passes(met)[:, None], nothing)
    if found is None:
        return None
    return np.append(found[:, YES, 0] - found[:, NO, 0], [found[0].mean(), 1 - found[0].mean()])


def sampled_swings(tests: Tests, ballots: cv.Array) -> cv.Array:
    """The same figures for each row of ballots."""
    own = tests.scores[np.arange(ballots.shape[1]), ballots]
    short = tests.levels - own.sum(axis=1, keepdims=True)
    yes, no = (tests.passes(np.moveaxis(tests.scores[:, side] - own >= short, 2, 0)) for side in (YES, NO))
    passes = tests.passes(short[:, 0].T <= 0)
    return np.column_stack([yes & ~no, passes, ~passes]) * 1.0
