"""Weights and quotas as whole numbers, so that 0.7 + 0.1 reaches 0.8."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from numbers import Rational, Real
from typing import Any

import numpy as np

import coalval as cv

_MOST_UNITS = 1 << 60
_NUMBER = r"(\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?"
_QUOTA = re.compile(rf"(>=?|≥)?\s*(?P<top>{_NUMBER})\s*(?:(?P<percent>%)|/\s*(?P<bottom>{_NUMBER}))?", re.I)


def as_written(number: Any) -> Fraction:
    """A number's decimal value. Fifteen digits are all that a float keeps of what was typed."""
    return Fraction(number) if isinstance(number, Rational) else Fraction(f"{float(number):.15g}")


def shown(number: Fraction | float) -> str:
    """A weight as text."""
    return f"{float(number):,.15g}"


@dataclass(frozen=True)
class Weights:
    """Each member's weight is ``counts`` times ``unit``; to 18 digits of the total, if ``rounded``."""

    name: str
    counts: cv.Array
    unit: Fraction
    rounded: bool = False

    @classmethod
    def of(cls, name: str, numbers: Any, players: cv.Players) -> Weights:
        given = np.asarray(numbers)
        try:
            sizes = given.astype(float)
        except TypeError, ValueError:
            raise cv.CoalvalError(f"Each member's {name} must be a number.") from None
        if not (sound := np.isfinite(sizes) & (sizes >= 0)).all():
            k = int(sound.argmin())
            raise cv.CoalvalError(
                f"The {name} of {players[k]} is {sizes[k]:g}. It must be a number, 0 or more."
            )
        if not (total := sizes.sum()):
            raise cv.CoalvalError(f"Every member's {name} is 0, so nothing can pass.")
        if total < _MOST_UNITS and (given.dtype.kind in "iu" or (total < 1e15 and not (sizes % 1).any())):
            counts, unit, rounded = (
                (given if given.dtype.kind in "iu" else sizes).astype(np.int64),
                Fraction(1),
                False,
            )
        else:
            exact = [as_written(each) for each in given.tolist()]
            unit = Fraction(1, math.lcm(*(each.denominator for each in exact)))
            if rounded := sum(exact) / unit > _MOST_UNITS:
                unit = Fraction(10) ** math.ceil(math.log10(total / _MOST_UNITS))
            counts, rounded = (
                np.array([round(each / unit) for each in exact]),
                any(each % unit for each in exact),
            )
        common = int(np.gcd.reduce(counts))
        return cls(name, counts // common, unit * common, rounded)

    @property
    def total(self) -> int:
        return int(self.counts.sum())


@dataclass(frozen=True)
class Quota:
    """An amount of weight, or a share of it, that must be reached or, if ``strict``, passed."""

    amount: Fraction
    share: bool
    strict: bool
    text: str

    @classmethod
    def of(cls, quota: Any) -> Quota:
        """Read a number, or text such as ``55%``, ``2/3`` or ``>50%``. None is a strict majority."""
        if quota is None or str(quota).strip().lower() == "majority":
            return cls(Fraction(1, 2), True, True, "half")
        if isinstance(quota, Real) and 0 <= float(quota) < math.inf:
            return cls(as_written(quota), False, False, shown(float(quota)))
        text = str(quota).strip()
        found = _QUOTA.fullmatch(text.replace(",", ".") if text.endswith("%") else text)
        if found is None or not (bottom := Fraction(found["bottom"] or (100 if found["percent"] else 1))):
            raise cv.CoalvalError(
                f"Cannot read the quota {text!r}. Write a number (1500 or 0.8), a percentage (55%) or a fraction "
                "(2/3), with > in front if it must be exceeded."
            )
        share = bool(found["percent"] or found["bottom"])
        return cls(Fraction(found["top"]) / bottom, share, found[1] == ">", text.lstrip(">=≥ "))

    def least(self, weights: Weights) -> int:
        """The fewest units that meet it."""
        units = self.amount * weights.total if self.share else self.amount / weights.unit
        total = weights.total * weights.unit if units > weights.total or units < 1 else 0
        if not self.share and 0 < self.amount < 1 and units < 1 and total > 1.5:
            raise cv.CoalvalError(
                f"The quota {self.text} is below every member's {weights.name}. For a share of the total, write "
                f"{shown(100 * self.amount)}%."
            )
        least = math.floor(units) + 1 if self.strict else math.ceil(units)
        if not 0 < least <= weights.total:
            problem = "can never be reached" if least else "is met with no votes at all"
            raise cv.CoalvalError(
                f"The quota {'>' * self.strict}{self.text} {problem}: the total {weights.name} is "
                f"{shown(weights.total * weights.unit)}."
            )
        return least

    def words(self, weights: Weights, cast: bool) -> str:
        """What it asks of the yes votes. A share is of the votes ``cast``, or else of all."""
        total, bound = (
            shown(weights.total * weights.unit),
            f"{'more than' if self.strict else 'at least'} {self.text}",
        )
        if self.share and cast:
            return f"{bound} of the {weights.name} voting yes or no"
        reached = f"at least {shown(self.least(weights) * weights.unit)} of {total}"
        if self.share:
            return f"{bound} of the {weights.name} ({reached})"
        return f"{bound} of the {weights.name} ({total} in all)"
