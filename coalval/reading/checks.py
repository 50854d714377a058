"""Checking that a table is the one that the user meant, whatever file it came from."""

import re
from collections import Counter
from itertools import compress

import numpy as np
import pandas as pd

from coalval.errors import CoalvalError, listing, remark

_TOTAL = (
    r"(grand |sub-?|sous-)?totals?|sum|(zwischen|gesamt)?summe|gesamt|insgesamt|totaal|totale|totalt|suma"
)
_SUMMARY = re.compile(rf"{_TOTAL}|average|mean", re.I)
_HINT = re.compile(rf"\b({_TOTAL}|all|overall)\b", re.I)
_SHORT, _MOST_SEARCHED = 5000, 100_000
_CODES = (9, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9998, 9999, 99999)
_LONGEST_SCALE = 10
_ON_A_SCALE = {*range(_LONGEST_SCALE + 1), *_CODES}


def tidied(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop empty rows, empty columns and row names; refuse repeated names and a row of totals."""
    names = list(frame.columns)
    if repeated := [name for name, count in Counter(filter(None, names)).items() if count > 1]:
        raise CoalvalError(f"more than one column is named {listing(map(repr, repeated))}. Rename one.")
    filled = np.zeros(len(frame), dtype=bool)
    for _, column in frame.items():
        if (filled := filled | column.notna().to_numpy()).all():
            break
    else:
        frame = frame[filled]
    if frame.empty:
        raise CoalvalError("it has a header but no rows.")
    _refuse_totals(frame)
    for k, name in enumerate(names[1:], 1):
        if not name and frame.iloc[:, k].notna().any():
            raise CoalvalError(f"column {k + 1} has data but no name. Name it in the header.")
    if not names[0] and frame.iloc[:, 0].dropna().duplicated().any():
        frame.columns = ["Unnamed: 0", *names[1:]]
    if "" in frame:
        del frame[""]
    return frame


def _numeric(frame: pd.DataFrame) -> dict[str, np.ndarray]:
    """The numeric columns. A small table is converted whole, which is far quicker if it is wide."""
    chosen = [dtype.kind in "fiu" for dtype in frame.dtypes]
    if len(frame) <= _SHORT:
        return dict(
            zip(frame.columns[chosen], frame.loc[:, chosen].to_numpy(float, na_value=np.nan).T, strict=True)
        )
    return {name: np.asarray(column) for name, column in compress(frame.items(), chosen)}


def _refuse_totals(frame: pd.DataFrame) -> None:
    numeric = list(_numeric(frame).values())
    words = [frame.iloc[:, k] for k, dtype in enumerate(frame.dtypes) if dtype.kind == "O"]
    for row in (_end_total(numeric, words, len(frame)), _subtotal(numeric, words)):
        if row is not None:
            raise CoalvalError(
                f"{frame.index.name} {frame.index[row]} is a row of totals, not data. Remove it."
            )


def _adds_up(total: float, parts: np.ndarray) -> bool:
    with np.errstate(invalid="ignore", over="ignore"):
        return bool(abs(np.nansum(parts) - total) < 1e-3 * abs(total) and np.count_nonzero(parts) > 1)


def _end_total(numeric: list[np.ndarray], words: list[pd.Series], rows: int) -> int | None:
    """The last or first row, if its label or its figures show that it sums up the others."""
    for end, rest in ((-1, slice(-1)), (0, slice(1, None))) if rows > 2 else ():
        present = [column for column in numeric if not np.isnan(column[end])]
        adding = sum(_adds_up(column[end], column[rest]) for column in present)
        labels = [(column, column.iloc[end]) for column in words if isinstance(column.iloc[end], str)]
        lone = [word.strip(" :*") for column, word in labels if (column == word).sum() == 1]
        if (end and any(map(_SUMMARY.fullmatch, lone))) or (adding and any(map(_HINT.search, lone))):
            return end
        # A few rows can add up by chance, and a coalition may be worth the sum of its members.
        enough = rows > (7 if labels else 3) and not any("+" in word for word in lone)
        if enough and adding >= max(2, 0.6 * len(present)):
            return end
    return None


def _subtotal(numeric: list[np.ndarray], words: list[pd.Series]) -> int | None:
    """The first row that is called a total, and is the sum of the rows above it."""
    for column in (each for each in words if len(each) <= _MOST_SEARCHED):
        labels = [word for word in column.unique() if isinstance(word, str) and _HINT.search(word)]
        row = int(column.isin(labels).argmax())
        if labels and any(_adds_up(each[row], each[:row]) for each in numeric):
            return row
    return None


def _short_scale(values: np.ndarray) -> bool:
    """A glance that clears nearly every column."""
    return all(each != each or abs(each) in _ON_A_SCALE for each in values.tolist())


def point_out_codes(frame: pd.DataFrame, source: str) -> None:
    """Remark on values such as a 99 among ratings of 1 to 5."""
    found: dict[float, list[str]] = {}
    for name, values in _numeric(frame).items():
        if not _short_scale(values[:50]):
            continue
        seen = pd.unique(values)
        coded, scale = seen[np.isin(np.abs(seen), _CODES)], seen[np.abs(seen) <= _LONGEST_SCALE]
        scale = scale[np.abs(scale) != 9]
        if len(scale) < 2 or (scale % 1).any() or len(coded) + len(scale) < np.isfinite(seen).sum():
            continue
        for code in coded:
            apart = code < 0 <= scale.min() or abs(code) > 2 * np.abs(scale).max()
            if apart and len(values) >= 10 and (where := values == code).mean() < 0.4:
                place = f"{frame.index.name} {frame.index[where.argmax()]}"
                found.setdefault(code, []).append(
                    f"{name} ({place}; the scale is {scale.min():g} to {scale.max():g})"
                )
    for code, places in found.items():
        remark(
            f"In {source}, {code:g} stands far outside the scale of {listing(places, 4)}. It was read as a number. "
            f"If it marks a missing value, add --na {listing(f'{each:g}' for each in found).replace(' ', '')}."
        )
