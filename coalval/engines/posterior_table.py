"""The exact posterior, from the table of log posteriors.

The table is taken a block at a time. Blocks that together hold under 10⁻¹² of the posterior are passed over.
"""

import math
from collections.abc import Iterable
from itertools import count

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from coalval.coalitions import Array, from_index, index_sizes, log_binomials, row_keys
from coalval.engines.exact import all_worths
from coalval.engines.weighted import checked_log_weight
from coalval.game import Game
from coalval.prior import Prior
from coalval.running.run import Run

_GROUP = 4
_NEGLIGIBLE = -80.0


def _faint(n: int) -> float:
    """How far below the best coalition's v the others must be, for all 2ⁿ together to have no weight."""
    return math.log(2**n / 1e-12)


def _log_posterior(game: Game, prior: Prior, run: Run) -> tuple[dict[int, Array], Array]:
    """By number, the blocks of v that may have weight and their neighbours; and each player's bit."""
    n, table = len(game.players), dict[int, Array]()
    by_size = None if (sizes := prior.log_sizes(n)) is None else sizes - log_binomials(n)
    # One allocation is far quicker to fill than many, and the parts that are never written cost no memory.
    room = np.empty(1 << n)

    def fill(numbers: Iterable[int], blocks: Iterable[Array]) -> None:
        for number, worths in zip(numbers, blocks, strict=False):
            start, stop = number * len(worths), (number + 1) * len(worths)
            if by_size is None:
                coalitions = from_index(np.arange(start, stop), n)[:, place]
                logs = checked_log_weight(prior, coalitions, game.players)
            else:
                logs = by_size[number.bit_count() :].take(index_sizes(len(worths).bit_length() - 1))
            table[number] = np.add(worths[:, 0], logs, out=room[start:stop])

    with all_worths(game, run) as blocks:
        place = np.argsort(blocks.order)
        if blocks.ceilings is None or blocks.pick is None or by_size is None:
            fill(count(), blocks.worths)
            return table, place
        numbers, high = np.arange(len(blocks.ceilings)), len(blocks.ceilings).bit_length() - 1
        likeliest_size = sliding_window_view(by_size, n - high + 1).max(axis=1)
        ceilings = blocks.ceilings + likeliest_size[index_sizes(high)]
        first = int(ceilings.argmax())
        fill([first], blocks.pick(numbers == first))
        likely = ceilings >= table[first].max() - _faint(n)
        wanted = (likely | likely[numbers[:, None] ^ 1 << np.arange(high)].any(axis=1)) & (numbers != first)
        fill(numbers[wanted].tolist(), blocks.pick(wanted))
    return table, place


def _crossed(weights: Array, worths: Array) -> Array:
    """For each bit, the 2 × 2 sums Σ weights[S]·worths[T] over S and T that agree on every other bit.

    One matrix product crosses all the patterns of a few bits at once, and so serves each of them.
    """
    n = len(weights).bit_length() - 1
    sums = np.empty((n, 2, 2))
    for low in range(0, n, _GROUP):
        bits = min(_GROUP, n - low)
        a, b = (each.reshape(-1, 1 << bits, 1 << low) for each in (weights, worths))
        if low == 0:
            product = a[..., 0].T @ b[..., 0]
        else:
            parts = (a[k : k + 1024] @ b[k : k + 1024].swapaxes(1, 2) for k in range(0, len(a), 1024))
            product = np.sum([part.sum(axis=0) for part in parts], axis=0)
        for bit in range(bits):
            split = product.reshape((1 << (bits - bit - 1), 2, 1 << bit) * 2)
            sums[low + bit] = np.einsum("iajibj->ab", split)
    return sums


def _inclusion(weights: Array) -> Array:
    n = len(weights).bit_length() - 1
    matrix = weights.reshape(-1, 1 << n // 2)
    sides = ((matrix.sum(axis=0), n // 2), (matrix.sum(axis=1), n - n // 2))
    return np.concatenate([sums @ from_index(np.arange(len(sums)), 64)[:, :bits] for sums, bits in sides])


def listed_evidence(game: Game, prior: Prior, support: Array) -> tuple[Array, Array, Array] | None:
    """``enumerated_evidence`` from the coalitions that the prior lets form. No other is evaluated."""
    table = game.evaluate(support)[:, 0] + checked_log_weight(prior, support, game.players)
    if table.max() == -np.inf:
        return None
    order = np.flatnonzero(table > -np.inf)
    order = order[np.argsort(row_keys(support[order]))]
    support, table = support[order], table[order] - table.max()
    keys, weights = row_keys(support), np.exp(table) / np.exp(table).sum()
    evidence = np.zeros(len(game.players))
    for player in range(len(evidence)):
        within = np.flatnonzero(support[:, player])
        asked = row_keys(support[within] & (np.arange(len(evidence)) != player))
        without = np.searchsorted(keys, asked) % len(keys)
        pairs = (weights[within] + weights[without]) * (table[within] - table[without])
        evidence[player] = pairs[keys[without] == asked].sum()
    return evidence, weights @ support, support[table.argmax()]


def _within(weights: Array, block: Array, possible: Array | None) -> Array:
    """For each bit of a block's own index, Σ weights[S]·(v(S∪i) − v(S∖i)). ``block`` is 0 where impossible."""
    sums = _crossed(weights, block)
    stays_in, stays_out = sums[:, 1, 1], sums[:, 0, 0]
    if possible is not None:
        own = _crossed(weights * block, possible.astype(float))
        stays_in, stays_out = own[:, 1, 0], own[:, 0, 1]
    return (stays_in - sums[:, 1, 0]) + (sums[:, 0, 1] - stays_out)


def _across(weights: Array, block: Array, other: Array) -> float:
    """Σ weights[S]·(v(S) − v(T)), where T has S's place in another block."""
    with np.errstate(invalid="ignore"):
        if np.isfinite(found := weights @ block - weights @ other):
            return found
    return float(weights @ np.where(other > -np.inf, block - other, 0))


def enumerated_evidence(game: Game, prior: Prior, run: Run) -> tuple[Array, Array, Array] | None:
    """Evidence, inclusion probabilities and the likeliest coalition; None if no coalition is possible."""
    n = len(game.players)
    table, place = _log_posterior(game, prior, run)
    peaks = {number: table[number].max() for number in sorted(table)}
    leader = max(peaks, key=peaks.__getitem__)
    if (top := peaks[leader]) == -np.inf:
        return None
    low = len(table[leader]).bit_length() - 1
    best = leader << low | int(table[leader].argmax())
    for block in table.values():
        block -= top
    evidence, inclusion, total = np.zeros(n), np.zeros(n), 0.0
    for number in (number for number, peak in peaks.items() if peak > top - _faint(n)):
        block = table[number]
        # Flooring the weights keeps them clear of denormal numbers, on which arithmetic crawls.
        weights = np.exp(np.maximum(block, _NEGLIGIBLE))
        if (possible := None if block.min() > -np.inf else block > -np.inf) is not None:
            weights, block = weights * possible, np.where(possible, block, 0)
        total += (mass := weights.sum())
        inclusion[:low] += _inclusion(weights)
        evidence[:low] += _within(weights, block, possible)
        for bit in range(n - low):
            inside = number >> bit & 1
            inclusion[low + bit] += inside * mass
            evidence[low + bit] += (2 * inside - 1) * _across(weights, block, table[number ^ 1 << bit])
    return evidence[place] / total, inclusion[place] / total, from_index(np.array([best]), n)[0, place]
