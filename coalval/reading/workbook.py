"""Tables in spreadsheets."""

from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from coalval.errors import CoalvalError, listing, remark
from coalval.reading.cells import Spelling, as_text
from coalval.reading.columns import find_name
from coalval.reading.header import extent, find_header
from coalval.reading.layout import SAMPLE, TAIL, footnotes

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_workbook(file: BinaryIO, spelling: Spelling, sheet: str | int | None, merges: bool) -> pd.DataFrame:
    """Read one sheet, in a format that may tell its ``merges``. The frame's index is the sheet's row numbers."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(file)
        load = partial(book.get_sheet_by_name, load_merged_cells=merges)
        chosen = _first_table(book, load) if sheet is None else load(_named(sheet, book.sheet_names))
    except CalamineError as error:
        raise CoalvalError(f"it is damaged, protected or no workbook ({error}). Save it again.") from None
    cells = np.array(chosen.to_python(), dtype=object)
    top, left = chosen.start or (0, 0)
    # A label that is merged down a column belongs to each of those rows.
    for (first, column), (last, end) in chosen.merged_cell_ranges if merges else ():
        if column == end and first >= top and 0 <= column - left < chosen.width and first - top < len(cells):
            cells[first - top : last - top + 1, column - left] = cells[first - top, column - left]
    records = [(top + k + 1, list(map(as_text, row))) for k, row in enumerate(cells[:SAMPLE])]
    start, names = find_header(records, "row", ragged=False)
    names += [""] * (chosen.width - len(names))
    tail = [(top + k + 1, list(map(as_text, cells[k]))) for k in range(start - top, len(cells))[-TAIL:]]
    rows = pd.RangeIndex(start + 1, footnotes(tail, "row") or top + len(cells) + 1, name="row")
    frame = pd.DataFrame(cells[start - top :][: len(rows)], rows, dtype=object)
    return spelling.typed(frame.set_axis(names, axis=1))


def _named(sheet: str | int, names: list[str]) -> Any:
    if str(sheet) not in names and str(sheet).isdigit() and 0 < int(sheet) <= len(names):
        return names[int(sheet) - 1]
    return find_name(str(sheet), names, "sheet")


def _first_table(book: Any, load: Callable[[str], Any]) -> Any:
    """The first visible sheet with a table in it, which passes over a cover or a page of notes."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    wanted = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    names = [each.name for each in book.sheets_metadata if (each.typ, each.visible) == wanted]
    if len(names) == 1:
        return load(names[0])
    for name in names:
        sheet = load(name)
        head = sheet.to_python(nrows=SAMPLE)
        if sum(extent(list(map(as_text, row))) > 1 for row in head) > 1:
            others = listing(each for each in names if each != name)
            remark(f"Read the sheet {name!r}. To read another ({others}), name it with --sheet.")
            return sheet
    raise CoalvalError(f"no sheet holds a table. Choose among {listing(book.sheet_names)} with --sheet.")
