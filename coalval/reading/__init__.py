"""Reading tables, and games, from files."""

lazy from .cells import MISSING
lazy from .columns import (
    as_frame,
    find_members,
    find_name,
    find_names,
    folded,
    holds_words,
    identifies_rows,
    logarithms,
    numbers,
    place,
    refuse_cells,
)
lazy from .edges import read_edges
lazy from .games import python_names
lazy from .model_files import load_model

__all__ = [
    "MISSING",
    "as_frame",
    "find_members",
    "find_name",
    "find_names",
    "folded",
    "holds_words",
    "identifies_rows",
    "load_model",
    "logarithms",
    "numbers",
    "place",
    "python_names",
    "read_edges",
    "refuse_cells",
]
