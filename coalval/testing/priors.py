"""Do a prior's methods all describe one distribution?"""

from collections.abc import Hashable, Iterable

import numpy as np

from coalval.coalitions import Array, Players, as_players, log_binomials, to_index
from coalval.prior import Prior
from coalval.testing.comparing import every_coalition, require, require_close, require_shape

_CHAINS, _DRAWS, _ROUNDING = 64, 1 << 15, 1e-8


def check_prior(prior: Prior, players: int | Iterable[Hashable] = 5, *, seed: int = 0) -> None:
    """Check a prior on up to 16 players: its probabilities sum to one, and its draws and shortcuts match them.

    Frequencies in 32,768 draws may be off by about six standard errors, so a slighter bias passes.
    """
    players = as_players(players)
    everyone = every_coalition(players)
    logs = prior.log_weight(everyone.copy(), players)
    require_shape(logs, (len(everyone),), "log_weight")
    require((logs < np.inf).all(), "log_weight must give finite numbers or -inf.")
    require((logs > -np.inf).any(), "log_weight must allow some coalition.")
    logs = logs - prior.log_total(players)
    total = np.exp(logs).sum()
    require(abs(total - 1) < _ROUNDING, f"The probabilities must sum to one, not {total:.9g}.")
    _check_sizes(prior, everyone, np.exp(logs))
    _check_shortcuts(prior, players, everyone, logs)
    _check_draws(prior, players, everyone, logs, seed)


def _check_sizes(prior: Prior, everyone: Array, chances: Array) -> None:
    n = everyone.shape[1]
    if (log_sizes := prior.log_sizes(n)) is None:
        return
    require_shape(log_sizes, (n + 1,), "log_sizes")
    each = np.exp(log_sizes - log_binomials(n))
    require_close(each[everyone.sum(axis=1)], chances, _ROUNDING, "log_sizes", "log_weight")
    if prior.binomial_mixture and (larger := prior.log_sizes(n + 1)) is not None:
        more = np.exp(larger - log_binomials(n + 1))
        require_close(more[:-1] + more[1:], each, _ROUNDING, "binomial_mixture", "log_sizes")


def _check_shortcuts(prior: Prior, players: Players, everyone: Array, logs: Array) -> None:
    possible, bits = np.flatnonzero(logs > -np.inf), 1 << np.arange(len(players))
    again = prior.log_weight(everyone[possible[::-2]], players) - prior.log_total(players)
    require_close(again, logs[possible[::-2]], _ROUNDING, "log_weight", "another batch")
    odds = logs[possible[:, None] | bits] - logs[possible[:, None] & ~bits]
    require_close(prior.log_odds(everyone[possible], players), odds, _ROUNDING, "log_odds", "log_weight")
    require(prior.reachable(everyone[possible], players).all(), "reachable must allow all that can form.")
    for listed in (prior.support(players), prior.longer_support(players, len(everyone))):
        require(
            listed is None or np.array_equal(np.sort(to_index(listed)), possible),
            "support must list each coalition that can form once, and no other.",
        )


def _check_draws(prior: Prior, players: Players, everyone: Array, logs: Array, seed: int) -> None:
    drawn = prior.draw(_DRAWS, players, np.random.default_rng(seed))
    require_shape(drawn, (_DRAWS, len(players)), "draw")
    require(drawn.dtype == bool, f"draw must give booleans, not {drawn.dtype}.")
    require((logs[to_index(drawn)] > -np.inf).all(), "draw gives a coalition that log_weight rules out.")
    few = [prior.draw(50, players, np.random.default_rng(seed)) for _ in range(2)]
    require(
        np.array_equal(few[0], few[1]),
        "draw must take all its randomness from the generator that it is given.",
    )
    chains = to_index(drawn).reshape(-1, _CHAINS).T
    shares = np.array([np.bincount(chain, minlength=len(everyone)) / len(chain) for chain in chains])
    chances, sizes = np.exp(logs), everyone.sum(axis=1)[:, None] == np.arange(len(players) + 1)
    views = {
        "player": (shares @ everyone, chances @ everyone),
        "size": (shares @ sizes, chances @ sizes),
        "coalition": (shares, chances),
    }
    for name, (found, expected) in views.items():
        # Draws within a chain may be correlated, which shows as more spread between the chains.
        variance = np.maximum(expected * (1 - expected) / _DRAWS, found.var(axis=0, ddof=1) / _CHAINS)
        allowed = 6 * np.sqrt(variance) + 12 / _DRAWS
        require_close(found.mean(axis=0), expected, allowed, f"The frequency by {name} in draw", "log_weight")
