"""From a data frame and a specification to a design."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import coalval as cv
from coalval import Array
from coalval_regression.candidates import automatic_candidates, named_candidates
from coalval_regression.columns import Columns
from coalval_regression.design import Design
from coalval_regression.missing import complete_rows
from coalval_regression.moments import equivalent_rows, looks_like_moments
from coalval_regression.panel import Panel, periods
from coalval_regression.specification import Specification, as_names
from coalval_regression.variables import Variable

MOST_REGRESSORS = 2000
_LONG_PANEL = 30

Players = dict[Hashable, list[Variable]]


def _candidates(columns: Columns, spec: Specification) -> tuple[Variable, Players, list[Variable], list[str]]:
    """The target, the candidates, the columns that they come from, and notes."""
    target, players, notes = None, None, list[str]()
    if spec.formula is not None:
        from coalval_regression.formula import from_formula

        target, players, variables = from_formula(spec.formula, columns)
        if target is not None and spec.target is not None and columns.find([spec.target]) != [target.name]:
            raise cv.CoalvalError(
                f"The formula explains {target.name}, but --target is {spec.target}. Give one."
            )
    target = target or columns.variable(spec.target)
    if players is None:
        if spec.features is not None:
            variables, notes = named_candidates(columns, spec.features)
        else:
            roles = [
                getattr(spec, role)
                for role in spec.given("entity", "time", "cluster", "weights", "frequency")
            ]
            taken = [target.name, *columns.find([*roles, *as_names(spec.controls)])]
            grouped = [name for members in (spec.groups or {}).values() for name in as_names(members)]
            variables, notes = automatic_candidates(columns, target, taken, [*columns.categorical, *grouped])
        players = {variable.name: [variable] for variable in variables}
    if target.name in players and not spec.lags:
        raise cv.CoalvalError(f"{target.name!r} is the target, so it can be a feature only with --lags.")
    if both := [name for name in columns.find(spec.controls) if name in players or name == target.name]:
        raise cv.CoalvalError(f"{both[0]!r} is a control, so it cannot also be a candidate or the target.")
    if not players:
        raise cv.CoalvalError(" ".join(["There is no candidate variable.", *notes]))
    return target, players, variables, notes


def _with_lags(players: Players, target: Variable, panel: Panel, lags: int) -> Players:
    if lags >= (span := np.nanmax(panel.period, initial=0) + 1) or lags * len(players) > MOST_REGRESSORS:
        raise cv.CoalvalError(
            f"{lags} lags are too many for {len(players)} features and {span:,.0f} periods."
        )
    earlier = {lag: panel.earlier(lag) for lag in range(1, lags + 1)}
    lagged: Players = {}
    for name, variables in players.items():
        if name != target.name:
            lagged[name] = variables
        for lag, rows in earlier.items():
            if f"{name}_lag{lag}" in players:
                raise cv.CoalvalError(
                    f"A feature is already named {name}_lag{lag}. Rename it, or leave it out."
                )
            lagged[f"{name}_lag{lag}"] = [variable.lagged(lag, rows) for variable in variables]
    return lagged


def _grouped(players: Players, groups: Mapping[Hashable, Any]) -> tuple[Players, dict[Hashable, Players]]:
    """Each group takes the place of its first member."""
    home: dict[Hashable, Hashable] = {}
    for group, members in groups.items():
        if not as_names(members):
            raise cv.CoalvalError(f"The group {group!r} has no members.")
        for member in (cv.reading.find_name(name, players, "candidate") for name in as_names(members)):
            if home.setdefault(member, group) != group:
                raise cv.CoalvalError(
                    f"{member!r} is in two groups, {home[member]!r} and {group!r}. Choose one."
                )
    if clash := [group for group in groups if group in players and group not in home]:
        raise cv.CoalvalError(f"The group {clash[0]!r} has the name of another candidate. Rename it.")
    merged: Players = {}
    for name, variables in players.items():
        merged.setdefault(home.get(name, name), []).extend(variables)
    return merged, {
        group: {name: players[name] for name in players if home.get(name) == group} for group in groups
    }


def _outcome(target: Variable, rows: Array, family: str) -> tuple[Variable, list[str]]:
    """The target as its family needs it, and a note on how two categories were coded."""
    seen = np.unique(target.values[rows]) if family == "logistic" or target.levels else np.empty(0)
    if len(seen) > 2:
        problem = f"holds text with {len(seen):,} levels" if target.levels else f"has {len(seen):,} values"
        need = f"A {'logistic' if family == 'logistic' else 'text'} target takes two values"
        raise cv.CoalvalError(
            f"The target {target.name!r} {problem}. {need}: recode it as one outcome against the rest."
        )
    if len(seen):
        names = [target.levels[int(code)] if target.levels else f"{code:g}" for code in seen]
        coded = Variable(target.name, np.where(np.isnan(target.values), np.nan, target.values == seen[-1]))
        note = f"The outcome modelled is {target.name} = {names[-1]}"
        if family == "linear":
            return coded, [f"{note}, as a linear probability. For a logit, add --family logistic."]
        return coded, [] if names == ["0", "1"] else [f"{note}."]
    if family == "poisson" and target.values[rows].min() < 0:
        raise cv.CoalvalError(f"A Poisson target cannot be negative, and {target.name!r} is.")
    return target, []


def _usable_rows(
    required: list[Variable], present: list[Variable], spec: Specification, weights: list[Variable]
) -> tuple[Array, list[str]]:
    """The rows that are complete, have a positive weight and have their lags."""
    automatic = spec.features is None and spec.formula is None
    rows, notes = complete_rows(required + ([] if automatic else present), present if automatic else [])
    for variable in weights:
        rows = _kept(rows, variable.values[rows] > 0, f"whose {variable.name} is 0", notes)
    return rows, notes


def _kept(rows: Array, keep: Array, why: str, notes: list[str]) -> Array:
    if not keep.all():
        notes.append(f"Dropped {cv.counted((~keep).sum(), 'row')} {why}.")
    return rows[keep]


def _with_index(frame: pd.DataFrame, spec: Specification) -> pd.DataFrame:
    """Panels and series often come with their entity and time in the index."""
    roles = [getattr(spec, role) for role in spec.given("entity", "time", "cluster")]
    levels = [name for name in frame.index.names if name in roles and name not in frame]
    return frame.reset_index(levels) if levels else frame


def prepare(data: Any, spec: Specification) -> Design:
    """Choose and check the columns, and drop incomplete rows once for all models."""
    frame = _with_index(cv.reading.as_frame(data), spec)
    if spec.rows is not None:
        frame = equivalent_rows(frame, spec.rows)
        if spec.features is None:
            others = Columns(frame, spec).find([spec.target, *as_names(spec.controls)])
            spec = replace(spec, features=[name for name in frame if name not in others])
    elif looks_like_moments(frame):
        raise cv.CoalvalError(
            "This is a covariance or correlation matrix. Say how many rows it is of with --rows."
        )
    columns = Columns(frame, spec)
    target, players, sources, notes = _candidates(columns, spec)
    controls = [columns.variable(name) for name in columns.find(spec.controls)]
    codes = {role: columns.codes(getattr(spec, role)) for role in spec.given("entity", "time", "cluster")}
    weights = {
        role: columns.weights(getattr(spec, role), whole=role == "frequency")
        for role in spec.given("weights", "frequency")
    }
    required = [target, *controls, *codes.values(), *weights.values()]
    rows, dropped = _usable_rows(required, sources, spec, list(weights.values()))
    panel = None
    if "time" in codes:
        time = columns.column(spec.time)
        panel = Panel(
            codes["entity"].values if "entity" in codes else np.zeros(len(frame)), periods(time), time
        )
    if panel is not None and spec.lags:
        players = _with_lags(players, target, panel, spec.lags)
        lacking = np.any([np.isnan(v.values[rows]) for group in players.values() for v in group], axis=0)
        rows = _kept(rows, ~lacking, "for want of a lag", dropped)
    if len(rows) < 2:
        raise cv.CoalvalError(
            " ".join([f"Only {cv.counted(len(rows), 'complete row')}: too few to fit.", *dropped])
        )
    target, coding = _outcome(target, rows, spec.family)
    players, groups = _grouped(
        {k: [v.seen_in(rows) for v in group] for k, group in players.items()}, spec.groups or {}
    )
    # A single series has one row a period, and a period effect would fit it exactly.
    time_effects = codes["time"].seen_in(rows) if "time" in codes else None
    if time_effects is not None and not 1 < len(time_effects.levels or ()) <= len(rows) / 2:
        time_effects = None
    values = {role: variable.values for role, variable in {**codes, **weights}.items()}
    design = Design(
        target,
        players,
        rows,
        controls=[*(v.seen_in(rows) for v in controls), *([time_effects] if time_effects else [])],
        time_effects=time_effects is not None,
        absorbed=values.get("entity"),
        weights=values.get("weights"),
        copies=np.full(len(frame), spec.rows / len(frame)) if spec.rows else values.get("frequency"),
        clusters=values.get("cluster", values.get("entity")),
        panel=panel,
        groups=groups,
        from_moments=spec.rows is not None,
    )
    logs = [f"In natural logs: {cv.listing(columns.logged)}."] if columns.logged else []
    return replace(design, notes=(*notes, *dropped, *coding, *logs, *_checked(design, spec)))


def _checked(design: Design, spec: Specification) -> list[str]:
    """Refuse a design that is too large or has one cluster, and warn of Nickell's bias."""
    if (width := len(design.terms) - 1) > MOST_REGRESSORS:
        widest = max(design.variables, key=lambda variable: len(variable.terms))
        blame = f" ({len(widest.terms):,} for {widest.name})" if len(widest.terms) > 1 else ""
        raise cv.CoalvalError(
            f"The candidates, controls and time effects make {width:,} regressors{blame}, and the limit is "
            f"{MOST_REGRESSORS:,}. Name fewer in --features, or merge the levels of categorical ones."
        )
    if design.clusters is not None and np.ptp(design.clusters[design.rows]) == 0:
        raise cv.CoalvalError(
            f"{spec.cluster or spec.entity!r} has one value in the rows used. Leave it out."
        )
    if design.absorbed is None or not design.target_lags:
        return []
    length = len(design.rows) / len(np.unique(design.absorbed[design.rows]))
    bias = (
        f"With entity effects and {length:.1f} periods an entity, the lags of {design.target.name} are biased"
    )
    return [f"{bias} (Nickell bias): the panel is short."] if length < _LONG_PANEL else []
