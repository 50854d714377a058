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
# An unsigned index spares numba the test for a negative one.
U = np.uint64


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
    figures = weightings * width
    totals, own = np.zeros((2, figures), np.float64), np.zeros((players, figures), np.float64)
    # Who goes left at each node of the tree, worked out on the first visit and stamped with the turn.
    lefts, turn = np.zeros((largest, 2), np.int64), 0

    for tree in range(len(roots)):
        root, first = roots[tree], first_output[tree]
        for start in range(0, len(background), 64):
            size = min(64, len(background) - start)
            turn += 1
            for row in range(len(x)):
                stack[0, 0], stack[0, 3], stack[0, 4] = PLAIN, root, -1 << (64 - size)
                top, a, b, values = 0, 0, 0, x[row]
                while top >= 0:
                    here = U(top)
                    step, player, at, live = stack[here, 0], stack[here, 1], stack[here, 3], stack[here, 4]
                    if step == PLAIN:
                        top -= 1
                    else:
                        needs = (step == NEEDED) - (step == BANNED)
                        bans = (step == BANNED) - (step == FREE)
                        part[U(player)], a, b = step, a + needs, b + bans
                        for k in range(figures):
                            own[U(player), k] -= needs * totals[0, k] + bans * totals[1, k]
                        if step == FREE:
                            top -= 1
                            continue
                        if step == NEEDED:
                            at = stack[here, 2]
                        stack[here, 0] = BANNED if step == NEEDED else FREE

                    while live and nodes[U(at)].left >= 0:
                        node, own_at = nodes[U(at)], U(at - root)
                        if lefts[own_at, 1] != turn:
                            word = 0
                            for other in range(size):
                                if goes_left(node, bits, background[start + other, node.column]):
                                    word |= 1 << (63 - other)
                            lefts[own_at, 0], lefts[own_at, 1] = word, turn
                        left = np.int64(goes_left(node, bits, values[U(node.column)]))
                        apart = live & (lefts[own_at, 0] ^ -left)
                        at, player = node.right + left * (node.left - node.right), groups[U(node.column)]
                        # The fork is always written, and kept only if someone takes it, which saves a branch.
                        apart &= -np.int64(part[U(player)] != NEEDED)
                        above = U(top + 1)
                        stack[above, 0], stack[above, 1] = (
                            NEEDED + (part[U(player)] != FREE) * (PLAIN - NEEDED),
                            player,
                        )
                        stack[above, 2], stack[above, 3], stack[above, 4] = (
                            at,
                            node.left + node.right - at,
                            apart,
                        )
                        top, live = top + (apart != 0), live ^ apart
                    for output in range(width if live else 0):
                        worth = count_bits(live) * leaves[U(at), output]
                        for k in range(weightings):
                            totals[0, U(output * weightings + k)] += worth * needed[U(a), U(b), k]
                            totals[1, U(output * weightings + k)] += worth * banned[U(a), U(b), k]
                for k in range(figures):
                    totals[0, k] = totals[1, k] = 0
                    for player in range(players):
                        sums[player, k % weightings, first + k // weightings, row] += own[player, k]
                        own[player, k] = 0
