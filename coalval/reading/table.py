"""The one reader of table files."""

import io
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterable
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import chardet
import numpy as np
import pandas as pd

from coalval.errors import CoalvalError, listing
from coalval.reading.cells import MISSING, decimal_mark, parsed
from coalval.reading.columns import folded
from coalval.reading.layout import find_layout

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_SNIFFED = 1 << 24
_PARSED_EXACTLY = 5_000_000
_TOTAL = re.compile(r"(grand |sub)?totals?\b.*|sum|summe|gesamt|insgesamt|totaal|totale|average|mean", re.I)


def read_table(
    path: str | PathLike[str],
    *,
    na: Iterable[str] = (),
    decimal: str | None = None,
    encoding: str | None = None,
    text: Collection[str] = (),
) -> pd.DataFrame:
    """Read a delimited text file, however it was saved. The frame's index is the file's line numbers.

    Parameters
    ----------
    path : path, or "-" for standard input
    na : further spellings of a missing value
    decimal, encoding : str, optional
        Needed only where the file is ambiguous.
    text : names of columns to keep exactly as written
    """
    name = "standard input" if path == "-" else str(path)
    if decimal not in (None, ".", ","):
        raise CoalvalError(f"The decimal mark must be . or , and not {decimal!r}.")
    try:
        with io.BytesIO(sys.stdin.buffer.read()) if path == "-" else Path(path).open("rb") as file:
            source = file if file.seekable() else io.BytesIO(file.read())
            frame = _tidied(_delimited(source, [*MISSING, *na], decimal, encoding, text))
    except OSError as error:
        raise CoalvalError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    except (UnicodeError, LookupError) as error:
        raise CoalvalError(f"Cannot read {name}: {error}. Name its encoding with --encoding.") from None
    except (CoalvalError, pd.errors.ParserError) as error:
        raise CoalvalError(f"Cannot read {name}: {error}") from None
    frame = frame.copy(deep=False)  # pandas 2 caches columns, which would not see the new attribute.
    frame.attrs["source"] = name
    return frame


def _delimited(
    file: BinaryIO, missing: list[str], decimal: str | None, encoding: str | None, text: Collection[str]
) -> pd.DataFrame:
    head = file.read(_SNIFFED)
    encoding = encoding or chardet.detect(head, max_bytes=_SNIFFED, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise CoalvalError("it is not a text file. Save it as CSV, or name its encoding with --encoding.")
    file.seek(0)
    with io.TextIOWrapper(file, encoding) as lines:
        layout = find_layout(lines)
        if not layout.lines:
            raise CoalvalError("it has a header but no rows.")
        names, literal = layout.names, {folded(name) for name in text}
        decimal = decimal or decimal_mark(layout.sample, names, layout.separator)
        lines.seek(0)
        for _ in range(layout.start):
            lines.readline()
        raw = [k for k, name in enumerate(names) if folded(name) in literal]
        frame = pd.read_csv(
            _Headed(layout.separator.join(map(str, range(len(names)))) + "\n", lines),
            sep=layout.separator,
            decimal=decimal,
            usecols=range(len(names)),
            index_col=False,
            dtype=dict.fromkeys(map(str, raw), object),
            keep_default_na=False,
            na_values={str(k): [""] if k in raw else missing for k in range(len(names))},
            skip_blank_lines=False,
            skipinitialspace=True,
            **_precision(len(layout.lines) * len(names)),
        )
    for k, dtype in enumerate(frame.dtypes):
        if k not in raw and not pd.api.types.is_numeric_dtype(dtype):
            frame[str(k)] = parsed(frame[str(k)], decimal, missing)
    frame.columns, frame.index = names, pd.Index(layout.lines, name="line")
    return frame


def _precision(cells: int) -> dict[str, str]:
    """Before 3.1, pandas' default parser loses up to four digits. Its exact one is slow, and its legacy one
    is within a few units in the last place."""
    if tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1):
        return {}
    return {"float_precision": "round_trip" if cells < _PARSED_EXACTLY else "legacy"}


class _Headed(io.TextIOBase):
    """A stream with a line put in front. pandas sizes a table by its first line, which may be blank or short."""

    def __init__(self, header: str, rest: io.TextIOBase) -> None:
        self._header, self._rest = header, rest

    def read(self, size: int | None = -1) -> str:
        header, self._header = self._header, ""
        return header + self._rest.read(-1 if size is None else size)


def _tidied(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop empty rows, empty columns and row names; refuse repeated names and a row of totals."""
    names = list(frame.columns)
    if repeated := [name for name, count in Counter(filter(None, names)).items() if count > 1]:
        raise CoalvalError(f"more than one column is named {listing(map(repr, repeated))}. Rename one.")
    filled = np.zeros(len(frame), dtype=bool)
    for _, column in frame.items():
        filled |= column.notna().to_numpy()
    frame = frame if filled.all() else frame[filled]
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


def _refuse_totals(frame: pd.DataFrame) -> None:
    if len(frame) < 4:
        return
    numeric = [column for _, column in frame.items() if pd.api.types.is_numeric_dtype(column)]
    words = [column for _, column in frame.items() if not pd.api.types.is_numeric_dtype(column)]
    for end in (-1, 0):
        with np.errstate(invalid="ignore"):
            ends = [(float(c.iloc[end]), c) for c in numeric if pd.notna(c.iloc[end])]
            adds_up = sum(
                own != 0 and abs(c.sum() - 2 * own) <= 1e-3 * abs(own) and (c != 0).sum() > 2
                for own, c in ends
            )
        labels = [(column, column.iloc[end]) for column in words if isinstance(column.iloc[end], str)]
        called_total = any(
            _TOTAL.fullmatch(word.strip(": ")) and (c == word).sum() == 1 for c, word in labels
        )
        if (called_total and (end or adds_up)) or (not labels and adds_up >= max(2, 0.6 * len(ends))):
            raise CoalvalError(f"line {frame.index[end]} is a row of totals, not data. Remove it.")
