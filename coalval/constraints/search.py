"""Searches among the allowed coalitions: list them, or find one near a wish."""

from collections.abc import Iterable, Iterator

from coalval.constraints.rules import Rules, bits, union


def _grown(rules: Rules, part: int, border: int, inside: int) -> tuple[int, int]:
    """Extend a connected part, and the set of its neighbours, as far as it goes through ``inside``."""
    while new := border & inside & ~part:
        part, border = part | new, border | union(rules.linked, new)
    return part, border


def allowed_sets(rules: Rules, low: int, high: int, sure: int = 0, never: int = 0) -> Iterator[int | None]:
    """Yield each allowed set of ``low`` to ``high`` players that holds ``sure`` and none of ``never``.

    Each dead end yields None, so that a caller can give up. A connected set grows only at its border.
    """
    everyone, connected = (1 << rules.n) - 1, rules.links is not None
    stack = [(union(rules.needs, sure), union(rules.bans, sure) | union(rules.dependents, never), 0, 0)]
    while stack:
        inside, outside, part, border = stack.pop()
        size, undecided = inside.bit_count(), everyone & ~inside & ~outside
        if inside & outside or size > high or size + undecided.bit_count() < low:
            yield None
            continue
        if connected and inside:
            part, border = _grown(rules, part, border or inside & -inside, inside)
            undecided &= border
        if not undecided or size == high:
            yield inside if size >= low and (not connected or part == inside) else None
            continue
        player = (undecided & -undecided).bit_length() - 1
        stack.append((inside | rules.needs[player], outside | rules.bans[player], part, border))
        stack.append((inside, outside | rules.dependents[player], part, border))


def _bridge(rules: Rules, part: int, inside: int, banned: int) -> int | None:
    """The players on a shortest path from one part of a set to another."""
    rings, seen = [part], part | banned
    while not rings[-1] & inside & ~part:
        if not (ring := union(rules.linked, rings[-1]) & ~seen):
            return None
        rings.append(ring)
        seen |= ring
    path, step = 0, rings.pop() & inside
    for ring in reversed(rings[1:]):
        step = rules.linked[next(bits(step))] & ring
        path |= step & -step
    return path


def _with(rules: Rules, inside: int, banned: int, new: int) -> tuple[int, int] | None:
    """A set and its bans after adding players, what they need and what connects them; None if it cannot be."""
    while True:
        inside, banned = inside | union(rules.needs, new), banned | union(rules.bans, new)
        if inside & banned:
            return None
        if rules.links is None or (part := _grown(rules, 0, inside & -inside, inside)[0]) == inside:
            return inside, banned
        if (path := _bridge(rules, part, inside, banned)) is None:
            return None
        new = path


def settled(rules: Rules, wanted: Iterable[int], without: int = 0) -> int:
    """Take each wanted player in turn, with all that it needs, unless that clashes with those taken so far."""
    inside, banned = 0, union(rules.dependents, without)
    for player in wanted:
        if not inside >> player & 1:
            inside, banned = _with(rules, inside, banned, 1 << player) or (inside, banned)
    return inside


def repaired_changes(rules: Rules, inside: int, players: Iterable[int]) -> Iterator[int]:
    """For each player, the allowed set that comes of its joining or leaving, with the others making way."""
    members = list(bits(inside))
    for player in players:
        yield (
            settled(rules, members, 1 << player)
            if inside >> player & 1
            else settled(rules, [player, *members])
        )


def joint_changes(rules: Rules) -> list[int]:
    """Sets of players whom the rules may let change together though not one by one."""
    cycles = [a & b for a, b in zip(rules.needs, rules.dependents, strict=True)]
    found = {*cycles, *rules.needs, *rules.dependents}
    for a, b in rules.edges.tolist():
        found |= {
            cycles[a] | cycles[b],
            rules.needs[a] ^ rules.needs[b],
            rules.dependents[a] ^ rules.dependents[b],
        }
    return sorted(each for each in found if each.bit_count() > 1)
