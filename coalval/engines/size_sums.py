"""Sums of worths by coalition size, from which the size profile follows.

The 2ⁿ worths form a matrix, whose row is the index's high bits and whose column is its low bits. Summing the
rows by their size, and the columns by theirs, takes two thin matrix products and leaves about 2^(n/2) numbers.
"""

from functools import cache, lru_cache
from itertools import chain

import numpy as np

from coalval.coalitions import Array, from_index, index_sizes
from coalval.game import Blocks
from coalval.profile import Profile


@cache
def _one_hot(bits: int) -> Array:
    """(sizes 0..bits × 2^bits): whether each index has each size."""
    return (np.arange(bits + 1)[:, None] == index_sizes(bits)).astype(float)


@lru_cache(maxsize=16)
def _by_size(bits: int) -> list[tuple[Array, Array]]:
    """For each size: the patterns that have it, and their members beside a column of ones."""
    holds = np.column_stack([from_index(np.arange(1 << bits), bits), np.ones(1 << bits, dtype=bool)])
    chosen = [np.flatnonzero(index_sizes(bits) == size) for size in range(bits + 1)]
    return [(each, holds[each]) for each in chosen]


def fold_sizes(sums: Array) -> tuple[Array, Array]:
    """Turn sums by pattern into sums by player.

    ``sums[..., s, pattern]`` adds up the coalitions that have this pattern of b players and s of the others.
    Returns the sums that hold each of the b players (... × b × whole size), and the totals (... × whole size).
    """
    *front, others, patterns = sums.shape
    bits = patterns.bit_length() - 1
    folded = np.zeros((*front, others + bits, bits + 1))
    for size, (chosen, holds) in enumerate(_by_size(bits)):
        folded[..., size : size + others, :] += sums.take(chosen, axis=-1) @ holds.astype(float)
    return folded[..., :bits].swapaxes(-1, -2), folded[..., bits]


def profile_of(blocks: Blocks) -> Profile:
    """The size profile of a stream of worths."""
    n, stream = len(blocks.order), iter(blocks.worths)
    first = next(stream)
    block_bits, criteria = len(first).bit_length() - 1, first.shape[1]
    low = min(block_bits, max(block_bits // 2, n - 16))
    middle = block_bits - low
    by_column = np.zeros((criteria, n - low + 1, 1 << low))
    by_row = np.empty((criteria, low + 1, 1 << (n - low)))
    # Marginals ignore a constant, and taking one off keeps a large v(∅) from swamping them.
    level, matrix = first[0].copy(), np.empty((1 << middle, 1 << low))
    for number, worths in enumerate(chain([first], stream)):
        size = number.bit_count()
        for c in range(criteria):
            np.subtract(worths[:, c], level[c], out=matrix.reshape(-1))
            by_column[c, size : size + middle + 1] += _one_hot(middle) @ matrix
            by_row[c, :, number << middle : (number + 1) << middle] = (matrix @ _one_hot(low).T).T
    (low_players, totals), (high_players, _) = fold_sizes(by_column), fold_sizes(by_row)
    inside = np.concatenate([low_players, high_players], axis=1)[:, np.argsort(blocks.order)]
    return Profile.from_sums(inside.transpose(1, 2, 0), totals.T)
