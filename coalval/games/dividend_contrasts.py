"""Any valuation of a dividend game in closed form.

Given its condition, a term v(S ∖ drop ∪ add) fixes some players in and some out. Its expectation is the sum,
over the listed coalitions T with nobody fixed out, of T's dividend times the chance that the rest of T is in S.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from coalval.coalitions import Array, Players, distinct, from_index, log_binomials
from coalval.engines.contrasts import Contrasts
from coalval.games.dividend_layers import Layer
from coalval.prior import Prior
from coalval.priors.general import Independent, Mixture

_MOST_EXPANDED = 4
_NEVER = 1e-60  # A smaller chance is taken as 0, so that dividing by a product of four stays finite.


@dataclass(frozen=True)
class _Joining:
    """Given condition c, some other players are all in S with chance ``table[kind[c], r]`` × the product of
    their ``scale``, where r of them are ``counted``. The table's last column is 0."""

    counted: Array
    scale: Array
    table: Array
    kind: Array
    log_condition: Array


def simple_parts(prior: Prior, n: int) -> list[tuple[float, Prior]] | None:
    """A prior as size-only and independent parts with their log-weights, or None if it has another part."""
    if prior.log_sizes(n) is not None or type(prior) is Independent:
        return [(0.0, prior)]
    if type(prior) is not Mixture:
        return None
    found = []
    for log, part in prior.parts:
        if (inner := simple_parts(part, n)) is None:
            return None
        found += [(log + more, each) for more, each in inner]
    return found


def expected(
    layers: list[Layer], parts: list[tuple[float, Prior]], contrasts: Contrasts, players: Players
) -> Array:
    """Each contrast's expectation (cells × criteria); NaN where its condition never holds."""
    figures, logs = [], []
    for log, prior in parts:
        joining = _joining(prior, contrasts, players, layers[-1].size)
        figures.append(_under(layers, joining, contrasts))
        logs.append(log + joining.log_condition)
    possible = ~(contrasts.given_in & contrasts.given_out).any(axis=1)
    with np.errstate(invalid="ignore"):
        shares = np.where(possible, np.exp(np.array(logs) - np.logaddexp.reduce(logs)), np.nan)
    return np.einsum("pc,pcm->cm", shares[:, contrasts.condition], figures)


def _joining(prior: Prior, contrasts: Contrasts, players: Players, largest: int) -> _Joining:
    n, ins, outs = len(players), contrasts.given_in, contrasts.given_out
    if isinstance(prior, Independent):
        p = prior.chances(players)
        with np.errstate(divide="ignore"):
            logs = sum(
                np.broadcast_to(np.log(chance), side.shape).sum(axis=1, where=side)
                for chance, side in ((p, ins), (1 - p, outs))
            )
        never, kind = p < _NEVER, np.zeros(len(ins), dtype=int)
        return _Joining(never, np.where(never, 1, p), np.eye(1, largest + 2), kind, np.asarray(logs))
    each = np.asarray(prior.log_sizes(n)) - log_binomials(n)
    kinds, kind = np.unique(ins.sum(axis=1) * (n + 1) + outs.sum(axis=1), return_inverse=True)
    joint = np.full((len(kinds), largest + 2), -np.inf)
    for row, present, absent in zip(joint, *np.divmod(kinds, n + 1), strict=True):
        for r in range(min(largest, n - present - absent) + 1):
            sizes = each[present + r : n - absent + 1]
            row[r] = np.logaddexp.reduce(sizes + log_binomials(len(sizes) - 1))
    table = np.exp(joint - np.where(joint[:, :1] > -np.inf, joint[:, :1], 0))
    return _Joining(np.ones(n, dtype=bool), np.ones(n), table, kind, joint[kind, 0])


def _fixed(contrasts: Contrasts, cells: Array, players: Array) -> tuple[Array, Array]:
    """Which of some players (cells × k) each term fixes in, and which out (cells × terms × k)."""
    move, given = contrasts.move[cells, :, None], contrasts.condition[cells, None, None]
    places = players[:, None, :]
    add, drop = contrasts.add[move, places], contrasts.drop[move, places]
    return add | (contrasts.given_in[given, places] & ~drop), drop | (
        contrasts.given_out[given, places] & ~add
    )


