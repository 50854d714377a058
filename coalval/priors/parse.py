"""Priors written as text, such as ``binomial:0.2``."""

import re
from collections.abc import Callable

from coalval.errors import CoalvalError
from coalval.prior import Prior
from coalval.priors.sizes import Banzhaf, BetaBinomial, Binomial, Shapley, SizeRange, Sizes
from coalval.registry import build


def _sizes(*numbers: str) -> Prior:
    if len(numbers) == 1 and (ends := re.fullmatch(r"(\d+)(?:\s*-\s*(\d+))?", numbers[0])):
        return SizeRange(int(ends[1]), int(ends[2] or ends[1]))
    return Sizes([float(number) for number in numbers])


_KINDS: dict[str, Callable[..., Prior]] = {
    "shapley": lambda eta=0: Shapley(float(eta)),
    "banzhaf": lambda eta=0: Banzhaf(float(eta)),
    "binomial": lambda p: Binomial(float(p)),
    "beta": lambda s, t: BetaBinomial(float(s), float(t)),
    "sizes": _sizes,
}


def as_prior(prior: Prior | str) -> Prior:
    """Pass a prior through, or build one from ``kind`` or ``kind:argument,argument``."""
    if isinstance(prior, Prior):
        return prior
    if not isinstance(prior, str):
        raise CoalvalError(f"A prior must be a Prior, such as cv.priors.Shapley(), not {prior!r}.")
    return build(prior, "prior", _KINDS, "shapley, banzhaf, binomial:0.2, beta:1,4 or sizes:3-7")
