"""A report as text, CSV or JSON. In each, users' names stay plain text."""

import io
import json
import math
import re
import shutil
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from coalval.reporting.report import Report

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def printable(text: str) -> str:
    """Text with the control characters, which a terminal would obey, spelled out."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def as_text(report: Report) -> str:
    """Tables and notes, wrapped to the terminal."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    page = io.StringIO()
    width = min(max(shutil.get_terminal_size().columns, 80), 100)
    console = Console(file=page, width=width, color_system=None, force_jupyter=False, legacy_windows=False)
    for table in report.tables:
        grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for name in table.cells.columns:
            words = name in table.left
            header = Text(printable(str(name)))
            grid.add_column(header, justify="left" if words else "right", overflow="fold", no_wrap=not words)
        for row in table.cells.itertuples(index=False):
            grid.add_row(*(Text(printable(cell)) for cell in row))
        console.print(Text(printable(table.title)))
        # Words may wrap, but figures that need more than the terminal's width get it.
        lengths = [max(map(len, [str(name), *table.cells[name]])) for name in table.cells]
        least = sum(
            2 + (min(n, 14) if name in table.left else n)
            for name, n in zip(table.cells, lengths, strict=True)
        )
        console.width = max(width, least)
        console.print(grid, "", sep="\n")
        console.width = width
    for note in report.notes:
        console.print(Text(printable(note)))
    return "".join(line.rstrip() + "\n" for line in page.getvalue().rstrip().splitlines())


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def as_csv(report: Report) -> str:
    """The rows at full precision. An apostrophe leads any name that a spreadsheet would run as a formula."""
    frame = report.frame.rename(columns=_inert)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = frame[name].map(_inert)
    return frame.to_csv(index=False, lineterminator="\n")


def plain(item: Any) -> Any:
    """Anything in a report, as what JSON can hold."""
    if isinstance(item, pd.DataFrame):
        return plain(item.to_dict("records"))
    if isinstance(item, Mapping | pd.Series):
        return {str(key): plain(each) for key, each in item.items()}
    if isinstance(item, list | tuple | np.ndarray):
        return [plain(each) for each in item]
    if isinstance(item, np.generic):
        return plain(item.item())
    return None if item is pd.NA or (isinstance(item, float) and not math.isfinite(item)) else item


def as_json(report: Report) -> str:
    """The details, the rows and the notes. An undefined figure is null."""
    document = plain({**report.details, "rows": report.frame, "notes": report.notes})
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False, default=str) + "\n"