def _under(layers: list[Layer], joining: _Joining, contrasts: Contrasts) -> Array:
    n, given = len(joining.scale), (contrasts.given_in | contrasts.given_out)
    named, moved = given[contrasts.condition], contrasts.add | contrasts.drop
    for moves in contrasts.move.T:
        named |= moved[moves]
    counts = named.sum(axis=1)
    figures = np.zeros((len(named), layers[0].amounts.shape[1]))
    for count in np.unique(counts[counts <= _MOST_EXPANDED]):
        cells = np.flatnonzero(counts == count)
        players = np.nonzero(named[cells])[1].reshape(len(cells), count)
        figures[cells] = _expanded(layers, joining, contrasts, cells, players)
    large = np.flatnonzero(counts > _MOST_EXPANDED)
    for start in range(0, len(large), 512):
        cells = large[start : start + 512]
        figures[cells] = _term_by_term(layers, joining, contrasts, cells, n)
    return figures


def _classes(layers: list[Layer], joining: _Joining) -> Iterator[tuple[int, Layer]]:
    """Rows with the same number of counted members, their amounts multiplied by their members' scales."""
    for layer in layers:
        if joining.counted.all():
            yield layer.size, layer
            continue
        counts = joining.counted[layer.members].sum(axis=1)
        scaled = Layer(layer.members, layer.amounts * joining.scale[layer.members].prod(axis=1)[:, None])
        yield from ((count, scaled[counts == count]) for count in np.unique(counts[counts <= _MOST_EXPANDED]))


def _expanded(
    layers: list[Layer], joining: _Joining, contrasts: Contrasts, cells: Array, players: Array
) -> Array:
    """Contrasts that name few players. A row's weight depends on which of them it holds, and Möbius inversion
    turns those weights into weights on ``Layer.sums``, which all contrasts share."""
    n, k = len(joining.scale), players.shape[1]
    subsets = from_index(np.arange(1 << k), k)
    inversion = (subsets[:, None] <= subsets).all(axis=2) * (-1.0) ** (subsets[:, None] ^ subsets).sum(axis=2)
    fixed_in, fixed_out = _fixed(contrasts, cells, players)
    excused = (fixed_in & joining.counted[players][:, None]) @ subsets.T.astype(np.int32)
    factors = np.exp((fixed_in * -np.log(joining.scale[players])[:, None]) @ subsets.T)
    factors *= contrasts.sign[cells, :, None] * ~(fixed_out @ subsets.T)
    kind = joining.kind[contrasts.condition[cells], None, None]
    by_size = [np.flatnonzero(subsets.sum(axis=1) == size) for size in range(k + 1)]
    sets = [np.vstack([players[:, subsets[each]] for each in chosen]) for chosen in by_size]
    figures = np.zeros((len(cells), layers[0].amounts.shape[1]))
    for count, layer in _classes(layers, joining):
        weights = (factors * joining.table[kind, np.maximum(count - excused, 0)]).sum(axis=1) @ inversion
        for chosen, each in zip(by_size, sets, strict=True):
            sums = layer.sums(each, n).reshape(len(chosen), len(cells), -1)
            figures += np.einsum("cs,scm->cm", weights[:, chosen], sums)
    return figures


def _term_by_term(
    layers: list[Layer], joining: _Joining, contrasts: Contrasts, cells: Array, n: int
) -> Array:
    """Contrasts that name many players, by one pass over the rows for each distinct term."""
    fixed_in, fixed_out = _fixed(contrasts, cells, np.arange(n)[None])
    given = from_index(joining.kind[contrasts.condition[cells]].repeat(fixed_in.shape[1]), 32)
    terms, which = distinct(np.hstack([fixed_in.reshape(-1, n), fixed_out.reshape(-1, n), given]))
    free, out, kind = ~terms[:, :n].T, terms[:, n : 2 * n].T, terms[:, 2 * n :] @ (1 << np.arange(32))
    last = joining.table.shape[1] - 1
    steps, logs = (
        np.where(out, float(last), free & joining.counted[:, None]),
        free * np.log(joining.scale)[:, None],
    )
    means = np.zeros((len(terms), layers[0].amounts.shape[1]))
    for layer in layers:
        sparse = layer.is_sparse(n)
        for piece in layer.pieces(len(terms) + (0 if sparse else n)):
            holds = piece.incidence(n, sparse)
            chances = joining.table[kind, np.minimum(holds @ steps, last).astype(int)]
            means += (chances * np.exp(holds @ logs) if logs.any() else chances).T @ piece.amounts
    return np.einsum("ct,ctm->cm", contrasts.sign[cells], means[which.reshape(len(cells), -1)])
