"""The one form that every library's nodes are read into."""

import numpy as np

from coalval import Array

# A missing value goes left if `missing_left`. Any other goes left if it is at most `threshold`, or, at a
# split on categories, if it is above `threshold` and its whole part is in the set whose bits are the `words`
# 32-bit words from `first_word` on.
NODE = np.dtype(
    [
        ("threshold", np.float64),
        ("left", np.int32),  # −1 at a leaf.
        ("right", np.int32),
        ("column", np.int32),
        ("first_word", np.int32),
        ("words", np.int32),
        ("missing_left", np.bool_),
        ("zero_is_missing", np.bool_),
    ],
    align=True,
)


def link(sizes: Array, *, leaf: Array, left: Array, right: Array, **fields: Array) -> tuple[Array, Array]:
    """All the trees' nodes in one array, and the place of each root.

    Trees lie end to end, root first, with ``sizes`` nodes each. Children are numbered within their own tree.
    """
    roots = np.cumsum(sizes) - sizes
    starts = np.repeat(roots, sizes)
    nodes = np.zeros(len(leaf), NODE)
    nodes["left"], nodes["right"] = np.where(leaf, -1, left + starts), np.where(leaf, -1, right + starts)
    for name, field in fields.items():
        nodes[name] = field
    return nodes, roots.astype(np.int64)


def depths(nodes: Array, roots: Array) -> Array:
    """The number of splits on each tree's longest path."""
    found, level = np.zeros(len(roots), np.int64), 0
    left, right = nodes["left"], nodes["right"]
    tree, at = np.arange(len(roots)), roots
    while len(at):
        found[tree] = level
        splits = left[at] >= 0
        tree, at = np.repeat(tree[splits], 2), np.column_stack([left[at[splits]], right[at[splits]]]).ravel()
        level += 1
    return found
