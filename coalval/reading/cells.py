"""Numbers and missing values, as people write them."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from coalval.errors import CoalvalError
from coalval.reading.columns import folded

MISSING = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "#N/A", "#NA", "#NULL!")
# Among words these may be real categories, such as a garage type of "None".
_MISSING_AMONG_NUMBERS = {
    *(".", "..", "...", "-", "--", "–", "—", "?", "na", "n.a.", "n.a", "n/a", "nan", "null", "none", "nil"),
    *("missing", "\\n", "#n/a", "#nv", "#div/0!", "#value!", "#num!", "#ref!"),
}
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_DECORATION = re.compile(r"^([-+]?)\s*[$€£¥]\s*|\s*[$€£¥]$")


def _pattern(decimal: str) -> re.Pattern[str]:
    point, group = re.escape(decimal), "[" + {".": ",", ",": "."}[decimal] + "'’ \u00a0\u202f]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    return re.compile(rf"[-+]?(({whole}({point}\d*)?|{point}\d+)(e[-+]?\d+)?|inf|infinity)", re.IGNORECASE)


_NUMBER = {decimal: _pattern(decimal) for decimal in ".,"}


def _bare(cell: str) -> str:
    return _DECORATION.sub(lambda found: found[1] or "", cell.strip().replace("−", "-"))


def decimal_mark(sample: Iterable[Iterable[str]], names: list[str], separator: str) -> str:
    """The file's decimal mark, from the cells that can be read in only one way."""
    votes, doubtful = {".": 0, ",": 0}, None
    for cells in sample:
        for name, cell in zip(names, cells, strict=False):
            if "." not in cell and "," not in cell:
                continue
            cell = _bare(cell).rstrip("% ")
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


def parsed(column: pd.Series, decimal: str, missing: Iterable[str]) -> pd.Series:
    """A column of text as numbers, as tidied words, or, if it is mostly numbers, as a mixture of the two."""
    codes, cells = pd.factorize(column)
    absent = set(missing)
    words = [None if (word := str(cell).strip()) in absent else word for cell in cells]
    numbers = [None if word is None else _number(word, decimal) for word in words]
    gaps = [word is None or word.lower() in _MISSING_AMONG_NUMBERS for word in words]
    counts = np.bincount(codes[codes >= 0], minlength=len(cells))
    numeric = np.array([number is not None for number in numbers], dtype=bool)
    others = ~numeric & ~np.array(gaps, dtype=bool)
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
