"""Showing results in a terminal, a notebook, a file or a plot."""

lazy from . import plots
lazy from .numbers import number_format, percent, significant
lazy from .report import Report, Reportable, Table, column
lazy from .values import details, how_computed

__all__ = [
    "Report",
    "Reportable",
    "Table",
    "column",
    "details",
    "how_computed",
    "number_format",
    "percent",
    "plots",
    "significant",
]
