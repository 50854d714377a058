"""Numbers and missing values, as people write them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from coalval.errors import CoalvalError, remark
from coalval.reading.columns import folded

MISSING = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "#N/A", "#NA", "#NULL!")
# Among words these may be real categories, such as a garage type of "None".
_MISSING_AMONG_NUMBERS = {
    *(".", "..", "...", "-", "--", "–", "—", "?", "na", "n.a.", "n.a", "n/a", "nan", "null", "none", "nil"),
    *("missing", "\\n", "#n/a", "#nv", "#div/0!", "#value!", "#num!", "#ref!"),
}
_MOST_CATEGORIES = 20_000
_PLAIN_SIGNS = str.maketrans("−．，", "-.,")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_WITH_UNIT = re.compile(r"[-+−]?[\d.,]*\d(\s[^\d]{1,12}|[kmc]?[gml]|°[CF]?)")
_DECORATION = re.compile(r"^([-+]?)\s*[$€£¥]\s*|\s*[$€£¥]$")


def _pattern(decimal: str) -> re.Pattern[str]:
    point, group = re.escape(decimal), "[" + {".": ",", ",": "."}[decimal] + "'’ \u00a0\u202f]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    return re.compile(rf"[-+]?(({whole}({point}\d*)?|{point}\d+)(e[-+]?\d+)?|inf|infinity)", re.IGNORECASE)


_NUMBER = {decimal: _pattern(decimal) for decimal in ".,"}


def as_text(cell: Any) -> str:
    """A typed cell as a text file would spell it."""
    return repr(float(cell)).removesuffix(".0") if isinstance(cell, float) else str(cell)


def is_gap(word: str) -> bool:
    """Whether a word among numbers stands for a missing one."""
    return word.lower() in _MISSING_AMONG_NUMBERS


def _bare(cell: str) -> str:
    return _DECORATION.sub(lambda found: found[1] or "", cell.strip().translate(_PLAIN_SIGNS))


def decimal_mark(
    sample: Iterable[Iterable[str]], names: list[str], separator: str, skipped: Collection[int]
) -> str:
    """The file's decimal mark, from the cells that can be read in only one way, outside the ``skipped`` columns."""
    votes, doubtful = {".": 0, ",": 0}, None
    for cells in sample:
        for k, (name, cell) in enumerate(zip(names, cells, strict=False)):
            if ("." not in cell and "," not in cell) or k in skipped:
                continue
            cell = _bare(cell).rstrip("% ")
            cell = cell[: found.start(1)] if (found := _WITH_UNIT.fullmatch(cell)) else cell
            if _EITHER_WAY.fullmatch(cell) and separator != ",":
                doubtful = doubtful or (name, cell)
            elif marks := [mark for mark in ".," if _NUMBER[mark].fullmatch(cell)]:
                votes[marks[0]] += 1
        if max(votes.values()) > 2000:
            break
    if doubtful and not any(votes.values()):
        raise CoalvalError(
            f"column {doubtful[0]!r} holds {doubtful[1]}, whose mark may be for decimals or for thousands. "
            "Say which mark is the decimal one with --decimal . or --decimal ,"
        )
    return "," if votes[","] > (0 if separator == "," else votes["."]) >= votes["."] else "."


def _number(cell: str, decimal: str) -> float | None:
    text = _bare(cell)
    scale, text = (100, text[:-1].rstrip()) if text.endswith("%") else (1, text)
    if not _NUMBER[decimal].fullmatch(text):
        return None
    return float(re.sub(rf"[^\w+\-{decimal}]", "", text).replace(",", ".")) / scale


def _one_spelling(words: list[str | None], counts: Iterable[int]) -> list[str | None]:
    """Give "Yes", "yes" and "yes." their commonest spelling. Short codes, such as genotype Aa, keep their case."""

    def key(word: str) -> str:
        plain = folded(word).rstrip(".")
        return plain if len(plain) > 2 or plain == "no" else word

    usual = {key(word): word for _, word in sorted((n, w) for n, w in zip(counts, words, strict=True) if w)}
    return [word and usual[key(word)] for word in words]


def _is_word(cell: Any, decimal: str) -> bool:
    return isinstance(cell, str) and _number(cell, decimal) is None and not _WITH_UNIT.fullmatch(cell)


def _unit(words: list[str | None]) -> str:
    """The unit that follows the number in most of a column's distinct cells, as in ``39.1 mm``; or nothing."""
    first = words[:200]
    units = Counter(found[1] for word in first if word and (found := _WITH_UNIT.fullmatch(word)))
    return next((unit for unit, count in units.items() if count > max(2, len(first) / 2)), "")


