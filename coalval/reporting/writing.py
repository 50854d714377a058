"""Choosing a report's format by name, or by a file's ending."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from coalval.reporting.files import REPORT_FILES, check_destination, replace_file
from coalval.reporting.formats import as_csv, as_json, as_text
from coalval.reporting.markup import as_latex, as_markdown
from coalval.reporting.page import as_page
from coalval.reporting.report import Report
from coalval.reporting.workbook import write_workbook

FORMATS: dict[str, Callable[[Report], str]] = {
    "table": as_text,
    "csv": as_csv,
    "json": as_json,
    "md": as_markdown,
    "tex": as_latex,
}


def write_report(
    report: Report, path: Path, views: Mapping[str, Callable[[], Any]], about: str = "", command: str = ""
) -> None:
    """Write a file whole or not at all. A page also shows the plots, what it is ``about`` and the command."""
    check_destination(path, REPORT_FILES, ())
    kind = path.suffix.lower().removeprefix(".").replace("txt", "table")
    if kind == "xlsx":
        replace_file(path, lambda draft: write_workbook(report, draft))
    else:
        text = as_page(report, views, about, command) if kind == "html" else FORMATS[kind](report)
        replace_file(path, lambda draft: draft.write_text(text, encoding="utf-8", errors="replace"))
