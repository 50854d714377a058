"""Priors over which coalitions form."""

from coalval.priors.general import Explicit, Independent, Mixture
from coalval.priors.sizes import Banzhaf, BetaBinomial, Binomial, Shapley, SizeRange, Sizes

__all__ = [
    "Banzhaf",
    "BetaBinomial",
    "Binomial",
    "Explicit",
    "Independent",
    "Mixture",
    "Shapley",
    "SizeRange",
    "Sizes",
]
