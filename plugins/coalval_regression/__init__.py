"""Rank and select regression variables (sections 4, 5.1 and 6.8)."""

lazy from .custom import Fit
lazy from .dominating import Dominance, dominance
lazy from .estimator import EstimatorGame
lazy from .game import RegressionGame
lazy from .outcome import Selection
lazy from .ranking import Importance, importance
lazy from .refit import Refit
lazy from .resampling import Bootstrap
lazy from .selection import select
lazy from .selector import Selector
lazy from .specification import Specification

__all__ = [
    "Bootstrap",
    "Dominance",
    "EstimatorGame",
    "Fit",
    "Importance",
    "Refit",
    "RegressionGame",
    "Selection",
    "Selector",
    "Specification",
    "dominance",
    "importance",
    "select",
]
