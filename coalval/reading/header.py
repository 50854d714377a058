"""Which of a table's first records is its header."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import zip_longest

import numpy as np

from coalval.errors import CoalvalError, remark
from coalval.reading.cells import MISSING, is_gap

MOST_COLUMNS = 50_000
NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_YEAR = re.compile(r"(1[89]|20)\d\d")
_WORD = re.compile(r"[^\W\d]{4}")
_GLANCED = 8

Records = list[tuple[int, list[str]]]
"""Each record's line number and its cells."""


def extent(cells: list[str]) -> int:
    """How many cells there are up to the last one that holds anything."""
    return next((k for k in range(len(cells), 0, -1) if cells[k - 1].strip()), 0)


def usual(counts: Iterable[int]) -> tuple[int, int]:
    """The commonest count above zero, the larger on a tie, and how often it occurs."""
    tally = Counter(count for count in counts if count)
    return max(tally.items(), key=lambda item: item[::-1], default=(0, 0))


def is_blank(cell: str) -> bool:
    """Whether a cell among numbers stands for a missing one."""
    return cell in MISSING or is_gap(cell)


def _over_numbers(records: Records) -> list[str]:
    """The first record's cells that have only numbers beneath them."""
    names = records[0][1]
    rows = [cells for _, cells in records[1:_GLANCED] if len(cells) <= len(names)]
    columns = ([cell for cell in column if not is_blank(cell)] for column in zip_longest(*rows, fillvalue=""))
    return [
        name
        for name, cells in zip(names, columns, strict=False)
        if cells and all(map(NUMBER.fullmatch, cells))
    ]


def _is_caption(cells: list[str]) -> bool:
    return any(
        NUMBER.fullmatch(c) or c.endswith(":") or c.startswith("# ") or c.count(" ") > 1 for c in cells
    )


def _after_titles(wide: Records, prose: Collection[int], unit: str) -> int:
    """The header's place among records as wide as the table. A title is that wide if it holds separators."""

    def heads(place: int) -> bool:
        names = wide[place][1]
        return not any(map(NUMBER.fullmatch, names)) and not any(map(is_blank, names[1:]))

    place = next((k for k, (line, _) in enumerate(wide) if line not in prose), 0)
    if place and heads(place):
        gaps = np.diff([line for line, _ in wide[place - 1 : place + 2]])
        if gaps[0] > gaps[-1] or _over_numbers(wide[place:]) or _is_caption(wide[0][1]):
            return place
    if len(wide) > 2 and len(wide[1][1]) >= len(wide[0][1]) and heads(1):
        names = _over_numbers(wide[1:])
        # One word above numbers may be a mistyped cell of the first row.
        worded = len(set(names)) == len(names) > 1 and all(map(_WORD.match, names))
        if worded or (names and any(NUMBER.fullmatch(c) or c.endswith(":") for c in wide[0][1])):
            remark(f"Took {unit} {wide[0][0]} for a title, and {unit} {wide[1][0]} for the column names.")
            return 1
    return 0


def _is_data(records: Records) -> bool:
    """Whether the first record has numbers where the rest do, and they are no series such as years or doses."""
    names = records[0][1]
    if all(map(NUMBER.fullmatch, names)):
        return not all(map(str.isdigit, names)) or len(set(names)) < len(names)
    if not names[0] or not any(map(NUMBER.fullmatch, names)):
        return False
    over = _over_numbers(records)
    if not over or not all(map(NUMBER.fullmatch, over)) or all(map(_YEAR.fullmatch, over)):
        return False
    steps = np.diff([float(re.sub(r"[.,](?=.*[.,])", "", name).replace(",", ".")) for name in over])
    return not (steps.tolist() == [1] or (len(steps) > 1 and abs(np.sign(steps).sum()) == len(steps)))


def find_header(
    records: Records, unit: str, ragged: bool, prose: Collection[int] = ()
) -> tuple[int, list[str]]:
    """Skip titles and blank lines: the header is the first record that is as wide as the table.

    Only in a ``ragged`` format can a header lack a cell for the first column. The lines in ``prose`` are
    punctuated as sentences are.
    """
    filled = [(line, [cell.strip() for cell in cells[: extent(cells)]]) for line, cells in records]
    filled = [(line, cells) for line, cells in filled if cells]
    if not filled:
        raise CoalvalError("it is empty. It needs a header row and then the data.")
    width, _ = usual(len(cells) for line, cells in filled if line not in prose)
    wide = [k for k, (_, cells) in enumerate(filled) if len(cells) >= width]
    place = wide[_after_titles([filled[k] for k in wide], prose, unit)]
    line, names = filled[place]
    numbers = any(map(NUMBER.fullmatch, names))
    if len(names) > MOST_COLUMNS:
        raise CoalvalError(f"it has {len(names):,} columns, and the limit is {MOST_COLUMNS:,}. Keep fewer.")
    above = filled[place - 1][1] if place else []
    if numbers and sum(map(bool, above)) > max(1, width / 2) and (not ragged or len(above) < width - 1):
        raise CoalvalError(f"{unit} {filled[place - 1][0]} names {len(above)} of {width} columns. Name each.")
    if numbers and len(above) == width - 1 > 1:
        first = [cells[0] for _, cells in filled[place:]]
        if len(set(first)) < len(first) or any(NUMBER.fullmatch(c) and not c.isdigit() for c in first):
            raise CoalvalError(
                f"line {filled[place - 1][0]} names {width - 1} of {width} columns. Name each."
            )
        return filled[place - 1][0], ["", *filled[place - 1][1]]  # R's write.table leaves row names no cell.
    if _is_data(filled[place:]):
        raise CoalvalError(f"{unit} {line} holds numbers, not column names. Add a header row of words.")
    return line, names
