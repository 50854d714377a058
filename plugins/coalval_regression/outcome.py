"""What ``select`` returns, and how it reads."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

import coalval as cv
from coalval.reporting import Table, percent
from coalval_regression.ranking import Importance
from coalval_regression.refit import Refit
from coalval_regression.shares import deciding_shares

_CRITERIA_A_TABLE = 5
_MOST_SETS = 4
_PERFECT = 1 - 1e-9


@dataclass(frozen=True, repr=False, eq=False)
class Selection(cv.reporting.Reportable):
    """Which variables to keep, and why.

    Attributes
    ----------
    result : Importance
        Every candidate's value and share.
    variables : DataFrame by candidate
        ``evidence`` and its Monte Carlo error; the posterior ``probability`` of being in the model;
        ``correlation`` with the target; the ``coefficient`` in the refitted model, or on joining it; and whether
        it is ``selected``.
    model : Refit
        The model refitted on the selected variables.
    inclusion_rate : float
        The fraction of candidates that belong in the model: the iteration's estimate under that rule, and
        otherwise the posterior mean.
    posterior : coalval.Posterior
        If Markov chains estimated it, its ``r_hat`` and ``converged`` say how well they agree.
    stand_ins : mapping
        For a kept variable, the dropped ones that are near-copies of it.
    """

    result: Importance
    variables: pd.DataFrame
    model: Refit
    rule: str
    inclusion_rate: float
    posterior: cv.Posterior
    stand_ins: dict[Hashable, list[Hashable]]
    remarks: tuple[str, ...]

    @property
    def selected(self) -> list[Hashable]:
        """The names to keep, in input order."""
        return list(self.variables.index[self.variables["selected"]])

    @property
    def evidence(self) -> pd.Series:
        """Each variable's D-value of the log posterior, under the posterior."""
        return self.variables["evidence"]

    def _described(self) -> pd.DataFrame:
        frame = self.variables.drop(columns="selected")
        coefficient, correlation = frame["coefficient"], frame["correlation"]
        frame["direction"] = np.select([coefficient > 0, coefficient < 0], ["positive", "negative"], "")
        frame["signs_disagree"] = (np.sign(coefficient) * correlation < -1e-12).to_numpy()
        return frame.assign(selected=self.variables["selected"])

    def to_frame(self) -> pd.DataFrame:
        """A row for each candidate and criterion, with the columns of the command line's CSV."""
        values, described = self.result.to_frame(), self._described()
        values["unbiased_share"] = self.result.unbiased_share.to_numpy()
        repeated = described.iloc[np.repeat(np.arange(len(described)), len(self.result.criteria))]
        return pd.concat([values, repeated.reset_index(drop=True)], axis=1)

    def _shares(self, criterion: str) -> pd.Series:
        one = self.result[criterion]
        return one.share if self.rule == "evidence" else deciding_shares(one)

    def _order(self) -> cv.Array:
        """Kept variables first, and each kind by its share."""
        return np.lexsort((-self._shares(self.result.criteria[0]).to_numpy(), ~self.variables["selected"]))

    def _tables(self) -> list[Table]:
        frame, criteria = self._described(), self.result.criteria
        names = {"variable": frame.index.map(str), "keep": np.where(frame["selected"], "yes", "no")}
        shares = {name: list(map(percent, self._shares(name))) for name in criteria}
        lone = {"share": shares[criteria[0]]} if len(criteria) == 1 else {}
        if lone and not self.result.exact:
            error = self.result.error("share" if self.rule == "evidence" else "unbiased_share")
            lone["± share"] = [f"{max(each, 1e-4):.2%}" if each else "0" for each in error]
        cells = pd.DataFrame({**names, **lone, "evidence": [f"{each:+z,.1f}" for each in frame["evidence"]]})
        if self.posterior.stderr is not None:
            cells["± evidence"] = [f"{max(each, 0.01):,.2f}" for each in self.posterior.stderr]
        cells["direction"] = self._directions()
        title = f"Keep {len(self.selected)} of {cv.counted(len(frame), 'variable')}"
        tables = [Table(title, cells.iloc[self._order()], left=("variable", "keep", "direction"))]
        for first in range(0, 0 if lone else len(criteria), _CRITERIA_A_TABLE):
            some = {name: shares[name] for name in criteria[first : first + _CRITERIA_A_TABLE]}
            by_criterion = pd.DataFrame({"variable": names["variable"], **some}).iloc[self._order()]
            tables.append(
                Table("Shares" if self.result.exact else "Estimated shares", by_criterion, ("variable",))
            )
        return tables

    def _directions(self) -> list[str]:
        """A two-level category's direction is that of its second level."""
        frame, players = self._described(), self.result.game.design.players.values()
        levels = (f" for {first.levels[-1]}" if first.levels else "" for first, *_ in players)
        return [
            direction and f"{direction}{level}{' *' * disagree}"
            for direction, level, disagree in zip(
                frame["direction"], levels, frame["signs_disagree"], strict=True
            )
        ]

    def _stand_in_notes(self) -> list[str]:
        sharing: dict[str, list[Hashable]] = {}
        for name, copies in self.stand_ins.items():
            sharing.setdefault(cv.listing(copies, 5), []).append(name)
        sets = [f"{cv.listing(kept, 5)} (kept) with {copies}" for copies, kept in sharing.items()]
        more = f"; and {len(sets) - _MOST_SETS:,} more sets" if len(sets) > _MOST_SETS else ""
        return (
            [f"Near-copies that stand in for each other: {'; '.join(sets[:_MOST_SETS])}{more}."]
            if sets
            else []
        )

    def _notes(self) -> list[str]:
        notes = [*self._stand_in_notes(), *self.remarks, *self.result.chance_notes()]
        if self._described()["signs_disagree"].any():
            notes.insert(0, "* Its coefficient and its correlation with the target have opposite signs.")
        if self.model.adjusted_r2 > _PERFECT:
            notes.append("The kept variables give the target exactly. Was one of them computed from it?")
        return notes

    def _closing(self) -> list[str]:
        """How the figures were computed, and what to keep."""
        posterior, how = self.posterior, cv.reporting.how_computed(self.result)
        if posterior.stderr is not None:
            verdict = (
                "converged" if posterior.converged else "did not converge, so other models may fit as well"
            )
            how = (
                f"Shares: {how[0].lower()}{how[1:]} Evidence: estimated by Markov chains, ± one standard error. "
                f"They {verdict} (R-hat {posterior.r_hat:.2f})."
            )
        elif not self.result.exact:
            how = f"Evidence: exact. Shares: {how[0].lower()}{how[1:]}"
        if not (kept := list(self.variables.index[self._order()[: len(self.selected)]])):
            return [how, "Keep none: no variable earns a place in the model."]
        return [how, f"Keep {cv.listing(kept)}, for an R² of {self.model.r2:.3f}."]

    def report(self) -> cv.reporting.Report:
        model, more = self.model.report(), self.result.supplement()
        notes = (*self._notes(), *more.notes, *self.result.notes, *self._closing())
        chain = {"r_hat": self.posterior.r_hat, "converged": self.posterior.converged}
        details = {
            **cv.reporting.details(self.result),
            **more.details,
            "rule": self.rule,
            "selected": self.selected,
            "inclusion_rate": self.inclusion_rate,
            "stand_ins": self.stand_ins,
            "chains": None if self.posterior.stderr is None else chain,
            "model": {**model.details, "terms": model.frame},
        }
        return cv.reporting.Report(
            (*self._tables(), *more.tables, *model.tables), notes, self.to_frame(), details
        )

    def views(self) -> dict[str, Callable[[], Figure]]:
        return self.result.views() | {"main": self.plot, "values": self.result.plot}

    def plot(self) -> Figure:
        """Bars of each variable's shares and evidence, dark for those that are kept."""
        from matplotlib.patches import Patch

        plots, criteria = cv.reporting.plots, self.result.criteria
        shown = self._order()[: plots.MOST_BARS]
        figure, panels = plots.bar_panels(self.variables.index[shown], len(criteria) + 1)
        colours = np.where(self.variables["selected"].to_numpy()[shown], plots.DARK, plots.LIGHT)
        bars = {f"share of {name} (%)": 100 * self._shares(name) for name in criteria}
        for panel, (name, figures) in zip(
            panels, {**bars, "evidence (log odds)": self.evidence}.items(), strict=True
        ):
            panel.barh(range(len(shown)), figures.to_numpy()[shown], color=colours)
            panel.set_xlabel(plots.label(name))
        keys = [Patch(color=plots.DARK, label="kept"), Patch(color=plots.LIGHT, label="dropped")]
        figure.legend(handles=keys, loc="outside lower center", ncols=2, frameon=False)
        cut = f" (the first {len(shown)} shown)" if len(shown) < len(self.variables) else ""
        figure.suptitle(f"Keep {len(self.selected)} of {cv.counted(len(self.variables), 'variable')}{cut}")
        return figure
