"""The exact posterior, from the whole table of log posteriors."""

import numpy as np

from coalval.coalitions import Array, from_index, index_sizes, log_binomials, row_keys
from coalval.engines.exact import all_worths
from coalval.engines.weighted import checked_log_weight
from coalval.game import Game
from coalval.prior import Prior
from coalval.running.run import Run

_GROUP = 4
_NEGLIGIBLE = -80.0


def _log_posterior(game: Game, prior: Prior, run: Run) -> tuple[Array, Array]:
    """The whole table of v, and which player each bit of its index stands for."""
    n = len(game.players)
    table, sizes = np.empty(1 << n), prior.log_sizes(n)
    with all_worths(game, run) as blocks:
        place = np.argsort(blocks.order)
        for number, worths in enumerate(blocks.worths):
            start, stop = number * len(worths), (number + 1) * len(worths)
            if sizes is None:
                coalitions = from_index(np.arange(start, stop), n)[:, place]
                logs = checked_log_weight(prior, coalitions, game.players)
            else:
                by_size = (sizes - log_binomials(n))[number.bit_count() :]
                logs = by_size.take(index_sizes(len(worths).bit_length() - 1))
            np.add(worths[:, 0], logs, out=table[start:stop])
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


def enumerated_evidence(game: Game, prior: Prior, run: Run) -> tuple[Array, Array, Array] | None:
    """Evidence, inclusion probabilities and the likeliest coalition; None if no coalition is possible."""
    n = len(game.players)
    table, place = _log_posterior(game, prior, run)
    best = int(table.argmax())
    if table[best] == -np.inf:
        return None
    table -= table[best]
    # Flooring the weights keeps them clear of denormal numbers, on which arithmetic crawls.
    weights = np.maximum(table, _NEGLIGIBLE)
    np.exp(weights, out=weights)
    possible = None if table.min() > -np.inf else table > -np.inf
    if possible is not None:
        weights *= possible
        table[~possible] = 0
    weights /= weights.sum()
    inclusion, sums = _inclusion(weights), _crossed(weights, table)
    stays_in, stays_out = sums[:, 1, 1], sums[:, 0, 0]
    if possible is not None:
        own = _crossed(np.multiply(weights, table, out=table), possible.astype(np.float32))
        stays_in, stays_out = own[:, 1, 0], own[:, 0, 1]
    evidence = (stays_in - sums[:, 1, 0]) + (sums[:, 0, 1] - stays_out)
    return evidence[place], inclusion[place], from_index(np.array([best]), n)[0, place]
