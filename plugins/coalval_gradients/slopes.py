"""One input's backward (gain) and forward (loss) slope at every point."""

from dataclasses import dataclass

import numpy as np

from coalval import Array
from coalval_gradients.points import moved, scale_of
from coalval_gradients.surface import Surface

_ROUNDS, _SHRINK, _AGREEMENT = 8, 16, 1e-4
_LINES, _GRID, _ZOOMS = 8, 64, 4
_WIDTHS = (0.25, 1.0, 4.0, np.inf)


@dataclass(frozen=True)
class Slopes:
    """By point: the two sides (NaN where there is none), and the ends of the steps that were taken.

    ``error`` is the numerical error of their mean. ``step`` is set if they are not derivatives but wide steps.
    """

    gain: Array
    loss: Array
    low: Array
    high: Array
    error: float = 0.0
    step: float | None = None

    @property
    def value(self) -> Array:
        """The mean of the sides that exist."""
        return (np.fmin(self.gain, self.loss) + np.fmax(self.gain, self.loss)) / 2


def _side(
    surface: Surface, matrix: Array, level: Array, j: int, first: float, precision: float
) -> tuple[Array, Array, Array, bool]:
    """One side's slopes, errors and steps, and whether the function jumps there.

    Steps h and 2h give a second-order slope. Where they disagree, for curvature, a kink or the edge of the
    domain, that point's step shrinks.
    """
    count = len(matrix)
    slope, doubt, noise, steps = np.full(count, np.nan), np.full(count, np.inf), *np.zeros((2, count))
    latest, typical, rows = np.zeros(count), 0.0, np.arange(count)
    for attempt in range(_ROUNDS):
        part, here = (matrix[rows], level[rows]) if attempt else (matrix, level)
        x = part[:, j]
        h = (x + np.copysign(np.maximum(abs(first) / _SHRINK**attempt, 8 * precision * abs(x)), first)) - x
        near = (surface(moved(part, j, x + h)) - here) / h
        far = (surface(moved(part, j, x + 2 * h)) - here) / (2 * h)
        if not attempt and not np.isnan(near).all():
            typical = float(np.nanmedian(abs(near)))
        gap, rounding = abs(near - far), 8 * precision * (abs(here) + abs(x * near)) / abs(h)
        better = gap < doubt[rows]
        for kept, found in ((slope, 2 * near - far), (doubt, gap), (noise, rounding), (steps, h)):
            kept[rows[better]] = found[better]
        latest[rows] = abs(near)
        rows = rows[~(gap <= _AGREEMENT * (abs(near) + typical) + rounding)]
        if not rows.size:
            break
    size = abs(slope) + typical
    jumps = ((doubt[rows] > 0.1 * size[rows]) & (latest[rows] > 0.6 * abs(slope[rows]))).any()
    # The first-order term is extrapolated away, which leaves about its square.
    error = np.minimum(doubt, doubt**2 / np.maximum(size, 1e-150)) + noise / 2
    error[rows] = doubt[rows]
    return slope, np.where(np.isnan(slope), 0.0, error), steps, bool(jumps)


def _jumps_between(surface: Surface, matrix: Array, j: int, precision: float) -> bool:
    """Whether the function jumps along an input, as a line plus a forest does.

    On a few lines across the input's range, magnify the increment that stands out from its neighbours.
    A jump keeps its size, while a bend fades and a pole grows.
    """
    lines = matrix[:: -(-len(matrix) // _LINES)]
    low, high = np.full(len(lines), matrix[:, j].min()), np.full(len(lines), matrix[:, j].max())
    each = np.arange(len(lines))
    spikes: list[Array] = []
    for _ in range(_ZOOMS):
        grid = np.linspace(low, high, _GRID, axis=1)
        heights = surface(moved(np.repeat(lines, _GRID, axis=0), j, grid.ravel())).reshape(grid.shape)
        rises = np.diff(heights)
        usual = np.median([rises[:, :-2], rises[:, 1:-1], rises[:, 2:]], axis=0)
        excess = np.nan_to_num(abs(rises - np.pad(usual, ((0, 0), (1, 1)), mode="edge")))
        if not spikes:
            least = 1e-3 * np.nansum(abs(rises), axis=1) + 100 * precision * np.nan_to_num(abs(heights)).max()
        at = excess.argmax(axis=1)
        spikes.append(excess[each, at])
        if not (spikes[-1] > least).any():
            return False
        low, high = grid[each, at], grid[each, at + 1]
    return bool(((spikes[-1] > least) & (abs(spikes[-1] - spikes[-2]) < 0.01 * spikes[-1])).any())


def wide(surface: Surface, matrix: Array, level: Array, j: int, step: float) -> Slopes:
    """Slopes over a finite step, which stops at the edge of the points' range."""
    x = matrix[:, j]
    least, most = (x.min(), x.max()) if np.ptp(x) else (-np.inf, np.inf)
    low, high = np.maximum(x - step, least), np.minimum(x + step, most)
    below, above = surface(moved(matrix, j, low)), surface(moved(matrix, j, high))
    with np.errstate(invalid="ignore", divide="ignore"):
        gain = np.where(low < x, (level - below) / (x - low), np.nan)
        loss = np.where(high > x, (above - level) / (high - x), np.nan)
    return Slopes(gain, loss, np.where(np.isnan(gain), x, low), np.where(np.isnan(loss), x, high), step=step)


def slopes(surface: Surface, matrix: Array, level: Array, j: int, precision: float) -> Slopes:
    """Derivatives; or wide steps, if the function jumps or is flat at all the points."""
    x = matrix[:, j]
    scale = scale_of(x)
    # Rounding hides more of a change when the output is large beside its spread.
    offset = max(abs(level).mean() / (level.std() or abs(level[0]) or 1.0), 1.0)
    first = scale * min((precision * offset) ** (1 / 3), 0.02)
    gain, gain_error, down, jumps_down = _side(surface, matrix, level, j, -first, precision)
    loss, loss_error, up, jumps_up = _side(surface, matrix, level, j, first, precision)
    flat = not ((abs(gain) > 4 * gain_error) | (abs(loss) > 4 * loss_error)).any()
    if not (flat or jumps_down or jumps_up or _jumps_between(surface, matrix, j, precision)):
        return Slopes(gain, loss, x + down, x + up, float((gain_error + loss_error).mean() / 2))
    gaps = np.diff(np.unique(x))
    spacing, span = (float(np.median(gaps)), float(np.ptp(x))) if gaps.size else (0.0, 4 * scale)
    for width in _WIDTHS:
        found = wide(surface, matrix, level, j, min(max(width * (x.std() or scale), spacing), span))
        if (abs(found.value) * (found.high - found.low) > 16 * precision * abs(level)).any():
            return found
    return Slopes(0 * x, 0 * x, x - first, x + first)
