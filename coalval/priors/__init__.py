"""Priors over which coalitions form."""

from coalval.priors.constrained import Constrained
from coalval.priors.general import Explicit, Independent, Mixture
from coalval.priors.sizes import Banzhaf, BetaBinomial, Binomial, Shapley, SizeRange, Sizes

__all__ = [
    "Banzhaf",
    "BetaBinomial",
    "Binomial",
    "Constrained",
    "Explicit",
    "Independent",
    "Mixture",
    "Shapley",
    "SizeRange",
    "Sizes",
]
