"""Exact values of tree models, from their structure."""

from coalval_explain.trees.ensemble import Trees
from coalval_explain.trees.reading import read_trees

__all__ = ["Trees", "read_trees"]
