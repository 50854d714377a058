"""Time in a panel or a series: which row comes before which (section 5.1)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

import coalval as cv
from coalval import Array


def _as_dates(column: pd.Series) -> pd.Series | None:
    """A time column as dates, unless it is a plain count such as a year."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if pd.api.types.is_datetime64_any_dtype(column):
        return column
    if cv.reading.holds_words(column):
        text = column.astype(str).where(column.notna())
        quarter = text.str.extract(r"^(\d{4})\W?[qQ]([1-4])$")
        text = text.where(
            quarter[0].isna(),
            quarter[0] + "-" + quarter[1].map({"1": "01", "2": "04", "3": "07", "4": "10"}).astype(str),
        )
        text = text.str.replace(r"^(\d{4})[mM](\d\d?)$", r"\1-\2", regex=True)
        dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
        if (wrong := np.flatnonzero(dates.isna() & column.notna())).size:
            raise cv.CoalvalError(
                f"In {cv.reading.place(column, wrong[0])}, {column.iloc[wrong[0]]!r} is not a time that can be "
                "put in order. Write times as numbers, or like 2020-03-31, 2020-03 or 2020Q1."
            )
        return dates
    seen = np.unique(cv.reading.numbers(column.dropna()))
    for digits, pattern in ((6, "%Y%m"), (8, "%Y%m%d")):
        if len(seen) and seen[0] / 10 ** (digits - 1) >= 1.8 and seen[-1] / 10 ** (digits - 1) < 2.2:
            dates = pd.to_datetime(
                pd.to_numeric(column).map("{:.0f}".format), format=pattern, errors="coerce"
            )
            if dates.count() == column.count():
                return dates
    return None


def _ticks(column: pd.Series) -> Array:
    """Times as numbers on an even scale: months, working days or seconds for dates."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.cat.ordered and cv.reading.holds_words(column.astype(object)):
            return np.where(column.isna(), np.nan, column.cat.codes)
        column = column.astype(object)
    if (dates := _as_dates(column)) is None:
        return cv.reading.numbers(column)
    months = (dates.dt.year * 12 + dates.dt.month).to_numpy(dtype=float)
    gaps = dates.dropna().drop_duplicates().sort_values().diff().dropna()
    if (gaps >= pd.Timedelta(days=26)).all() and pd.Series(months).nunique() == dates.nunique():
        return months
    if (gaps < pd.Timedelta(hours=23)).any():
        return ((dates - dates.min()) / pd.Timedelta(seconds=1)).to_numpy(dtype=float)
    days = ((dates.dt.tz_localize(None).dt.normalize() - pd.Timestamp("1970-01-05")).dt.days).to_numpy(
        dtype=float
    )
    return days // 7 * 5 + days % 7 if np.nanmax(days % 7) < 5 else days


def periods(column: pd.Series) -> Array:
    """Each row's period, counted in the data's own step, so that a gap in time is a gap in the count."""
    ticks = _ticks(column)
    seen = np.unique(ticks[~np.isnan(ticks)])
    if len(seen) < 2:
        return ticks * 0
    gaps = np.diff(seen)
    if (seen % 1 == 0).all():
        return (ticks - seen[0]) / np.gcd.reduce(gaps.astype(np.int64))
    # Fractions of a year, such as 1990.083, are rounded, so each gap is counted on its own.
    counts = np.append(0, np.round(gaps / gaps[gaps < 1.5 * gaps.min()].mean()).cumsum())
    return np.where(np.isnan(ticks), np.nan, counts[np.searchsorted(seen, ticks) % len(seen)])


@dataclass(frozen=True, eq=False)
class Panel:
    """Each row's entity code and period, NaN where unknown. ``time`` is the user's column, for messages."""

    entity: Array
    period: Array
    time: pd.Series

    @cached_property
    def _index(self) -> tuple[Array, pd.MultiIndex]:
        known = np.flatnonzero(~np.isnan(self.entity + self.period))
        index = pd.MultiIndex.from_arrays([self.entity[known], self.period[known]])
        if not index.is_unique:
            again = known[index.duplicated().argmax()]
            raise cv.CoalvalError(
                f"In {cv.reading.place(self.time, again)}, the time {self.time.iloc[again]} occurs again for the "
                "same entity, so lags are ambiguous. Keep one row a period, or name the --entity."
            )
        return known, index

    def earlier(self, lag: int) -> Array:
        """For each row, the position of its entity's row ``lag`` periods before; −1 if there is none."""
        known, index = self._index
        found = index.get_indexer(pd.MultiIndex.from_arrays([self.entity[known], self.period[known] - lag]))
        earlier = np.full(len(self.period), -1)
        earlier[known] = np.where(found < 0, -1, known[found])
        return earlier
