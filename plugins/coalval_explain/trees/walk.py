"""Large trees: walk each row down beside the background, and fork where they part.

Up to 64 background rows travel together, as the bits of one word, for as long as they make the same rule.
"""

import numpy as np

from coalval import Array
from coalval.compiling import kernel
from coalval_explain.trees.routing import count_bits, goes_left

# A player's part in the current rule. A fork on a free player takes these in turn.
FREE, NEEDED, BANNED = 0, 1, 2
# A branch put off for later, which changes no player's part.
PLAIN = 3


@kernel
def add_by_walking(
    nodes: Array,
    bits: Array,
    leaves: Array,
    groups: Array,
    needed: Array,
    banned: Array,
    depth: int,
    roots: Array,
    first_output: Array,
    largest: int,
    x: Array,
    background: Array,
    sums: Array,
) -> None:
    """Add trees' values to ``sums`` (players × weightings × outputs × rows). No tree has over ``largest`` nodes."""
    players, weightings, width = sums.shape[0], sums.shape[1], leaves.shape[1]
    part = np.zeros(players, np.int64)
    # Branches to come back to: the next step, its player, the row's child, the other child, who is on it.
    stack = np.zeros((depth + 2, 5), np.int64)
    # Running totals of what the leaves give a needed and a banned player. A fork's player gets their growth.
    totals = np.zeros((2, weightings, width), np.float64)
    # Who goes left at each node of the tree, worked out on the first visit and stamped with the turn.
    lefts, turn = np.zeros((largest, 2), np.int64), 0

    for tree in range(len(roots)):
        root, first = roots[tree], first_output[tree]
        for start in range(0, len(background), 64):
            size = min(64, len(background) - start)
            turn += 1
            for row in range(len(x)):
                for k in range(weightings):
                    for output in range(width):
                        totals[0, k, output] = totals[1, k, output] = 0
                stack[0, 0], stack[0, 3], stack[0, 4] = PLAIN, root, -1 << (64 - size)
                top, a, b = 0, 0, 0
                while top >= 0:
                    step, player, at, live = stack[top, 0], stack[top, 1], stack[top, 3], stack[top, 4]
                    if step == PLAIN:
                        top -= 1
                    else:
                        needs = (step == NEEDED) - (step == BANNED)
                        bans = (step == BANNED) - (step == FREE)
                        part[player], a, b = step, a + needs, b + bans
                        for k in range(weightings):
                            for output in range(width):
                                change = needs * totals[0, k, output] + bans * totals[1, k, output]
                                sums[player, k, first + output, row] -= change
                        if step == FREE:
                            top -= 1
                            continue
                        if step == NEEDED:
                            at = stack[top, 2]
                        stack[top, 0] = BANNED if step == NEEDED else FREE

                    while live and nodes[at].left >= 0:
                        node = nodes[at]
                        if lefts[at - root, 1] != turn:
                            word = 0
                            for other in range(size):
                                if goes_left(node, bits, background[start + other, node.column]):
                                    word |= 1 << (63 - other)
                            lefts[at - root, 0], lefts[at - root, 1] = word, turn
                        left = goes_left(node, bits, x[row, node.column])
                        apart = live & (lefts[at - root, 0] ^ -np.int64(left))
                        at, player = node.left if left else node.right, groups[node.column]
                        if apart and part[player] != NEEDED:
                            top += 1
                            stack[top, 0], stack[top, 1] = NEEDED if part[player] == FREE else PLAIN, player
                            stack[top, 2], stack[top, 3] = at, node.left + node.right - at
                            stack[top, 4] = apart
                            live ^= apart
                    if live:
                        for output in range(width):
                            worth = count_bits(live) * leaves[at, output]
                            for k in range(weightings):
                                totals[0, k, output] += worth * needed[a, b, k]
                                totals[1, k, output] += worth * banned[a, b, k]
