"""From a table of members to their power."""

from collections.abc import Callable, Hashable, Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval_voting import roll_call
from coalval_voting.game import HEADS, VotingGame
from coalval_voting.power import Power
from coalval_voting.rule import YES
from coalval_voting.weights import Quota, shown

_MARKS = {"yes": 1, "y": 1, "x": 1, "true": 1, "1": 1, "no": 0, "n": 0, "false": 0, "0": 0, "": 0}


def _column(table: pd.DataFrame, name: Hashable) -> Hashable:
    """Find a column. If a default one is absent, say how to choose another."""
    if name in ("name", "weight") and name not in map(cv.reading.folded, table):
        raise cv.CoalvalError(
            f"There is no column {name!r}. Say which holds the {name}s with --{name} ({name}= in a game or "
            f"in Python): {cv.listing(table, 30)}."
        )
    return cv.reading.find_name(name, table)


def _members(table: pd.DataFrame, name: Hashable) -> list[Hashable]:
    """The names, which may not be missing or differ in case and spaces alone."""
    in_index = name == "name" and "source" not in table.attrs and "name" not in map(cv.reading.folded, table)
    column = table.index.to_series() if in_index else table[_column(table, name)]
    cells, seen = column.tolist(), set[str]()
    for row, cell in enumerate(cells):
        if pd.isna(cell) is True:
            raise cv.CoalvalError(f"In {cv.reading.place(column, row)}, a name is missing.")
        if (key := cv.reading.folded(cell)) in seen:
            where = cv.reading.place(column, row)
            raise cv.CoalvalError(f"In {where}, {cell!r} is listed again. Give each member one row.")
        seen.add(key)
    return [each.strip() if isinstance(each, str) else each for each in cells]


def _marked(column: pd.Series) -> cv.Array:
    marks = column.map(
        lambda cell: _MARKS.get("" if pd.isna(cell) else cv.reading.folded(cell).removesuffix(".0"))
    )
    if marks.isna().any():
        raise cv.CoalvalError(f"In {cv.reading.place(column, marks.isna().argmax())}, write yes or no.")
    return marks.to_numpy(dtype=bool)


def read_body(
    table: pd.DataFrame,
    quota: Any = None,
    *,
    name: Hashable = "name",
    weight: Hashable = "weight",
    blocking_minority: int | None = None,
    veto: Any = None,
) -> VotingGame:
    """The game of a table. In a mapping of quotas, None stands for the column ``weight``."""
    players, known = _members(table, name), {cv.reading.folded(column): column for column in table}
    columns, quotas = dict[Any, Any](), dict[Any, Any]()
    for key, each in (quota if isinstance(quota, Mapping) else {None: quota}).items():
        if cv.reading.folded(key := weight if key is None else key) != HEADS or HEADS in known:
            cells = table[key := _column(table, key)]
            whole = cells.dtype.kind in "iu" and not cells.hasnans
            columns[key] = cells.to_numpy() if whole else cv.reading.numbers(cells, complete=True)
        if key in quotas:
            raise cv.CoalvalError(f"{key} has two quotas. Give it one.")
        quotas[key] = each
    veto = [veto] if isinstance(veto, str) else veto
    if veto is not None and len(veto) == 1 and (column := cv.reading.folded(next(iter(veto)))) in known:
        veto = [player for player, mark in zip(players, _marked(table[known[column]]), strict=True) if mark]
    weights = pd.DataFrame(columns, pd.Index(players, dtype=object))
    return VotingGame(weights, quotas, blocking_minority=blocking_minority, veto=veto)


def _own_chances(prior: cv.Prior | str | None, chances: Any) -> cv.Prior:
    """Independent votes, under any constraints that the prior has."""
    own = cv.priors.Independent(chances)
    if isinstance(prior, cv.priors.Constrained) and prior.default_base:
        return prior.on(own)
    if prior is not None:
        raise cv.CoalvalError(
            "Each member's probability of voting yes is itself a prior. Give only one of them."
        )
    return own


def _called(
    game: VotingGame,
    exact: Callable[[], cv.Array | None],
    sampled: Callable[[int, np.random.Generator], cv.Array],
    run: cv.Run,
) -> cv.Answer:
    """Exact figures if they are feasible, and otherwise estimates."""
    if run.method in ("auto", "exact") and (found := exact()) is not None:
        return cv.Answer({"value": found[:, None]}, 0)
    if run.method == "exact":
        raise cv.CoalvalError("No exact method is feasible for this body and prior. Use the method auto.")
    return cv.average(
        lambda count, rng: sampled(count, rng)[:, None, :, None],
        ["value"],
        game,
        run,
        len(game.players),
        "draws",
    )


