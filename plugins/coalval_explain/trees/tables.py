"""Small trees: rows that fail the same tests on the way to a leaf get the same values from it.

The players on a path are given *slots* in order of appearance, and a row's *pattern* has a bit for each slot
in which it fails a test. Values are worked out once for each pattern that occurs, and rows look theirs up.
"""

from typing import Any

import numpy as np

from coalval import Array
from coalval.compiling import inlined, kernel
from coalval_explain.trees.ensemble import MOST_TABLED_PLAYERS
from coalval_explain.trees.routing import count_bits, goes_left


@inlined
def _route(node: Any, bits: Array, column: Array, went_left: Array) -> None:
    if node.words or node.zero_is_missing:
        for row in range(len(column)):
            went_left[row] = goes_left(node, bits, column[row])
    else:  # With no branches, this loop is vectorised.
        threshold, missing_left = node.threshold, node.missing_left
        for row in range(len(column)):
            went_left[row] = (column[row] <= threshold) | ((column[row] != column[row]) & missing_left)


@inlined
def _classify(
    patterns: Array, went_left: Array, seen: Array, keys: Array, counts: Array, kinds: Array
) -> int:
    """Number the distinct pairs of pattern and way taken, and say how many there are."""
    found = 0
    for row in range(len(patterns)):
        key = np.uint32(2 * patterns[row] + went_left[row])
        if seen[key] == 0:
            keys[found], counts[found] = key, 0
            found += 1
            seen[key] = found
        kind = np.uint32(seen[key] - 1)
        kinds[row] = kind
        counts[kind] += 1
    for each in range(found):
        seen[keys[each]] = 0
    return found


@inlined
def _at_child(key: int, side: int, slot: int) -> int:
    """The pattern at the right (0) or left (1) child, for a key of the parent."""
    return (key >> 1) | (((key & 1) ^ side) << slot)


@inlined
def _tabulate(
    fails: Array,
    their_fails: Array,
    counts: Array,
    needed: Array,
    banned: Array,
    used: int,
    hits: Array,
    table: Array,
) -> None:
    """Fill ``table`` (weightings × slots × patterns) for a leaf of worth 1.

    A pattern bans the same players against every background row, so their shared value is summed just once,
    in the spare slot ``used``.
    """
    for k in range(len(table)):
        for slot in range(used + 1):
            for kind in range(len(fails)):
                table[k, slot, kind] = 0
    for other in range(len(their_fails)):
        needs, count, found = their_fails[other], counts[other], 0
        for kind in range(len(fails)):
            hits[np.uint32(found)] = kind
            found += fails[kind] & needs == 0
        a = count_bits(needs)
        for k in range(len(table)):
            for hit in range(found):
                at = hits[hit]
                b = count_bits(fails[at])
                table[k, np.uint32(used), at] += count * banned[a, b, k]
                share, rest = count * needed[a, b, k], needs
                while rest:
                    lower = np.uint32(rest - 1)
                    table[k, count_bits(np.uint32(~rest & lower)), at] += share
                    rest = np.uint32(rest & lower)
    for k in range(len(table)):
        for slot in range(used):
            for kind in range(len(fails)):
                table[k, slot, kind] += table[k, used, kind] * ((fails[kind] >> slot) & 1)


def scratch(depth: int, most: int, weightings: int, rows: int, total: int) -> tuple[Array, ...]:
    """The working arrays of ``add_by_tables``. Making them inside it would double the time that it takes to compile."""
    most = min(most, MOST_TABLED_PLAYERS)
    return (
        np.zeros((2, depth, total), np.uint32),
        np.zeros((5, depth + 1), np.int64),
        np.zeros(2 << most, np.uint32),
        np.zeros((7, total), np.uint32),
        np.zeros((2, weightings, most + 1, rows)),
        np.zeros(rows),
    )


@kernel
def add_by_tables(
    nodes: Array,
    bits: Array,
    leaves: Array,
    groups: Array,
    needed: Array,
    banned: Array,
    roots: Array,
    first_output: Array,
    both: Array,
    sums: Array,
    room: tuple[Array, ...],
) -> None:
    """Add trees' values to ``sums`` (players × weightings × outputs × rows).

    ``both`` (columns × all rows) holds the explained rows and then the background. No tree is a lone leaf.
    """
    weightings, rows, total = sums.shape[1], sums.shape[3], both.shape[1]
    levels, path, seen, work, table, line = room
    # By level of the current path.
    patterns, went_left = levels[0], levels[1]
    node_at, sides_left, slot_at, slots_above, player_in = path[0], path[1], path[2], path[3], path[4]
    # By kind of row at the current node.
    keys, fails, kinds, hits = work[0], work[1], work[2], work[3]
    their_keys, their_fails, counts = work[4], work[5], work[6]

    for tree in range(len(roots)):
        level, node_at[0], sides_left[0] = 0, roots[tree], 2
        while level >= 0:
            node = nodes[node_at[level]]
            pattern, went = patterns[level], went_left[level]
            if sides_left[level] == 2:
                _route(node, bits, both[node.column], went)
                slot = 0
                while slot < slots_above[level] and player_in[slot] != groups[node.column]:
                    slot += 1
                player_in[slot], slot_at[level] = groups[node.column], slot
                slots_above[level + 1] = slots_above[level] + (slot == slots_above[level])
            slot, used = slot_at[level], slots_above[level + 1]
            if sides_left[level]:
                sides_left[level] -= 1
                side = sides_left[level]
                child = node.left if side else node.right
                if nodes[child].left >= 0:
                    level += 1
                    node_at[level], sides_left[level] = child, 2
                    below, bit = patterns[level], np.uint32(1 << slot)
                    for row in range(total):
                        below[row] = pattern[row] | (bit * (went[row] ^ side))
                continue
            level -= 1
            if nodes[node.left].left >= 0 and nodes[node.right].left >= 0:
                continue

            # Two leaves with one parent share one look-up.
            ours = _classify(pattern[:rows], went[:rows], seen, keys, counts, kinds)
            theirs = _classify(pattern[rows:], went[rows:], seen, their_keys, counts, hits)
            for side in range(2):
                if nodes[node.left if side else node.right].left < 0:
                    for kind in range(ours):
                        fails[kind] = _at_child(keys[kind], side, slot)
                    for kind in range(theirs):
                        their_fails[kind] = _at_child(their_keys[kind], side, slot)
                    _tabulate(
                        fails[:ours], their_fails[:theirs], counts, needed, banned, used, hits, table[side]
                    )
            for output in range(leaves.shape[1]):
                left = leaves[node.left, output] if nodes[node.left].left < 0 else 0.0
                right = leaves[node.right, output] if nodes[node.right].left < 0 else 0.0
                for each in range(used):
                    for k in range(weightings):
                        for kind in range(ours):
                            line[kind] = right * table[0, k, each, kind] + left * table[1, k, each, kind]
                        into = sums[player_in[each], k, first_output[tree] + output]
                        for row in range(rows):
                            into[row] += line[kinds[row]]
