"""Voting power in weighted bodies, with the paper's ternary index (section 6.4)."""

lazy from .body import voting
lazy from .game import VotingGame
lazy from .power import Power

__all__ = ["Power", "VotingGame", "voting"]
