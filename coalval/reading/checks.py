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
_MEAN = re.compile(r"average|avg\.?|mean|mittelwert|durchschnitt|moyenne|promedio|gemiddelde", re.I)
_SUMMARY = re.compile(rf"{_TOTAL}|{_MEAN.pattern}", re.I)
_HINT = re.compile(rf"\b({_TOTAL}|all|overall|итого|всего|razem)\b|合計|合计|总计", re.I)
_ROUNDED, _SUMMARY_ROWS = 1e-2, 6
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
    for row in (_end_total(numeric, words, len(frame)), _subtotal(numeric, words), _means(numeric, words)):
        if row is not None:
            raise CoalvalError(
                f"{frame.index.name} {frame.index[row]} is a row of totals or averages, not data. Remove it, "
                "or if it is data, move or rename it."
            )
    # One holder may have exactly half of the votes, so a name and a single sum prove nothing.
    named = len(frame) > 4 and len(numeric) == 1 and words and "+" not in str(words[0].iloc[-1])
    if named and _adds_up(numeric[0][-1], numeric[0][:-1], 1e-9):
        remark(
            f"The last {frame.index.name}, {frame.index[-1]}, holds the sum of those above it. It was read as "
            "data. If it is a total, remove it."
        )


def _adds_up(total: float, parts: np.ndarray, within: float = 1e-3) -> bool:
    with np.errstate(invalid="ignore", over="ignore"):
        return bool(abs(np.nansum(parts) - total) < within * abs(total) and np.count_nonzero(parts) > 1)


def _end_total(numeric: list[np.ndarray], words: list[pd.Series], rows: int) -> int | None:
    """The last or first row, if its label or its figures show that it sums up the others."""
    for end, rest in ((-1, slice(-1)), (0, slice(1, None))) if rows > 2 else ():
        present = [column for column in numeric if not np.isnan(column[end])]
        labels = [(column, column.iloc[end]) for column in words if isinstance(column.iloc[end], str)]
        lone = [word.strip(" :*") for column, word in labels if (column == word).sum() == 1]
        hinted = any(map(_HINT.search, lone))
        adding = sum(_adds_up(each[end], each[rest], _ROUNDED if hinted else 1e-3) for each in present)
        if (end and any(map(_SUMMARY.fullmatch, lone))) or (adding and hinted):
            return end
        # A few rows can add up by chance, and a coalition may be worth the sum of its members.
        enough = rows > (7 if labels else 3) and not any("+" in word for word in lone)
        if enough and adding >= max(2, 0.6 * len(present)):
            return end
        if end and 0 < adding == len(present) and not labels and adding < len(numeric) + len(words):
            return end  # Nothing but sums, beside empty cells.
    return None


def _subtotal(numeric: list[np.ndarray], words: list[pd.Series]) -> int | None:
    """The first row that is called a total, and is the sum of the rows above it."""
    for column in (each for each in words if len(each) <= _MOST_SEARCHED):
        if labels := [word for word in column.unique() if isinstance(word, str) and _HINT.search(word)]:
            row = int(column.isin(labels).argmax())
            adding = sum(_adds_up(each[row], each[:row]) for each in numeric)
            # Early in a table one column adds up easily, as the row numbers 1, 2, 3 do.
            plain = row > 5 or _SUMMARY.fullmatch(column.iloc[row].strip(" :*"))
            if adding > (0 if plain else len(numeric) / 2):
                return row
    return None


def _means(numeric: list[np.ndarray], words: list[pd.Series]) -> int | None:
    """A row of averages that others follow, such as one of standard deviations."""
    for column in words:
        for row in range(max(3, len(column) - _SUMMARY_ROWS), len(column)):
            word = column.iloc[row]
            if (
                not (isinstance(word, str) and _MEAN.fullmatch(word.strip(" :*")))
                or (column == word).sum() > 1
            ):
                continue
            if any(_adds_up(c[row] * np.isfinite(c[:row]).sum(), c[:row], _ROUNDED) for c in numeric):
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
