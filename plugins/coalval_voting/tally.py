"""Any rule and any number of ballots, by passing forwards and backwards over the running totals that can occur."""

from collections.abc import Callable

import numpy as np
import pandas as pd

import coalval as cv

MOST_MEMBERS = 600
_MOST_STATES, _MOST_CELLS = 12_000_000, 30_000_000


def _merged(states: cv.Array) -> tuple[cv.Array, cv.Array]:
    """The different columns of a matrix, and which of them each column is."""
    codes, span = np.zeros(states.shape[1], dtype=np.int64), 1
    for row in states:
        if span * (size := int(row.max()) + 1) >> 62:
            codes, row = pd.factorize(codes)[0], pd.factorize(row)[0]
            span = size = len(row)
        codes, span = codes * size + row, span * size
    which, found = pd.factorize(codes)
    kept = np.empty(len(found), dtype=np.intp)
    kept[which] = np.arange(len(which))
    return states[:, kept], which.astype(np.int32)


def tally(
    scores: cv.Array,
    levels: cv.Array,
    chances: cv.Array,
    figures: Callable[[cv.Array, cv.Array], cv.Array],
    counted: cv.Array,
    width: int = 2,
) -> cv.Array | None:
    """The mean of some figures, given each member's each ballot (members × ballots × figures); None if the totals
    take too many values.

    ``scores`` (members × ballots × tests) add up towards ``levels``, and ``chances`` is members × ballots.
    ``counted`` (ballots × counts) marks the ballots that are also counted outright. ``figures`` maps whether each
    test is met (tests × totals) and the counts (counts × totals) to ``width`` figures for each.
    """
    n, ballots, tests = scores.shape
    if n > MOST_MEMBERS:
        return None
    order = np.argsort(-(scores.max(axis=1) / np.maximum(levels, 1)).sum(axis=1), kind="stable")
    steps = np.concatenate([scores, np.broadcast_to(counted, (n, *counted.shape))], axis=2)
    forward: cv.Array = np.ones(1)
    states, layers, seen = np.zeros((steps.shape[2], 1), dtype=np.int64), [], 0
    to_come = scores.max(axis=1).sum(axis=0)
    for i in order:
        if (seen := seen + len(forward)) > _MOST_STATES or len(forward) * max(
            width, ballots * len(states)
        ) > _MOST_CELLS:
            return None
        to_come = to_come - scores[i].max(axis=0)
        moved = (states[:, None, :] + steps[i].T[:, :, None]).reshape(len(states), -1)
        # Totals that have reached their level are all alike, and so are those that never can.
        np.minimum(moved[:tests], levels[:, None], out=moved[:tests])
        moved[:tests] *= moved[:tests] >= (levels - to_come)[:, None]
        states, which = _merged(moved)
        layers.append((forward, which.reshape(ballots, -1)))
        forward = np.bincount(which, np.outer(chances[i], forward).ravel())
    if seen * width > 100 * _MOST_CELLS:
        return None
    backward = np.asarray(figures(states[:tests] >= levels[:, None], states[tests:]), dtype=float)
    found = np.empty((n, ballots, backward.shape[1]))
    for i, (forward, which) in zip(order[::-1], layers[::-1], strict=True):
        after = backward[which]
        found[i], backward = forward @ after, np.tensordot(chances[i], after, 1)
    return found
