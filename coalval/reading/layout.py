"""Where the table is in a file: its separator, its header, its rows and the notes beneath it."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import TextIO

import numpy as np

from coalval.errors import CoalvalError, counted, remark
from coalval.reading.cells import is_gap

SAMPLE, TAIL = 500, 30
_BLOCK = 4096
MOST_COLUMNS = 50_000
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")

_NAME = re.compile(r"[^\W\d]{4}")
_NOTE = re.compile(r"(sources?|notes?|quellen?|anmerkung(en)?|fuente|nota|fonte|bron) ?:|[#*©]+ ", re.I)


@dataclass(frozen=True)
class Layout:
    """``names`` has "" for an unnamed column, ``start`` is how many lines precede the data, and ``lines``
    numbers every record from there on. ``sample`` holds the first records' cells. The file is ``even`` if
    all that follows the header is records of the header's width."""

    separator: str
    names: list[str]
    start: int
    lines: np.ndarray
    sample: list[list[str]]
    even: bool


def extent(cells: list[str]) -> int:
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
            width, rows = _usual(len(cells) for _, cells in _records(head, separator) if extent(cells))
        except csv.Error:
            return 0
        return rows if width > 1 else 0

    # A comma comes last, because it loses a tie: decimal commas also occur once a cell.
    best = max("\t;|,", key=evenness)
    return best if evenness(best) else ","


def _is_title(records: list[tuple[int, list[str]]]) -> bool:
    """Whether a record as wide as the table is a title with commas, because the next names the numeric columns."""
    if len(records) < 3 or len(names := records[1][1]) < len(records[0][1]) or not all(names[1:]):
        return False
    rows = [cells for _, cells in records[2:] if len(cells) == len(names)]
    numeric = [
        name for k, name in enumerate(names) if rows and all(_NUMBER.fullmatch(row[k]) for row in rows)
    ]
    return bool(numeric) and all(_NAME.match(name) and not is_gap(name) for name in numeric)


def find_header(records: list[tuple[int, list[str]]], unit: str, ragged: bool) -> tuple[int, list[str]]:
    """Skip titles and blank lines: the header is the first record that is as wide as the table.

    Only in a ``ragged`` format can a header lack a cell for the first column.
    """
    filled = [(line, [cell.strip() for cell in cells[: extent(cells)]]) for line, cells in records]
    filled = [(line, cells) for line, cells in filled if cells]
    if not filled:
        raise CoalvalError("it is empty. It needs a header row and then the data.")
    width, _ = _usual(len(cells) for _, cells in filled)
    place = next(k for k, (_, cells) in enumerate(filled) if len(cells) >= width)
    while _is_title(filled[place : place + 8]):
        place += 1
    line, names = filled[place]
    numbers = [name for name in names if _NUMBER.fullmatch(name)]
    if len(names) > MOST_COLUMNS:
        raise CoalvalError(f"it has {len(names):,} columns, and the limit is {MOST_COLUMNS:,}. Keep fewer.")
    above = filled[place - 1][1] if place else []
    if numbers and sum(map(bool, above)) > max(1, width / 2) and (not ragged or len(above) < width - 1):
        raise CoalvalError(f"{unit} {filled[place - 1][0]} names {len(above)} of {width} columns. Name each.")
    if numbers and len(above) == width - 1 > 1:
        first = [cells[0] for _, cells in filled[place:]]
        if len(set(first)) < len(first) or any(_NUMBER.fullmatch(c) and not c.isdigit() for c in first):
            raise CoalvalError(
                f"line {filled[place - 1][0]} names {width - 1} of {width} columns. Name each."
            )
        return filled[place - 1][0], ["", *filled[place - 1][1]]  # R's write.table leaves row names no cell.
    if len(numbers) == len(names) and not (all(map(str.isdigit, names)) and len(set(names)) == len(names)):
        raise CoalvalError(f"{unit} {line} holds numbers, not column names. Add a header row.")
    return line, names


def footnotes(tail: list[tuple[int, list[str]]], unit: str) -> int | None:
    """Where the notes under a table start, given its last records: at "Source:", or at lone cells after a gap."""
    first = None
    for k, (line, cells) in reversed(list(enumerate(tail))):
        marked = bool(cells and _NOTE.match(cells[0].strip())) and not any(map(_NUMBER.fullmatch, cells[2:]))
        if extent(cells) > 1 and not (marked and ":" in cells[0]):
            break
        after_gap = k > 0 and not extent(tail[k - 1][1]) and any(extent(each) > 1 for _, each in tail[:k])
        if extent(cells) and (marked or (after_gap and " " in cells[0].strip())):
            first = line
    if first is not None:
        remark(f"Left out the notes under the table, from {unit} {first} on.")
    return first


def _is_regular(block: list[str], separator: str, width: int) -> bool:
    """Whether each line is one whole record of the right width. This clears most of a file without a Python loop."""
    if '"' not in "".join(block):
        return set(map(str.count, block, repeat(separator))) == {width - 1}
    try:
        widths = list(map(len, csv.reader(block, delimiter=separator, skipinitialspace=True, strict=True)))
    except csv.Error:
        return False
    return len(widths) == len(block) and set(widths) == {width}


def _record_lines(text: TextIO, separator: str, start: int, width: int) -> tuple[np.ndarray, bool]:
    """Number the records, say whether the file is even, and refuse any whose cells would land in the wrong columns."""
    numbered, number, rest = [np.arange(0)], start, islice(text, start, None)
    tail: deque[tuple[int, list[str]]] = deque(maxlen=TAIL)
    ragged: list[tuple[int, int]] = []
    even = True
    while len(ragged) <= TAIL and (block := list(islice(rest, _BLOCK))):
        stop, lines = number + len(block), []
        if _is_regular(block, separator, width) and len(block) > TAIL:
            numbered.append(np.arange(number, stop - TAIL) + 1)
            number, block = stop - TAIL, block[-TAIL:]  # These may be notes, if the file ends here.
        before = number
        for spanned, cells in _records(chain(block, rest), separator):
            lines.append(number + 1)
            tail.append((number + 1, cells))
            even &= len(cells) == width
            if len(cells) != width and (extent(cells) > width or (len(cells) < width and extent(cells))):
                ragged.append((number + 1, max(extent(cells), min(len(cells), width))))
            if (number := before + spanned) >= stop:
                break
        numbered.append(np.array(lines, dtype=int))
    end = footnotes(list(tail), "line") or number + 1
    if ragged and ragged[0][0] < end:
        raise CoalvalError(
            f"line {ragged[0][0]} has {counted(ragged[0][1], 'cell')}, and the header has {width}. Mend or remove "
            f"that line; a cell that holds {separator!r} needs double quotes around it."
        )
    every = np.concatenate(numbered)
    return every[: every.searchsorted(end)], even and end > number


def find_layout(text: TextIO) -> Layout:
    """Read a text file through once. An error's message is worded to follow the file's name."""
    head = list(islice(text, SAMPLE))
    separator = _separator(head)
    try:
        records = list(_records(head, separator))
        start, names = find_header(records, "line", ragged=True)
        text.seek(0)
        lines, even = _record_lines(text, separator, start, len(names))
    except csv.Error as error:
        raise CoalvalError(f"it is not a well-formed text table ({error}). Look for an open quote.") from None
    return Layout(
        separator, names, start, lines, [cells for line, cells in records if line > start][: len(lines)], even
    )
