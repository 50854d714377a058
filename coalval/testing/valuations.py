"""Is a valuation well formed, and do the engines give it the figures that it defines?"""

import math
from collections.abc import Hashable, Iterable

import numpy as np

from coalval.coalitions import Array, Players, as_players, to_index
from coalval.engines.planner import value
from coalval.games.table import TableGame
from coalval.priors import Independent, Shapley
from coalval.testing.comparing import every_coalition, require, require_close
from coalval.valuation import Contrast, Term, Valuation


def check_valuation(valuation: Valuation, players: int | Iterable[Hashable] = 5, *, seed: int = 0) -> None:
    """Check a valuation on up to 16 players: its table of contrasts, and its figures on a random game."""
    players = as_players(players)
    everyone, table = every_coalition(players), valuation.contrasts(players)
    require(table, "contrasts must give at least one contrast.")
    for key, contrast in table.items():
        _check_contrast(key, contrast, players, len(valuation.row_names))
    require(valuation.contrasts(players) == table, "contrasts must give the same table each time.")
    rows = tuple(dict.fromkeys(row for row, _ in table))
    require(tuple(valuation.rows(players)) == rows, "rows must list the rows of contrasts, in their order.")
    rng = np.random.default_rng(seed)
    game = TableGame(rng.normal(size=(len(everyone), 2)), players, ["first", "second"])
    for prior in (Shapley(), Independent(rng.uniform(0.2, 0.8, len(players)).tolist())):
        result = value(game, prior, valuation=valuation, method="exact", progress=False)
        chances = np.exp(prior.log_weight(everyone, players))
        for (row, column), contrast in table.items():
            found = result.answer.columns[column][rows.index(row)]
            expected = _by_definition(contrast, game, everyone, chances)
            require_close(found, expected, 1e-8, f"The {column} of {row!r}", "its contrast")
        result.report()


def _check_contrast(key: object, contrast: Contrast, players: Players, levels: int) -> None:
    if not (isinstance(key, tuple) and len(key) == 2 and isinstance(key[1], str)):
        raise AssertionError(f"Each key of contrasts must be (row, column name), not {key!r}.")
    require(
        levels == 1 or (isinstance(key[0], tuple) and len(key[0]) == levels),
        f"The row {key[0]!r} must be a tuple with a label for each of row_names.",
    )
    require(
        isinstance(contrast, Contrast) and all(isinstance(term, Term) for term in contrast.terms),
        f"{key!r} must be a Contrast of Terms.",
    )
    require(all(math.isfinite(term.sign) for term in contrast.terms), f"{key!r} must have finite signs.")
    moves = [names for term in contrast.terms for names in (term.add, term.drop)]
    for names in (contrast.given_in, contrast.given_out, *moves):
        require(
            not isinstance(names, str) and set(names) <= set(players),
            f"{key!r} must name players in a tuple, not {names!r}.",
        )
    require(not set(contrast.given_in) & set(contrast.given_out), f"{key!r} has a player both in and out.")


def _by_definition(contrast: Contrast, game: TableGame, everyone: Array, chances: Array) -> Array:
    def among(names: Players) -> Array:
        return np.array([player in names for player in game.players])

    meets = everyone[:, among(contrast.given_in)].all(axis=1)
    meets &= ~everyone[:, among(contrast.given_out)].any(axis=1)
    total = np.zeros(game.values.shape)
    for term in contrast.terms:
        total += term.sign * game.values[to_index(everyone & ~among(term.drop) | among(term.add))]
    return np.average(total, axis=0, weights=chances * meets)