def _ternary(game: VotingGame, fail_below: Any, prior: cv.Prior, run: cv.Run) -> Power:
    weights, n = game.weights, len(game.players)
    floor = Quota.of(fail_below).least(weights) if fail_below not in (0, "0") else 0
    if floor > next(quota for own, quota in game.rule.quotas if own is weights).least(weights):
        raise cv.CoalvalError(f"The level below which a bill fails, {fail_below}, cannot be above the quota.")
    events = roll_call.passed_failed_or_dropped(game.tests, weights.counts, floor)

    def exact() -> cv.Array | None:
        if type(prior) is cv.priors.Independent:
            yes = prior.chances(game.players)
        elif prior.binomial_mixture and type(prior) in (cv.priors.Binomial, cv.priors.Banzhaf):
            yes = np.full(n, getattr(prior, "p", 0.5))
        else:
            return None if (sizes := prior.log_sizes(n)) is None else roll_call.exact(events, None, sizes)
        return roll_call.exact(events, np.column_stack([1 - yes, 0 * yes, yes]))

    answer = _called(
        game,
        exact,
        lambda count, rng: roll_call.sampled(events, YES * prior.draw(count, game.players, rng), rng),
        run,
    )
    rule = f"Otherwise it fails with less than {shown(floor * weights.unit)} of the {weights.name}, or is dropped."
    return Power.of_calls(
        game,
        f"Ternary power under the {prior} prior",
        answer,
        (*game.notes, rule, *prior.notes(game.players)),
        prior,
        run,
    )


def _abstaining(game: VotingGame, prior: cv.Prior, run: cv.Run) -> Power:
    tests, n = game.rule.abstaining, len(game.players)
    if type(prior) is cv.priors.Banzhaf:
        title = "Banzhaf power with abstention"
        answer = _called(
            game,
            lambda: roll_call.exact_swings(tests),
            lambda count, rng: roll_call.sampled_swings(tests, rng.integers(3, size=(count, n))),
            run,
        )
    elif type(prior) is cv.priors.Shapley:
        title, events = "Roll-call power with abstention", roll_call.passed_or_failed(tests)
        answer = _called(
            game,
            lambda: roll_call.exact(events, np.full((n, 3), 1 / 3)),
            lambda count, rng: roll_call.sampled(events, rng.integers(3, size=(count, n)), rng),
            run,
        )
    else:
        raise cv.CoalvalError(f"With abstention the prior is shapley (a roll call) or banzhaf, not {prior}.")
    notes = (game.rule.words(game.players, abstention=True), "Yes, no and abstention are equally likely.")
    return Power.of_calls(game, title, answer, notes, prior, run)


def voting(
    body: Any,
    quota: Any = None,
    *,
    prior: cv.Prior | str | None = None,
    name: Hashable = "name",
    weight: Hashable = "weight",
    blocking_minority: int | None = None,
    veto: Any = None,
    probability: Any = None,
    fail_below: Any = None,
    abstention: bool = False,
    **options: Any,
) -> Power:
    """Each member's power in a voting body.

    Parameters
    ----------
    body : DataFrame, path, VotingGame, or weights as for ``VotingGame``
    quota, blocking_minority, veto
        As for ``VotingGame``. With a table, ``veto`` may also name a yes/no column.
    prior : Prior or str
        Shapley's, the default, gives the Shapley-Shubik index, and ``"banzhaf"`` gives Banzhaf's.
    name, weight : a table's columns
    probability : a column, a mapping or a list
        Each member's own chance of voting yes, in place of a prior.
    fail_below : number or text
        Gives the paper's ternary index: a bill with less yes weight fails, and one between this and the quota
        is dropped.
    abstention : bool
        Gives Felsenthal and Machover's index: by roll call or, under Banzhaf's prior, by his count.
    options
        Those of ``cv.value``.
    """
    rule: dict[str, Any] = {"blocking_minority": blocking_minority, "veto": veto}
    if isinstance(body, str | PathLike | pd.DataFrame):
        table = body if isinstance(body, pd.DataFrame) else cv.read_table(body, text=[str(name)])
        game = read_body(table, quota, name=name, weight=weight, **rule)
        if isinstance(probability, str):
            probability = cv.reading.numbers(table[cv.reading.find_name(probability, table)], complete=True)
    elif not isinstance(body, VotingGame):
        game = VotingGame(body, quota, **rule)
    elif quota is None and blocking_minority is None and veto is None:
        game = body
    else:
        raise cv.CoalvalError(
            "A VotingGame has its own rule. Leave out the quota, the blocking minority and the veto."
        )
    chosen = cv.as_prior(prior or "shapley") if probability is None else _own_chances(prior, probability)
    if abstention and fail_below is not None:
        raise cv.CoalvalError("Abstention and a third outcome are different games. Choose one.")
    if abstention:
        return _abstaining(game, chosen, cv.Run(**options))
    if fail_below is not None:
        return _ternary(game, fail_below, chosen, cv.Run(**options))
    return Power.of_result(cv.value(game, chosen, **options))
