"""A graph in a table file: two columns of names under a header."""

from os import PathLike
from typing import Any

import pandas as pd

from coalval.errors import CoalvalError, counted, listing, remark
from coalval.reading.columns import folded
from coalval.reading.table import read_table


def read_edges(path: str | PathLike[str], *, encoding: str | None = None) -> Any:
    """Read an edge list as a networkx ``DiGraph``, with an edge from each row's first name to its second."""
    import networkx as nx

    frame = read_table(path, encoding=encoding, text=True)
    source = frame.attrs["source"]
    named = {folded(cell) for cell in frame.iloc[:, :2].to_numpy().ravel()}
    if all(named.isdisjoint(map(folded, column.dropna())) for _, column in frame.iloc[:, 2:].items()):
        if frame.shape[1] > 2:
            remark(
                f"In {source}, every row is a link. These columns are ignored: {listing(frame.columns[2:])}."
            )
        frame = frame.iloc[:, :2]
    if frame.shape[1] != 2:
        raise CoalvalError(
            f"{source} has {counted(frame.shape[1], 'column')}. An edge list has two, under a header such as "
            "from,to, with a pair of names in each row."
        )
    graph = nx.DiGraph(source=source, header=tuple(frame.columns))
    for line, *cells in frame.itertuples():
        ends = ["" if pd.isna(cell) else str(cell).strip() for cell in cells]
        if not all(ends):
            raise CoalvalError(f"In {source}, {frame.index.name} {line} lacks a name. Each row needs two.")
        graph.add_edge(*ends)
    return graph
