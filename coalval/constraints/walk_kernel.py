"""Metropolis steps among the allowed coalitions, compiled.

A step proposes to change a set of players that is picked without regard to the state, so it is symmetric. Any
set can be picked, so every allowed coalition can be reached. Lists of sets come as (starts, members).
"""
# ruff: noqa: NPY002  These calls reach numba's own generator, which is seeded on entry.

import numpy as np

from coalval.coalitions import Array
from coalval.compiling import inlined, kernel

Sets = tuple[Array, Array]


@inlined
def _below(count: int) -> int:
    return int(np.random.random() * count)


@inlined
def _propose(n: int, joint: Sets, near: Sets, picked: Array, marks: Array, mark: int) -> int:
    """Fill ``picked`` with one player, a few that are near each other or not, or a joint change."""
    count, kind = 0, np.random.random()
    if kind < 0.2 and len(joint[0]) > 1:
        k = _below(len(joint[0]) - 1)
        for place in range(joint[0][k], joint[0][k + 1]):
            picked[count] = joint[1][place]
            count += 1
        return count
    player = _below(n)
    while True:
        if marks[player] != mark:
            marks[player], picked[count] = mark, player
            count += 1
        if kind > 0.45 or (count > 1 and np.random.random() < 0.7) or count == n:
            return count
        degree = near[0][player + 1] - near[0][player]
        local = degree > 0 and np.random.random() < 0.4
        player = near[1][near[0][player] + _below(degree)] if local else _below(n)


@inlined
def _any_is(state: Array, sets: Sets, player: int, side: bool) -> bool:
    for place in range(sets[0][player], sets[0][player + 1]):  # noqa: SIM110  numba has no generators here.
        if state[sets[1][place]] == side:
            return True
    return False


@inlined
def _connected(
    state: Array, links: Sets, changed: Array, size: int, queue: Array, marks: Array, mark: int
) -> bool:
    """Whether a state is connected, given that it was before the change."""
    if size <= 1:
        return True
    start, goals = changed[0], -1
    if len(changed) == 1 and state[start]:
        return _any_is(state, links, start, True)
    if len(changed) == 1:  # It is enough that the leaver's neighbours still reach each other.
        goals = 0
        for place in range(links[0][changed[0]], links[0][changed[0] + 1]):
            if state[links[1][place]]:
                start, goals = links[1][place], goals + 1
                marks[start] = -mark
        goals -= 1
    else:
        for player in changed:
            if state[player] and not _any_is(state, links, player, True):
                return False
        start = np.argmax(state)
    queue[0], marks[start], done, reached = start, mark, 0, 1
    while done < reached and goals != 0:
        for place in range(links[0][queue[done]], links[0][queue[done] + 1]):
            other = links[1][place]
            if state[other] and marks[other] != mark:
                goals -= marks[other] == -mark
                queue[reached], marks[other] = other, mark
                reached += 1
        done += 1
    return goals == 0 or reached == size


@kernel
def walk(
    states: Array,
    steps: int,
    by_size: Array,
    odds: Array,
    graphs: tuple[Sets, Sets, Sets, Sets, Sets, Sets],
    connected: bool,
    visits: Array,
    penalty: float,
    seed: int,
) -> None:
    """Move each state in place. Its log weight is ``by_size`` at its size plus its members' ``odds``.

    Each step adds 1 to ``visits`` at the size, and takes ``penalty`` off ``by_size`` there (Wang and Landau).
    """
    np.random.seed(seed)
    rivals, needs, dependents, links, near, joint = graphs
    n, mark = states.shape[1], 0
    picked, queue, marks = np.empty(n, np.int64), np.empty(n, np.int64), np.zeros(n, np.int64)
    for row in range(len(states)):
        state = states[row]
        size = state.sum()
        for _ in range(steps):
            mark += 2
            changed = picked[: _propose(n, joint, near, picked, marks, mark)]
            after, rise = size, 0.0
            for player in changed:
                after += -1 if state[player] else 1
                rise += -odds[player] if state[player] else odds[player]
            if penalty > 0 and visits[after] == 0 and by_size[after] > -np.inf:
                by_size[after] = by_size[size] - rise  # A size not yet seen starts level with this one.
            rise += by_size[after] - by_size[size]
            if rise >= 0 or np.random.random() < np.exp(rise):
                for player in changed:
                    state[player] = not state[player]
                fine = True
                for player in changed:
                    if state[player]:
                        fine = not (
                            _any_is(state, rivals, player, True) or _any_is(state, needs, player, False)
                        )
                    else:
                        fine = not _any_is(state, dependents, player, True)
                    if not fine:
                        break
                if fine and (
                    not connected or _connected(state, links, changed, after, queue, marks, mark + 1)
                ):
                    size = after
                else:
                    for player in changed:
                        state[player] = not state[player]
            visits[size] += 1
            by_size[size] -= penalty
