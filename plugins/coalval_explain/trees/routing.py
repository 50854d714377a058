"""Which way a value goes at a split, and the small pieces that the kernels share."""

from typing import Any

from numba.extending import intrinsic

from coalval import Array
from coalval.compiling import inlined, kernel


@intrinsic
def count_bits(_context: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@inlined
def goes_left(node: Any, bits: Array, value: float) -> bool:
    if value != value or (node.zero_is_missing and value == 0):
        return node.missing_left
    if node.words == 0:
        return value <= node.threshold
    if not node.threshold < value < 32 * node.words:
        return False
    code = int(value)
    return (bits[node.first_word + (code >> 5)] >> (code & 31)) & 1 == 1


@kernel
def add_leaves(
    nodes: Array, bits: Array, leaves: Array, roots: Array, first_output: Array, x: Array, outputs: Array
) -> None:
    """Add each row's leaves to its outputs."""
    for tree in range(len(roots)):
        for row in range(len(x)):
            at = roots[tree]
            while nodes[at].left >= 0:
                node = nodes[at]
                at = node.left if goes_left(node, bits, x[row, node.column]) else node.right
            for output in range(leaves.shape[1]):
                outputs[row, first_output[tree] + output] += leaves[at, output]
