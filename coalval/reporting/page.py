"""A report as HTML: a fragment for a notebook, or one self-contained page."""

import base64
import html
import io
import warnings
from collections.abc import Callable, Mapping
from importlib.metadata import version
from numbers import Number
from typing import Any

from coalval.reporting.formats import printable
from coalval.reporting.report import Report, Table

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: white; max-width: 62rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.6rem } h2 { font-size: 1.2rem; margin-top: 2.2rem }
div { overflow: auto; margin-bottom: 1.6rem } @media screen { div { max-height: 46rem } }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; border-block: 2px solid }
thead th { position: sticky; top: 0; background: white; box-shadow: inset 0 -1px }
th, td { padding: .2rem .7rem; vertical-align: top; max-width: 26rem }
tbody tr:nth-child(even) { background: #f1f5f8 }
p { margin: .4rem 0 } img { display: block; max-width: 100%; margin: 1.5rem 0 }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 0 1.2rem } dd { margin: 0 }
pre { background: #f1f5f8; padding: .7rem; white-space: pre-wrap }
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_ALTERNATIVES = {"shares": "Shares by criterion", "sizes": "Values and ranks by the prior's expected size"}


def _tag(name: str, text: object, attributes: str = "") -> str:
    return f"<{name}{attributes}>{html.escape(printable(str(text)))}</{name}>"


def _table(table: Table) -> str:
    sides = [
        ("left" if name in table.left else "right")
        + ";white-space:nowrap" * (max(map(len, cells), default=0) < 30)
        for name, cells in table.cells.items()
    ]

    def row(kind: str, cells: Any) -> str:
        tags = (
            _tag(kind, cell, f' style="text-align:{side}"') for cell, side in zip(cells, sides, strict=True)
        )
        return f"<tr>{''.join(tags)}</tr>"

    body = "\n".join(row("td", cells) for cells in table.cells.itertuples(index=False))
    grid = f"<table><thead>{row('th', table.cells)}</thead><tbody>\n{body}\n</tbody></table>"
    return f"<p>{_tag('b', table.title)}</p><div>{grid}</div>"


def as_html(report: Report) -> str:
    """Tables and notes. The classes keep a notebook from reading dollar signs as mathematics."""
    parts = [*map(_table, report.tables), *(_tag("p", note) for note in report.notes)]
    return "\n".join(['<section class="tex2jax_ignore mathjax_ignore">', *parts, "</section>"])


def _image(name: str, draw: Callable[[], Any]) -> str:
    import matplotlib

    # Text stays text, so the browser finds fonts for any script, and a fixed salt makes the page repeatable.
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "coalval"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw().savefig(image := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    source = base64.b64encode(image.getvalue()).decode()
    return f'<img alt="{_ALTERNATIVES.get(name, "A plot of the results")}" src="data:image/svg+xml;base64,{source}">'


def _setting(name: str, value: object) -> str:
    shown = (
        ("no", "yes")[value]
        if isinstance(value, bool)
        else f"{value:.6g}"
        if isinstance(value, float)
        else value
    )
    return _tag("dt", name.replace("_", " ")) + _tag("dd", shown)


def as_page(report: Report, views: Mapping[str, Callable[[], Any]], about: str, command: str) -> str:
    """A page with the tables, the plots, the method and the command. It runs no script and loads nothing."""
    title, _, method = (about or "Results").partition("\n")
    settings = (
        _setting(name, each) for name, each in report.details.items() if isinstance(each, str | Number)
    )
    parts = [
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"{_tag('title', title.rstrip('.'))}<style>{_STYLE}</style></head><body>",
        _tag("h1", title.rstrip(".")),
        as_html(report),
        *(_image(name, draw) for name, draw in views.items()),
        "<h2>Method</h2>",
        _tag(
            "p",
            f"{method} Computed by coalval {version('coalval')}, after Hu's dichotomous valuation (2017).",
        ),
        f"<dl>{''.join(settings)}</dl>",
        f"<h2>Command</h2>{_tag('pre', command)}" if command else "",
        "</body></html>\n",
    ]
    return "\n".join(parts)
