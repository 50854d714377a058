"""Where the table is in a text file: its separator, its header and its rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import TextIO

from coalval.errors import CoalvalError

_SAMPLE = 500
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Layout:
    """``names`` has "" for an unnamed column, ``start`` is how many lines precede the data, and ``lines``
    numbers every record from there on. ``sample`` holds the first records' cells."""

    separator: str
    names: list[str]
    start: int
    lines: list[int]
    sample: list[list[str]]


def _extent(cells: list[str]) -> int:
    """How many cells there are up to the last one that holds anything."""
    return next((k for k in range(len(cells), 0, -1) if cells[k - 1].strip()), 0)


def _usual(counts: Iterable[int]) -> tuple[int, int]:
    """The commonest count above zero, the larger on a tie, and how often it occurs."""
    tally = Counter(count for count in counts if count)
    return max(tally.items(), key=lambda item: item[::-1], default=(0, 0))


def _records(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's last line number and its cells."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield reader.line_num, cells


def _separator(head: list[str]) -> str:
    def evenness(separator: str) -> int:
        try:
            width, rows = _usual(len(cells) for _, cells in _records(head, separator) if _extent(cells))
        except csv.Error:
            return 0
        return rows if width > 1 else 0

    # A comma comes last, because it loses a tie: decimal commas also occur once a cell.
    best = max("\t;|,", key=evenness)
    return best if evenness(best) else ","


def _header(records: list[tuple[int, list[str]]]) -> tuple[int, list[str]]:
    """Skip titles and blank lines: the header is the first record that is as wide as the table."""
    filled = [(line, [cell.strip() for cell in cells[: _extent(cells)]]) for line, cells in records]
    filled = [(line, cells) for line, cells in filled if cells]
    if not filled:
        raise CoalvalError("it is empty. It needs a header row and then the data.")
    width, _ = _usual(len(cells) for _, cells in filled)
    place = next(k for k, (_, cells) in enumerate(filled) if len(cells) >= width)
    line, names = filled[place]
    numbers = [name for name in names if _NUMBER.fullmatch(name)]
    if numbers and place and len(filled[place - 1][1]) == width - 1 > 1:
        first = [cells[0] for _, cells in filled[place:]]
        if len(set(first)) < len(first) or any(_NUMBER.fullmatch(c) and not c.isdigit() for c in first):
            raise CoalvalError(
                f"line {filled[place - 1][0]} names {width - 1} of {width} columns. Name each."
            )
        return filled[place - 1][0], ["", *filled[place - 1][1]]  # R's write.table leaves row names no cell.
    if len(numbers) == len(names) and not (all(map(str.isdigit, names)) and len(set(names)) == len(names)):
        raise CoalvalError(f"line {line} holds numbers, not column names. Add a header row.")
    return line, names


def _record_lines(text: TextIO, separator: str, start: int, width: int) -> list[int]:
    """Number the records, and refuse any whose cells would land in the wrong columns."""
    lines, number, rest = [], start, islice(text, start, None)
    for line in rest:
        number += 1
        lines.append(number)
        if '"' not in line and line.count(separator) == width - 1:
            continue
        spanned, cells = next(_records(chain([line], rest), separator), (1, []))
        if _extent(cells) > width or (len(cells) < width and _extent(cells)):
            count = max(_extent(cells), min(len(cells), width))
            raise CoalvalError(
                f"line {number} has {count} cells, and the header has {width}. Mend or remove that line; "
                f"a cell that holds {separator!r} needs double quotes around it."
            )
        number += spanned - 1
    return lines


def find_layout(text: TextIO) -> Layout:
    """Read a text file through once. An error's message is worded to follow the file's name."""
    head = list(islice(text, _SAMPLE))
    separator = _separator(head)
    try:
        records = list(_records(head, separator))
        start, names = _header(records)
        text.seek(0)
        lines = _record_lines(text, separator, start, len(names))
    except csv.Error as error:
        raise CoalvalError(f"it is not a well-formed text table ({error}). Look for an open quote.") from None
    return Layout(separator, names, start, lines, [cells for line, cells in records if line > start])