def parsed(column: pd.Series, decimal: str, missing: Iterable[str]) -> pd.Series:
    """A column of text as numbers, as tidied words, or, if it is mostly numbers, as a mixture of the two."""
    codes, cells = pd.factorize(column)
    absent = set(missing)
    if len(cells) > _MOST_CATEGORIES and all(_is_word(cell, decimal) for cell in cells[:: len(cells) // 200]):
        return column.mask(column.isin(absent))  # Names or free text, with no spellings to merge.
    words = [None if (word := as_text(cell).strip().rstrip("\0")) in absent else word for cell in cells]
    unit = _unit(words)
    numbers = [
        None if word is None else _number(word.removesuffix(unit), decimal if isinstance(cell, str) else ".")
        for word, cell in zip(words, cells, strict=True)
    ]
    gaps = [word is None or is_gap(word) for word in words]
    counts = np.bincount(codes[codes >= 0], minlength=len(cells))
    numeric = np.array([number is not None for number in numbers], dtype=bool)
    others = ~numeric & ~np.array(gaps, dtype=bool)
    if counts[numeric].sum() < counts[others].sum():
        # A column pasted from elsewhere may have the other decimal mark throughout.
        mark = "," if decimal == "." else "."
        if all(gap or _number(str(word), mark) is not None for word, gap in zip(words, gaps, strict=True)):
            example = words[int(others.argmax())]
            remark(f"A column with cells such as {example} was read with {mark!r} as its decimal mark.")
            return parsed(column, mark, absent)
    values: list = _one_spelling(words, counts)
    if {word.lower() for word, gap in zip(words, gaps, strict=True) if word and not gap} == {"true", "false"}:
        values = [
            None if gap else float(str(w).lower() == "true") for w, gap in zip(words, gaps, strict=True)
        ]
        others[:] = False
    elif counts[numeric].sum() >= counts[others].sum():
        values = [
            word if other else number for word, number, other in zip(words, numbers, others, strict=True)
        ]
    cleaned = np.array([np.nan if value is None else value for value in (*values, None)], dtype=object)
    found = pd.Series(cleaned[codes], column.index, dtype=object)
    return found if others.any() else found.astype(float)


@dataclass(frozen=True)
class Spelling:
    """What the user has said about a file's cells: ``read_table``'s ``na``, ``decimal`` and ``text``."""

    codes: tuple[str, ...]
    decimal: str | None
    text: frozenset[str] | None

    @classmethod
    def of(cls, na: Iterable[object], decimal: str | None, text: Collection[str] | Literal[True]) -> Self:
        if decimal not in (None, ".", ","):
            raise CoalvalError(f"The decimal mark must be . or , and not {decimal!r}.")
        codes = tuple(map(str, na)) if isinstance(na, Iterable) and not isinstance(na, str) else (str(na),)
        return cls(codes, decimal, None if text is True else frozenset(map(folded, text)))

    @property
    def missing(self) -> list[str]:
        return [*MISSING, *self.codes]

    def is_text(self, name: str) -> bool:
        """Whether a column is kept exactly as written."""
        return self.text is None or folded(name) in self.text

    def typed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Read cells that have types, among which text may still spell a number or a missing value."""
        names, loose = list(frame.columns), {}
        for k in [k for k, dtype in enumerate(frame.dtypes) if dtype.kind == "O" or self.is_text(names[k])]:
            column = frame.iloc[:, k]
            if self.is_text(names[k]):
                frame.isetitem(k, column.astype(object).map(as_text, na_action="ignore").where(column != ""))
            elif not isinstance(column.dtype, pd.CategoricalDtype):
                cells = column.to_numpy(dtype=object, na_value=np.nan, copy=True)
                if pd.api.types.infer_dtype(cells) == "mixed":  # Such as lists, which cannot be compared.
                    cells = np.array([c if np.isscalar(c) else str(c) for c in cells], dtype=object)
                cells[cells == ""] = np.nan
                if pd.api.types.infer_dtype(cells) in ("floating", "integer", "mixed-integer-float"):
                    frame.isetitem(k, cells.astype(float))
                else:
                    loose[k] = pd.Series(cells, frame.index, dtype=object)
        words = [islice((cell for cell in each if isinstance(cell, str)), 2000) for each in loose.values()]
        rows = zip_longest(*words, fillvalue="")
        decimal = self.decimal or decimal_mark(rows, [names[k] for k in loose], "", ())
        for k, column in loose.items():
            frame.isetitem(k, parsed(column, decimal, self.missing))
        return frame

    def without_codes(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Blank the numbers that were declared missing, however they are spelt: 99, 99.0 or 99,00."""
        codes = [number for code in self.codes if (number := _number(code, ".")) is not None]
        for k, (_, column) in enumerate(frame.items() if codes else ()):
            if column.dtype.kind in "fiu" and (coded := column.isin(codes)).any():
                frame.isetitem(k, column.astype(float).mask(coded))
        return frame
