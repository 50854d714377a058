"""What a result has to say, apart from any format."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
lazy from matplotlib.figure import Figure


@dataclass(frozen=True)
class Table:
    """A table for people: its cells are finished text. Columns named in ``left`` hold words, not numbers."""

    title: str
    cells: pd.DataFrame
    left: tuple[str, ...] = ()


@dataclass(frozen=True)
class Report:
    """Tables and notes for people, and the same result at full precision for programs.

    ``frame`` is the CSV. JSON holds ``details``, the rows of ``frame`` and the notes.
    """

    tables: tuple[Table, ...]
    notes: tuple[str, ...]
    frame: pd.DataFrame
    details: Mapping[str, Any] = field(default_factory=dict)


class Reportable(ABC):
    """A result that prints itself in a terminal and a notebook, and that a command can return."""

    @abstractmethod
    def report(self) -> Report:
        """Tables and notes."""

    def views(self) -> dict[str, Callable[[], Figure]]:
        """The plots that suit this result, by name. The first is ``plot()``."""
        return {"main": self.plot} if hasattr(self, "plot") else {}

    def write(self, path: str | PathLike[str]) -> None:
        """Write a .csv, .json, .txt, .md, .tex, .html or .xlsx file, whole or not at all."""
        from coalval.reporting.writing import write_report

        write_report(self.report(), Path(path), self.views())

    def __repr__(self) -> str:
        from coalval.reporting.formats import as_text

        return as_text(self.report()).rstrip()

    def _repr_html_(self) -> str:
        from coalval.reporting.page import as_html

        return as_html(self.report())


def column(name: str, meaning: str) -> property:
    """A result's attribute that gives a copy of one column of its ``frame``."""
    return property(lambda self: self.frame[name].copy(), doc=meaning)
