"""A graph in a table file: two columns of names under a header."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from coalval.errors import CoalvalError, counted
from coalval.reading.table import read_table


def read_edges(path: str | PathLike[str], *, encoding: str | None = None) -> Any:
    """Read an edge list as a networkx ``DiGraph``, with an edge from each row's first name to its second."""
    import networkx as nx

    frame = read_table(path, encoding=encoding)
    if Path(
        path
    ).is_file():  # Now that the columns' names are known, keep cells such as 007 and NA as written.
        frame = read_table(path, encoding=encoding, text=list(frame.columns))
    source = frame.attrs["source"]
    if frame.shape[1] != 2:
        raise CoalvalError(
            f"{source} has {counted(frame.shape[1], 'column')}. An edge list has two, under a header such as "
            "from,to, with a pair of names in each row."
        )
    graph = nx.DiGraph(source=source, header=tuple(frame.columns))
    for line, *cells in frame.itertuples():
        ends = ["" if pd.isna(cell) else str(cell).strip() for cell in cells]
        if not all(ends):
            raise CoalvalError(f"Line {line} of {source} lacks a name. Each row needs two.")
        graph.add_edge(*ends)
    return graph
