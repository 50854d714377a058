"""The one reader of table files."""

import io
import sys
from collections.abc import Collection, Iterable
from os import PathLike
from pathlib import Path
from typing import BinaryIO, Literal

import pandas as pd

from coalval.errors import CoalvalError
from coalval.reading.cells import Spelling
from coalval.reading.checks import point_out_codes, tidied
from coalval.reading.delimited import read_delimited
from coalval.reading.typed import TYPED_FILES, read_typed
from coalval.reading.workbook import WORKBOOKS, read_workbook

MOST_BYTES, MOST_WORKBOOK_BYTES = 8 << 30, 300 << 20


def read_table(
    path: str | PathLike[str],
    *,
    na: Iterable[object] = (),
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    text: Collection[str] | Literal[True] = (),
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Stata, SPSS or Parquet file, however it was saved.

    The frame's index is the file's line or row numbers. What a user should know about the file is said in a
    ``CoalvalWarning``.

    Parameters
    ----------
    path : path, or "-" for standard input
    na : further spellings of a missing value
    decimal, encoding : str, optional
        Needed only where the file is ambiguous.
    sheet : a workbook's sheet, by its name or its number from 1
    text : names of columns to keep exactly as written, or True for all
    """
    name = "standard input" if path == "-" else str(path)
    spelling, ending = Spelling.of(na, decimal, text), Path(path).suffix.lower()
    try:
        with io.BytesIO(sys.stdin.buffer.read()) if path == "-" else Path(path).open("rb") as opened:
            file = opened if opened.seekable() else io.BytesIO(opened.read())
            _require_size(file, MOST_WORKBOOK_BYTES if ending in WORKBOOKS else MOST_BYTES)
            if ending in WORKBOOKS:
                frame = read_workbook(file, spelling, sheet, merges=ending != ".ods")
            elif sheet is not None:
                raise CoalvalError("it is not a workbook, so it has no sheets. Leave out --sheet.")
            elif ending in TYPED_FILES:
                frame = read_typed(Path(path), spelling)
            else:
                frame = read_delimited(
                    file, spelling, encoding, Path(path) if path != "-" and file is opened else None
                )
        frame = tidied(spelling.without_codes(frame))
    except OSError as error:
        raise CoalvalError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    except (UnicodeError, LookupError) as error:
        raise CoalvalError(f"Cannot read {name}: {error}. Name its encoding with --encoding.") from None
    except (CoalvalError, pd.errors.ParserError) as error:
        raise CoalvalError(f"Cannot read {name}: {error}") from None
    point_out_codes(frame, name)
    frame.attrs["source"] = name
    return frame


def _require_size(file: BinaryIO, most: int) -> None:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    if not size:
        raise CoalvalError("it is empty. It needs a header row and then the data.")
    if size > most:
        raise CoalvalError(
            f"it has {size >> 20:,} MB, and the limit for its format is {most >> 20:,} MB. Save only the columns "
            "that you need, or load it in Python and pass the DataFrame."
        )
