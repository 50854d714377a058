"""Section 4's posterior over coalitions, and each player's evidence under it.

The game's worth is a log-likelihood, and may be −inf. With the log prior added it is the log posterior v, and
a player's evidence is its D-value of v under the posterior itself. A move to an impossible coalition counts
as zero.
"""

from dataclasses import dataclass, replace

import numpy as np

from coalval.coalitions import Array, row_keys
from coalval.engines.chain import SETTLED, Chains, r_hat
from coalval.engines.posterior_table import enumerated_evidence, listed_evidence
from coalval.engines.replicates import widening
from coalval.engines.weighted import checked_log_weight
from coalval.errors import CoalvalError
from coalval.game import Game
from coalval.prior import Prior
from coalval.running.run import Run, one_thread

_CHAINS, _WARM_UP, _STEPS, _ROUNDS = 16, 50, 100, 6
_STUCK, _LEAPS = 15, 2


@dataclass(frozen=True)
class Posterior:
    """By player: the evidence and the probability of being in. ``best`` is the likeliest coalition found.

    An estimate also has the evidence's ``stderr``, and ``r_hat``, which nears 1 as the chains come to agree.
    """

    evidence: Array
    inclusion: Array
    best: Array
    evaluations: int
    stderr: Array | None = None
    r_hat: float = 1.0

    @property
    def converged(self) -> bool:
        """Whether the chains agree. An exact posterior has none to disagree."""
        return self.r_hat < SETTLED


def posterior(game: Game, prior: Prior, run: Run) -> Posterior:
    """The posterior over coalitions, when a game's worth is their log-likelihood.

    It is exact if the prior lists its support or up to the game's ``auto_players``, and is otherwise sampled.
    The Markov chains run until they agree or reach a fixed length, whatever the run's budget and tolerance.
    """
    n, run = len(game.players), replace(run, checkpoint=None)
    if run.method in ("auto", "exact") and (support := prior.support(game.players)) is not None:
        if (exact := listed_evidence(game, prior, support)) is None:
            raise _impossible(game, prior)
        return Posterior(*exact, evaluations=len(support))
    if run.method == "exact" and n > game.max_players:
        raise CoalvalError(
            f"Exact evidence is limited to {game.max_players} {game.player_noun}s, and there are {n}. "
            "Use the method auto, which samples."
        )
    if run.method == "exact" or (run.method == "auto" and n <= game.auto_players):
        if (exact := enumerated_evidence(game, prior, run)) is None:
            raise _impossible(game, prior)
        return Posterior(*exact, evaluations=1 << n)
    with one_thread():
        return _sampled(game, prior, run)


def _impossible(game: Game, prior: Prior) -> CoalvalError:
    return CoalvalError(f"The prior {prior} allows no {game.coalition_noun} that the data can support.")


def _started(game: Game, prior: Prior, rng: np.random.Generator) -> Chains:
    """Chains at modes that they reached from nobody, from everybody, and from the prior's draws."""

    known: dict[bytes, Array] = {}

    def log_weight(states: Array) -> Array:
        logs = checked_log_weight(prior, states, game.players).copy()
        if (possible := logs > -np.inf).any():
            logs[possible] += game.evaluate(states[possible])[:, 0]
        return logs

    def log_odds(states: Array) -> Array:
        keys = row_keys(states).tolist()
        if new := {key: k for k, key in enumerate(keys) if key not in known}:
            fresh = states[list(new.values())]
            odds = prior.log_odds(fresh, game.players)
            np.add(odds, game.marginals(fresh)[..., 0], out=odds, where=np.isfinite(odds))
            known.update(zip(new, odds, strict=True))
        return np.array([known[key] for key in keys])

    ends = np.repeat([[False], [True]], len(game.players), axis=1)
    starts = np.vstack([ends, prior.draw(_CHAINS, game.players, rng)])
    possible = np.flatnonzero(log_weight(starts) > -np.inf)
    if not len(possible):
        raise _impossible(game, prior)
    picks = np.concatenate([np.repeat(possible[possible < 2], _CHAINS // 4), possible[possible >= 2]])
    chains = Chains(log_weight, log_odds, starts[np.resize(picks, _CHAINS)], rng)
    chains.ascend()
    while chains.improve(lambda state: prior.repairs(state, game.players)):
        chains.ascend()
    return chains


def _sampled(game: Game, prior: Prior, run: Run) -> Posterior:
    chains, n = _started(game, prior, run.rng()), len(game.players)
    best, top = chains.states[chains.level.argmax()].copy(), chains.level.max()
    joint, rng = prior.joint_changes(game.players), run.rng(1)
    offers = np.ones(len(joint))
    chains.rest = 0.01 if len(joint) else 0.0

    def walk(steps: int) -> tuple[Array, Array]:
        """Sums by chain of dwell × (evidence, inclusion, 1), and each chain's mean level."""
        nonlocal best, top
        sums, level = np.zeros((3, _CHAINS, n)), np.zeros(_CHAINS)
        for _ in range(steps):
            for changes in (
                rng.choice(len(joint), (_LEAPS, _CHAINS), p=offers / offers.sum()) if len(joint) else ()
            ):
                chains.leap(joint[changes])
            visit = chains.step()
            inclusion = (1 + np.tanh(visit.odds / 2)) / 2
            evidence = np.where(np.isfinite(visit.odds), visit.odds, 0)
            sums += np.array([evidence, inclusion, np.ones_like(evidence)]) * visit.dwell[:, None]
            level += visit.level / steps
            if visit.level.max() > top:
                best, top = visit.states[visit.level.argmax()], visit.level.max()
            advance(1)
        return sums, level

    with run.bar("Markov chains", None) as advance:
        for _ in range(2):
            warm, level = walk(_WARM_UP)
            # A chain on a far lower mode would get an equal vote, so it joins the best one.
            stuck, leader = level < level.max() - _STUCK, level.argmax()
            chains.states[stuck], chains.level[stuck] = chains.states[leader], chains.level[leader]
            rates = (warm[1] / warm[2])[~stuck].mean(axis=0)
            chains.attention = 0.01 + 1 / n + rates * (1 - rates)
            offers = 1 / n + (joint * rates).max(axis=1) / joint.sum(axis=1)
        sums, steps = np.zeros_like(warm), 2 * _WARM_UP
        for _ in range(_ROUNDS):
            sums, steps = sums + walk(_STEPS)[0], steps + _STEPS
            if (agreement := r_hat(sums[1] / sums[2])) < (1 + SETTLED) / 2:
                break
    evidence, inclusion = sums[:2].sum(axis=1) / sums[2].sum(axis=0)
    deviations = (sums[0] - sums[2] * evidence) / sums[2].sum(axis=0)
    stderr = np.sqrt((deviations**2).sum(axis=0) * _CHAINS / (_CHAINS - 1)) * widening(_CHAINS - 1)
    return Posterior(evidence, inclusion, best, steps * _CHAINS, stderr, agreement)
