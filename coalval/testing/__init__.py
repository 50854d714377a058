"""Checks for the author of a game, prior or valuation. Each raises ``AssertionError`` at the first fault."""

from coalval.testing.games import check_game
from coalval.testing.priors import check_prior
from coalval.testing.valuations import check_valuation

__all__ = ["check_game", "check_prior", "check_valuation"]
