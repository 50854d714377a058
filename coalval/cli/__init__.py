"""The command line, and what plugins' commands share. Nothing here imports NumPy until a command runs."""

from coalval.cli.options import DataFile, GameSource, Options, Reading, Running, Solving, named_groups, names

__all__ = ["DataFile", "GameSource", "Options", "Reading", "Running", "Solving", "named_groups", "names"]
