"""A report as an Excel workbook, in which text is never a formula."""

import re
from pathlib import Path
from typing import Any

from coalval.errors import CoalvalError
from coalval.reporting.formats import plain, printable
from coalval.reporting.report import Report

_FIGURE = re.compile(r"[-+]?\d[\d,]*(\.\d+)?(%?)")
_MOST_ROWS = (1 << 20) - 1


def write_workbook(report: Report, path: Path) -> None:
    """A sheet of every row at full precision, one for each table as it is printed, and one of notes."""
    from openpyxl import Workbook
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    if len(report.frame) > _MOST_ROWS:
        raise CoalvalError(
            f"A sheet holds {_MOST_ROWS:,} rows, and there are {len(report.frame):,}. Write .csv."
        )
    book, bold = Workbook(write_only=True), Font(bold=True)

    def add(name: str, frame: Any, title: str = "") -> Any:
        sheet = book.create_sheet(name)
        for k, (header, cells) in enumerate(frame.head(200).items(), 1):
            longest = max(len(each) for each in (str(header), *cells) if isinstance(each, str))
            sheet.column_dimensions[get_column_letter(k)].width = min(max(longest + 2, 12), 60)
        sheet.freeze_panes = "A3" if title else "A2"
        for row in ([title], frame) if title else (frame,):
            sheet.append([_cell(sheet, str(each), font=bold) for each in row])
        return sheet

    sheet = add("Results", report.frame)
    for row in report.frame.itertuples(index=False):
        sheet.append([_cell(sheet, each) for each in map(plain, row)])
    for number, table in enumerate(report.tables, 1):
        sheet = add(f"Table {number}", table.cells, table.title)
        makers = [_cell if name in table.left else _figure for name in table.cells]
        for row in table.cells.itertuples(index=False):
            sheet.append([make(sheet, each) for make, each in zip(makers, row, strict=True)])
    sheet = book.create_sheet("Notes")
    for note in report.notes:
        sheet.append([_cell(sheet, note)])
    book.save(path)


def _cell(sheet: Any, content: Any, **style: Any) -> Any:
    from openpyxl.cell import WriteOnlyCell

    is_text = not (content is None or isinstance(content, int | float))
    if not (is_text or style):
        return content
    cell = WriteOnlyCell(sheet, printable(str(content)) if is_text else content)
    if is_text:  # openpyxl takes a leading = for a formula, and Excel does so again when a cell is edited.
        cell.data_type, cell.quotePrefix = "s", cell.value.startswith(tuple("=+-@"))
    for name, each in style.items():
        setattr(cell, name, each)
    return cell


def _figure(sheet: Any, text: str) -> Any:
    """A printed figure as a number that shows the same digits."""
    if not (found := _FIGURE.fullmatch(text)):
        return _cell(sheet, text)
    number = float(text.rstrip("%").replace(",", "")) / (100 if found[2] else 1)
    return _cell(sheet, number, number_format="#,##0" + re.sub(r"\d", "0", found[1] or "") + found[2])
