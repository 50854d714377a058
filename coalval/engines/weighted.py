"""Exact expectations of any contrasts under any prior, in one pass over the worths.

A term's expectation is Σ_T v(T)·w(T), where w(T) is the probability of the coalitions that its move takes
to T. So each block of worths is needed once, beside the prior's weights of the blocks that lead to it.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import product

import numpy as np

from coalval.coalitions import Array, Players, from_index, to_index
from coalval.engines.contrasts import Contrasts
from coalval.errors import CoalvalError
from coalval.game import Blocks
from coalval.prior import Prior

_KEPT_BLOCKS = 256


def checked_log_weight(prior: Prior, coalitions: Array, players: Players) -> Array:
    """A prior's log-weights, refused unless each is a number or −inf."""
    logs = np.asarray(prior.log_weight(coalitions, players), dtype=float)
    if logs.shape != (len(coalitions),) or not (logs < np.inf).all():
        raise CoalvalError(f"{prior}.log_weight must return one number, or -inf, for each coalition.")
    return logs


def _by_block(function: Callable[[Array], Array], order: Array, bits: int) -> Callable[[int], Array]:
    """A function of coalitions as one of a block's number, with one axis a bit and the highest first."""
    n, place = len(order), np.argsort(order)
    low = from_index(np.arange(1 << bits), n)[:, place]
    return lambda number: function(low | from_index(np.array([number << bits]), n)[:, place]).reshape(
        (2,) * bits
    )


def _block_weights(prior: Prior, players: Players, order: Array, bits: int) -> Callable[[int], Array]:
    """A function from a block's number to its probabilities."""
    total = prior.log_total(players)
    if not np.isfinite(total):
        raise CoalvalError(f"{prior} gives no coalition of these players a positive probability.")
    return _by_block(lambda block: np.exp(checked_log_weight(prior, block, players) - total), order, bits)


def _fix(bits: int, ones: int, zeros: int) -> tuple[slice, ...]:
    """The part of a block in which some bits are 1 and some are 0. Fixed axes keep length 1."""
    return tuple(slice(ones >> b & 1, 2 - (zeros >> b & 1)) for b in reversed(range(bits)))


def reached(forms: Array, contrasts: Contrasts) -> Array:
    """Which of all 2ⁿ coalitions some move leads to, from those that can form."""
    n = contrasts.add.shape[1]
    found = np.zeros((2,) * n, dtype=bool)
    for add, drop in zip(to_index(contrasts.add).tolist(), to_index(contrasts.drop).tolist(), strict=True):
        moved = tuple(n - 1 - b for b in range(n) if (add | drop) >> b & 1)
        found[_fix(n, add, drop)] |= forms.reshape(found.shape).any(axis=moved, keepdims=True)
    return found.ravel()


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


def _blocked_sum(
    worths: Array,
    number: int,
    own: Array,
    reachable: Callable[[int], Array],
    add: int,
    drop: int,
    ones: int,
    zeros: int,
) -> Array:
    """One block's part of Σ P(S)·v(S) over S that meet the condition and whose move is forbidden."""
    bits = worths.ndim - 1
    if ones >> bits & ~number or zeros >> bits & number or ones & zeros:
        return np.zeros(worths.shape[-1])
    ends = reachable(number & ~(drop >> bits) | add >> bits)[_fix(bits, add, drop)]
    flat = np.ravel((own * ~ends)[_fix(bits, ones, zeros)])
    return flat @ worths[_fix(bits, ones, zeros)].reshape(len(flat), -1)


def expectations(blocks: Blocks, prior: Prior, contrasts: Contrasts, players: Players) -> Array:
    """Every cell's expectation (cells × criteria); NaN where its condition cannot hold."""
    sides, which = contrasts.terms(blocks.order)
    terms = np.column_stack(sides).tolist()
    for number, worths in enumerate(blocks.worths):
        if number == 0:
            bits, level = len(worths).bit_length() - 1, worths[0].copy()
            kept = _KEPT_BLOCKS if prior.constrains else len(players) - bits + 2
            weights = lru_cache(kept)(_block_weights(prior, players, blocks.order, bits))
            reachable = lru_cache(8 * _KEPT_BLOCKS)(
                _by_block(partial(prior.reachable, players=players), blocks.order, bits)
            )
            sums, chances = np.zeros((len(terms), len(level))), np.zeros(len(terms))
        shifted = (worths - level).reshape(*(2,) * bits, -1)
        if prior.feasible_moves:
            shifted = shifted * reachable(number)[..., None]
        for k, term in enumerate(terms):
            part, chance = _term_sums(shifted, number, weights, *term)
            sums[k] += part
            chances[k] += chance
            if prior.feasible_moves:
                sums[k] += _blocked_sum(shifted, number, weights(number), reachable, *term)
    with np.errstate(invalid="ignore"):
        return contrasts.combine((sums / chances[:, None])[which], level)
