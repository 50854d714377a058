"""Numbers as text, with as many digits as they deserve."""

import math
from collections.abc import Callable, Iterable

import numpy as np


def _unsigned_zero(text: str) -> str:
    return text if text.strip("-0.,%") else text.lstrip("-")


def number_format(figures: Iterable[float], errors: Iterable[float] = ()) -> Callable[[float], str]:
    """One format for a column: four digits of its largest figure, or two of its typical error if fewer."""
    sizes, spreads = np.abs(np.fromiter(figures, float)), np.fromiter(errors, float)
    largest = sizes[np.isfinite(sizes)].max(initial=0.0) or 1.0
    magnitude = math.floor(math.log10(largest))
    decimals = 3 - magnitude
    if (spreads := spreads[spreads > 0]).size:
        decimals = min(decimals + 1, 1 - math.floor(math.log10(np.median(spreads))))

    def text(figure: float) -> str:
        if math.isnan(figure):
            return "-"
        figure = float(
            f"{figure:.13g}"
        )  # Otherwise the last bit of arithmetic decides how a half is rounded.
        if not -4 <= magnitude <= 8:
            return f"{figure:.{max(decimals + magnitude, 1)}e}" if abs(figure) > 1e-11 * largest else "0"
        return _unsigned_zero(f"{figure:,.{max(decimals, 0)}f}")

    return text


def percent(fraction: float) -> str:
    """A fraction as a percentage with one decimal."""
    return "-" if math.isnan(fraction) else _unsigned_zero(f"{fraction:.1%}")


def significant(figure: float, digits: int = 4) -> str:
    """A figure on a scale of its own."""
    return "-" if math.isnan(figure) else _unsigned_zero(f"{figure:.{digits}g}")
