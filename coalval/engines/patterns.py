"""Exact expectations of many contrasts at once, under a prior on size or on each player alone.

A term fixes some players in and some out, and is then a weighted mean of the worths that fit that pattern. Under
these priors whole classes of terms share their weights. With a block of worths as a matrix (high bits × low bits),
two matrix products give the sums for every pattern in a class.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from coalval.coalitions import Array, Players, from_index, index_sizes, log_binomials
from coalval.engines.contrasts import Contrasts
from coalval.game import Blocks
from coalval.prior import Prior
from coalval.priors.general import Independent


def suits(prior: Prior, players: Players) -> bool:
    """Whether this engine serves the prior."""
    if type(prior) is Independent:
        chances = prior.chances(players)
        return bool((np.minimum(chances, 1 - chances) > 1e-9).all())
    return prior.log_sizes(len(players)) is not None


def _weights(
    prior: Prior, players: Players, order: Array, bits: int, shift: int, free: int
) -> Callable[[int], Array]:
    """From a block's number to its weights, for terms whose S has ``shift`` more members than the coalition that
    is evaluated, and any of ``free`` players besides."""
    n, log_sizes = len(players), prior.log_sizes(len(players))
    if log_sizes is None:
        assert isinstance(prior, Independent)
        odds = 1 / (1 / prior.chances(players)[order] - 1)
        low = np.exp(from_index(np.arange(1 << bits), bits) @ np.log(odds[:bits]))
        return lambda number: low * np.prod(odds[bits:][from_index(np.array([number]), n)[0, : n - bits]])
    each = np.pad(log_sizes - log_binomials(n), 2 * n, constant_values=-np.inf)
    logs = each[2 * n + shift + np.arange(n + 1)[:, None] + np.arange(free + 1)] + log_binomials(free)
    by_size = np.exp(np.logaddexp.reduce(logs, axis=1))
    return lambda number: by_size[number.bit_count() :].take(index_sizes(bits))


def _fitting(ones: Array, zeros: Array, start: int, stop: int) -> tuple[Array, Array]:
    """On these bits: whether each index fits each distinct pattern, and which pattern each term has."""
    size = 1 << stop - start
    codes, which = np.unique((ones >> start) % size * size + (zeros >> start) % size, return_inverse=True)
    inside, outside = np.divmod(codes[:, None], size)
    return (np.arange(size) & (inside | outside) == inside).astype(float), which


def expectations(blocks: Blocks, prior: Prior, contrasts: Contrasts, players: Players) -> Array:
    """Every cell's expectation (cells × criteria); NaN where its condition cannot hold."""
    (add, drop, ones, zeros), which = contrasts.terms(blocks.order)
    moved = add | drop
    ends_in, ends_out = add | ones & ~moved, drop | zeros & ~moved
    counts = [from_index(each, len(players)).sum(axis=1) for each in (ones, ends_in, moved & ~ones & ~zeros)]
    kinds = np.column_stack([counts[0] - counts[1], counts[2]]) * (type(prior) is not Independent)
    kinds, kind = np.unique(kinds, axis=0, return_inverse=True)
    for number, worths in enumerate(blocks.worths):
        if number == 0:
            bits, level = len(worths).bit_length() - 1, worths[0].copy()
            sums, classes = np.zeros((len(level) + 1, len(add))), list[Any]()
            for k, (shift, free) in enumerate(kinds.tolist()):
                terms = np.flatnonzero((kind.ravel() == k) & (ones & zeros == 0))
                halves = [
                    _fitting(ends_in[terms], ends_out[terms], *at)
                    for at in ((bits // 2, bits), (0, bits // 2))
                ]
                classes.append((terms, _weights(prior, players, blocks.order, bits, shift, free), *halves))
        stacked = np.vstack([(worths - level).T, np.ones(len(worths))])
        fits = number & (ends_in | ends_out) >> bits == ends_in >> bits
        for terms, weights, (high, row), (low, column) in classes:
            table = high @ ((stacked * weights(number)).reshape(len(stacked), -1, 1 << bits // 2) @ low.T)
            sums[:, terms] += table[:, row, column] * fits[terms]
    with np.errstate(invalid="ignore"):
        return contrasts.combine((sums[:-1] / sums[-1]).T[which], level)
