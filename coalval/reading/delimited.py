"""Tables in text files."""

import io
from pathlib import Path
from typing import Any, BinaryIO

import chardet
import pandas as pd

from coalval.errors import CoalvalError
from coalval.reading.cells import Spelling, decimal_mark, parsed
from coalval.reading.layout import Layout, find_layout

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_SNIFFED = 1 << 24


def read_delimited(
    file: BinaryIO, spelling: Spelling, encoding: str | None, path: Path | None
) -> pd.DataFrame:
    """Read CSV or TSV, from a ``path`` if it can be opened again. The frame's index is the file's line numbers."""
    head = file.read(_SNIFFED)
    encoding = encoding or chardet.detect(head, max_bytes=_SNIFFED, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise CoalvalError(
            "it is not a text file. If it is, name its encoding with --encoding. A file in another format needs "
            "that format's ending, such as .xlsx."
        )
    file.seek(0)
    with io.TextIOWrapper(file, encoding) as lines:
        layout = find_layout(lines)
        if not len(layout.lines):
            raise CoalvalError("it has a header but no rows.")
        names, missing = layout.names, spelling.missing
        raw = {k for k, name in enumerate(names) if spelling.is_text(name)}
        decimal = spelling.decimal or decimal_mark(layout.sample, names, layout.separator, raw)
        frame = pd.read_csv(
            **_source(lines, layout, path),
            sep=layout.separator,
            decimal=decimal,
            index_col=False,
            dtype=dict.fromkeys(map(str, raw), object),
            keep_default_na=False,
            na_values={str(k): [""] if k in raw else missing for k in range(len(names))} if raw else missing,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    for k, dtype in enumerate(frame.dtypes):
        if k not in raw and not pd.api.types.is_numeric_dtype(dtype):
            frame[str(k)] = parsed(frame[str(k)], decimal, missing)
    frame.columns, frame.index = names, pd.Index(layout.lines, name="line")
    return frame


def _source(lines: io.TextIOWrapper, layout: Layout, path: Path | None) -> dict[str, Any]:
    """Where pandas finds the records, under numbers for names. From a path it reads several times as fast."""
    numbers = list(map(str, range(len(layout.names))))
    lines.seek(0)
    if path is not None and layout.even and layout.start == 1:
        rest = {"names": numbers, "skiprows": 1, "encoding": lines.encoding, "compression": None}
        return {"filepath_or_buffer": path.absolute(), **rest}
    for _ in range(layout.start):
        lines.readline()
    headed = _Headed(layout.separator.join(numbers) + "\n", lines)
    return {"filepath_or_buffer": headed, "usecols": range(len(numbers)), "nrows": len(layout.lines)}


class _Headed(io.TextIOBase):
    """A stream with a line put in front. pandas sizes a table by its first line, which may be blank or short."""

    def __init__(self, header: str, rest: io.TextIOBase) -> None:
        self._header, self._rest = header, rest

    def read(self, size: int | None = -1) -> str:
        header, self._header = self._header, ""
        return header + self._rest.read(-1 if size is None else size)
