"""The synergy game u(S) = v(S) − v(S's left) − v(S's right) + v(∅): its mean, and each member's value in it."""

from collections.abc import Hashable, Iterable
from typing import Any

import coalval as cv
from coalval_synergy.sides import Sides

TOTAL = "total"


class Synergy(cv.Valuation):
    """The expected synergy of two sides, in the row ``"total"``, and each member's D-value in the synergy game."""

    title, lead_rows = "Synergy", 1
    notes = (
        "The total is what the sides' coalitions make together beyond what they make apart. A member's value is what "
        "it adds to that; those do not sum to the total.",
    )

    def __init__(self, left: cv.Players, right: cv.Players) -> None:
        if both := [name for name in left if name in right]:
            raise cv.CoalvalError(f"A player can be on one side only. On both: {cv.listing(both)}.")
        if TOTAL in (*left, *right):
            raise cv.CoalvalError(f"The name {TOTAL!r} is taken by the expected synergy. Rename that player.")
        self._left, self._right = tuple(left), tuple(right)

    def contrasts(self, players: cv.Players) -> dict[tuple[Hashable, str], cv.Contrast]:
        left, right = self._left, self._right
        whole = (cv.Term(1), cv.Term(-1, drop=right), cv.Term(-1, drop=left), cv.Term(1, drop=left + right))
        table: dict[tuple[Hashable, str], cv.Contrast] = {(TOTAL, "value"): cv.Contrast(whole)}
        for own, other in ((left, right), (right, left)):
            for cell, contrast in cv.DValue().contrasts(own).items():
                apart = (cv.Term(-term.sign, term.add, term.drop + other) for term in contrast.terms)
                table[cell] = cv.Contrast((*contrast.terms, *apart))
        return table


class _Merger(cv.Result):
    def conclusion(self) -> str:
        one = self[self.criteria[0]]
        total, error = one.value[TOTAL], one.stderr[TOTAL]
        if abs(total) <= 1.96 * error + 1e-9 * one.value.abs().max():
            return f"The merger {'makes no' if self.exact else 'shows no clear'} difference."
        size = cv.reporting.number_format([total], [error])(abs(total))
        return f"Together the sides make {size} {'more' if total > 0 else 'less'} than apart, on average."


def _within(prior: cv.Prior, side: cv.Players, players: cv.Players) -> cv.Prior:
    """A prior that was given for both sides, on one of them."""
    if isinstance(prior, cv.priors.Independent):
        return cv.priors.Independent(prior.chances(players)[[players.index(name) for name in side]].tolist())
    if prior.log_sizes(len(side)) is None:
        raise cv.CoalvalError(
            f"{prior} does not say how each side forms alone. Give left_prior and right_prior."
        )
    return prior


def synergy(
    game: cv.Game,
    left: Iterable[Hashable],
    right: Iterable[Hashable],
    *,
    prior: cv.Prior | str = "shapley",
    left_prior: cv.Prior | str | None = None,
    right_prior: cv.Prior | str | None = None,
    **options: Any,
) -> cv.Result:
    """Value the merger of two sides.

    Parameters
    ----------
    left, right : names
    prior : Prior or str
        How coalitions form inside each side: a prior on size, or ``Independent``. If it is ``Constrained``, its
        constraints hold across both sides.
    left_prior, right_prior : Prior or str, optional
        Any prior over one side's members, in place of ``prior``.
    options
        Those of ``cv.value``.
    """
    first, second = (cv.reading.find_members(side, game.players) for side in (left, right))
    valuation, shared = Synergy(first, second), cv.as_prior(prior)
    base = shared.base if isinstance(shared, cv.priors.Constrained) else shared
    one, other = (
        _within(base, side, game.players) if own is None else cv.as_prior(own)
        for side, own in ((first, left_prior), (second, right_prior))
    )
    sides = Sides(first, one, second, other)
    joint = shared.on(sides) if isinstance(shared, cv.priors.Constrained) else sides
    found = cv.value(game, joint, valuation=valuation, **options)
    return _Merger(game, found.question, found.answer)
