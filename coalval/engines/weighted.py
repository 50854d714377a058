"""Exact expectations of any contrasts under any prior, in one pass over the worths.

A term's expectation is Σ_T v(T)·w(T), where w(T) is the probability of the coalitions that its move takes
to T. So each block of worths is needed once, beside the prior's weights of the blocks that lead to it.
"""

from collections.abc import Callable
from functools import cache
from itertools import product

import numpy as np

from coalval.coalitions import Array, Players, from_index, to_index
from coalval.engines.contrasts import Contrasts
from coalval.errors import CoalvalError
from coalval.game import Blocks
from coalval.prior import Prior


def checked_log_weight(prior: Prior, coalitions: Array, players: Players) -> Array:
    """A prior's log-weights, refused unless each is a number or −inf."""
    logs = np.asarray(prior.log_weight(coalitions, players), dtype=float)
    if logs.shape != (len(coalitions),) or not (logs < np.inf).all():
        raise CoalvalError(f"{prior}.log_weight must return one number, or -inf, for each coalition.")
    return logs


def _block_weights(prior: Prior, players: Players, order: Array, bits: int) -> Callable[[int], Array]:
    """A function from a block's number to its probabilities, with one axis a bit and the highest first."""
    n, place = len(players), np.argsort(order)
    low = from_index(np.arange(1 << bits), n)[:, place]
    total = prior.log_total(players)
    if not np.isfinite(total):
        raise CoalvalError(f"{prior} gives no coalition of these players a positive probability.")

    def weights(number: int) -> Array:
        coalitions = low | from_index(np.array([number << bits]), n)[:, place]
        return np.exp(checked_log_weight(prior, coalitions, players) - total).reshape((2,) * bits)

    return weights


def _fix(bits: int, ones: int, zeros: int) -> tuple[slice, ...]:
    """The part of a block in which some bits are 1 and some are 0. Fixed axes keep length 1."""
    return tuple(slice(ones >> b & 1, 2 - (zeros >> b & 1)) for b in reversed(range(bits)))


def _term_sums(
    worths: Array, number: int, weights: Callable[[int], Array], add: int, drop: int, ones: int, zeros: int
) -> tuple[Array, float]:
    """One block's part of Σ P(S)·v(S ∖ drop ∪ add), and of Σ P(S), over S that meet the condition."""
    bits = worths.ndim - 1
    moved = add | drop
    ends_in, ends_out = add | ones & ~moved, drop | zeros & ~moved
    if ends_in >> bits & ~number or ends_out >> bits & number or ones & zeros:
        return np.zeros(worths.shape[-1]), 0.0
    free = (moved & ~ones & ~zeros) >> bits
    base = number & ~(moved >> bits) | ones >> bits
    choices = product(*((0, 1 << b) for b in range(free.bit_length()) if free >> b & 1))
    gathered = sum(weights(base | sum(choice))[_fix(bits, ones, zeros)] for choice in choices)
    # Indexing each moved bit's two halves is several times quicker than a strided ``sum``.
    for b in range(bits):
        if (moved & ~ones & ~zeros) >> b & 1:
            gathered = gathered[_fix(bits, 0, 1 << b)] + gathered[_fix(bits, 1 << b, 0)]  # type: ignore[index]
    flat = np.ravel(gathered)
    return flat @ worths[_fix(bits, ends_in, ends_out)].reshape(len(flat), -1), flat.sum()


def expectations(blocks: Blocks, prior: Prior, contrasts: Contrasts, players: Players) -> Array:
    """Every cell's expectation (cells × criteria); NaN where its condition cannot hold."""
    sides = (contrasts.add, contrasts.drop, contrasts.given_in, contrasts.given_out)
    add, drop, ones, zeros = (to_index(side[:, blocks.order]).tolist() for side in sides)
    codes = contrasts.move * len(ones) + contrasts.condition[:, None]
    distinct, which = np.unique(codes, return_inverse=True)
    terms = [(add[m], drop[m], ones[c], zeros[c]) for m, c in (divmod(code, len(ones)) for code in distinct)]
    for number, worths in enumerate(blocks.worths):
        if number == 0:
            bits, level = len(worths).bit_length() - 1, worths[0].copy()
            block_weights = _block_weights(prior, players, blocks.order, bits)
            sums, chances = np.zeros((len(terms), len(level))), np.zeros(len(terms))
        shifted, weights = (worths - level).reshape(*(2,) * bits, -1), cache(block_weights)
        for k, term in enumerate(terms):
            part, chance = _term_sums(shifted, number, weights, *term)
            sums[k] += part
            chances[k] += chance
    with np.errstate(invalid="ignore"):
        means = (sums / chances[:, None])[which.reshape(codes.shape)]
    return np.einsum("ctm,ct->cm", means, contrasts.sign) + np.outer(contrasts.sign.sum(axis=1), level)
