"""Where the table is in a file: its separator, its header, its rows and the notes beneath it."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import TextIO

import numpy as np

from coalval.errors import CoalvalError, counted, remark
from coalval.reading.header import NUMBER, extent, find_header, is_blank, usual

SAMPLE, TAIL = 500, 30
_BLOCK = 4096
_DECIMAL_COMMA = re.compile(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"\s*([-+]?\d{1,3}( \d{3})*([.,]\d+)?)?\s*")
# The end of a number with a mark in it, and not of a date such as 01.02.2020.
_MARKED = re.compile(r'[.,](?<!\.\d\d\.)\d+(?=[\t;| "\r\n]|$)')
_NOTE = re.compile(r"(sources?|notes?|quellen?|anmerkung(en)?|fuente|nota|fonte|bron) ?:|[#*©]+ ", re.I)


@dataclass(frozen=True)
class Layout:
    """``names`` has "" for an unnamed column, ``start`` is how many lines precede the data, and ``lines``
    numbers every record from there on. ``sample`` holds the first records' cells, and later ones that may show
    the decimal mark. The file is ``even`` if all that follows the header is records of its width."""

    separator: str
    names: list[str]
    start: int
    lines: np.ndarray
    sample: list[list[str]]
    even: bool


def _records(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's last line number and its cells."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield reader.line_num, cells


def _separator(head: list[str]) -> str:
    def evenness(separator: str) -> int:
        try:
            width, rows = usual(len(cells) for _, cells in _records(head, separator) if extent(cells))
        except csv.Error:
            return 0
        return rows if width > 1 else 0

    cells = [line.strip() for line in head[1:] if not is_blank(line.strip().strip('"'))]
    if cells and not set(head[0]) & set("\t;|,") and all(map(_DECIMAL_COMMA.fullmatch, cells)):
        return ";" if head[0].strip() else ","  # One name above one column.
    # A comma comes last, because it loses a tie: decimal commas also occur once a cell.
    best = max("\t;|,", key=evenness)
    if evenness(best):
        return best
    return " " if evenness(" ") and _spaced(head) else ","


def _spaced(head: list[str]) -> bool:
    """Whether spaces part columns, and not the words of a name, a number's thousands or a number and its unit."""
    rows = [cells[: extent(cells)] for _, cells in _records(head, " ") if extent(cells)]
    figures = sum(any(map(NUMBER.fullmatch, cells[len(cells) < 3 :])) for cells in rows)
    return len(rows[0]) > 1 and figures > len(rows) / 3 and not all(map(_THOUSANDS.fullmatch, head[1:]))


def _prose(head: list[str], separator: str) -> set[int]:
    """The lines that are comments or have a space after each separator, if that sets them apart."""
    texts = [line.rstrip().rstrip(separator) for line in head]
    found = {
        number
        for number, text in enumerate(texts, 1)
        if text.startswith("# ") or 0 < text.count(separator) == text.count(separator + " ")
    }
    parted = [number for number, text in enumerate(texts, 1) if separator in text]
    return found if parted and found.isdisjoint(parted[-2:]) else set()


def _marked(block: list[str], separator: str) -> list[list[str]]:
    """A few records, each as far as a number with a point or a comma."""
    text = "".join(block)
    if "." not in text and "," not in text:
        return []
    ends = (found.end() for found in islice(_MARKED.finditer(text), 3))
    lines = (text[text.rfind("\n", 0, end) + 1 : end].rpartition("\r")[2] for end in ends)
    return [cells for line in lines for _, cells in _records([line], separator)]


def footnotes(tail: list[tuple[int, list[str]]], unit: str) -> int | None:
    """Where the notes under a table start, given its last records: at "Source:", or at lone cells after a gap."""
    first = None
    for k, (line, cells) in reversed(list(enumerate(tail))):
        marked = bool(cells and _NOTE.match(cells[0].strip())) and not any(map(NUMBER.fullmatch, cells[2:]))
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
    if separator != " " and '"' not in "".join(block):
        return set(map(str.count, block, repeat(separator))) == {width - 1}
    try:
        widths = list(map(len, csv.reader(block, delimiter=separator, skipinitialspace=True, strict=True)))
    except csv.Error:
        return False
    return len(widths) == len(block) and set(widths) == {width}


def _record_lines(
    text: TextIO, separator: str, start: int, width: int, sample: list[list[str]]
) -> tuple[np.ndarray, bool]:
    """Number the records, say whether the file is even, and refuse any whose cells would land in the wrong columns.

    Records that may show the decimal mark are added to ``sample``.
    """
    numbered, number, rest = [np.arange(0)], start, islice(text, start, None)
    tail: deque[tuple[int, list[str]]] = deque(maxlen=TAIL)
    ragged: list[tuple[int, int]] = []
    even = True
    while len(ragged) <= TAIL and (block := list(islice(rest, _BLOCK))):
        stop, lines = number + len(block), []
        if separator != "," and stop > SAMPLE:
            sample += _marked(block, separator)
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
        # Between spaces, a word too many at the start of each row may be half of a name.
        ragged = separator != " " or not any(line[:1].isalpha() for line in head[1:][-2:])
        start, names = find_header(records, "line", ragged=ragged, prose=_prose(head, separator))
        later: list[list[str]] = []
        text.seek(0)
        lines, even = _record_lines(text, separator, start, len(names), later)
    except csv.Error as error:
        raise CoalvalError(f"it is not a well-formed text table ({error}). Look for an open quote.") from None
    first = [cells for line, cells in records if line > start][: len(lines)]
    return Layout(separator, names, start, lines, first + later, even)
