"""A report's tables for a paper, in Markdown or LaTeX. Users' names stay plain text."""

import re
import unicodedata
from collections.abc import Iterable

from coalval.reporting.formats import printable
from coalval.reporting.report import Report, Table

# An underscore inside a word means nothing to Markdown, and a list needs a space after its mark.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|^[-+](?= )|:(?=//)|(?<=www)\.")
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": "$<$", ">": "$>$", "²": "$^2$", "±": r"$\pm$", "×": r"$\times$", "−": "$-$", "∅": r"$\emptyset$"}
    | {"≥": r"$\geq$", "≤": r"$\leq$", "→": r"$\to$", "≻": r"$\succ$", "≺": r"$\prec$", "Σ": r"$\Sigma$"}
    | {sign: f"$\\{unicodedata.name(sign).split()[-1].lower()}$" for sign in "αβγδεζηθκμνξπρστφχψω"}
    | {"λ": r"$\lambda$"}
)
_ROWS_A_PAGE = 35


def _line(text: object) -> str:
    return " ".join(printable(str(text)).split())


def _markdown(text: object) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _line(text))


def as_markdown(report: Report) -> str:
    """Pipe tables, then the notes."""
    parts = []
    for table in report.tables:
        head, *body = (
            list(map(_markdown, row)) for row in (table.cells, *table.cells.itertuples(index=False))
        )
        rule = [":--" if name in table.left else "--:" for name in table.cells]
        parts += [
            f"**{_markdown(table.title)}**",
            "\n".join(f"| {' | '.join(r)} |" for r in (head, rule, *body)),
        ]
    return "\n\n".join([*parts, *map(_markdown, report.notes)]) + "\n"


def _latex(text: object) -> str:
    return re.sub(r"(?<!\S)-(?=\d)", "$-$", _line(text).translate(_LATEX))


def _latex_row(cells: Iterable[object]) -> str:
    return " & ".join(map(_latex, cells)) + r" \\"


def _latex_table(table: Table, notes: Iterable[str]) -> list[str]:
    columns = "".join(
        "r" if name not in table.left else "l" if cells.map(len).max() <= 32 else r"p{0.34\linewidth}"
        for name, cells in table.cells.items()
    )
    caption, head = rf"\caption{{{_latex(table.title)}}}", [r"\toprule", _latex_row(table.cells), r"\midrule"]
    body = [*map(_latex_row, table.cells.itertuples(index=False)), r"\bottomrule"]
    small = [r"\par\smallskip{\footnotesize\raggedright", *map(_latex, notes), r"\par}"] if notes else []
    if len(table.cells) > _ROWS_A_PAGE:
        repeated = [*head, r"\endfirsthead", *head, r"\endhead"]
        return [
            rf"\begin{{longtable}}{{{columns}}}",
            rf"{caption} \\",
            *repeated,
            *body,
            r"\end{longtable}",
            *small,
        ]
    grid = [rf"\begin{{tabular}}{{{columns}}}", *head, *body, r"\end{tabular}"]
    return [r"\begin{table}[htbp]", r"\centering", caption, *grid, *small, r"\end{table}"]


def as_latex(report: Report) -> str:
    """Tables to ``\\input``, with the notes under the last."""
    lines = [r"% Needs \usepackage{booktabs,longtable}"]
    for table in report.tables:
        lines += _latex_table(table, report.notes if table is report.tables[-1] else ())
    return "\n".join(lines if report.tables else map(_latex, report.notes)) + "\n"
