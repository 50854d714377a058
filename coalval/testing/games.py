"""Does every route through a game give what ``evaluate`` gives?"""

from collections.abc import Iterable, Iterator
from itertools import product

import networkx as nx
import numpy as np

from coalval.coalitions import Array, Players, to_index
from coalval.engines.exact import enumerate_all
from coalval.game import Blocks, Game
from coalval.prior import Prior
from coalval.priors import Banzhaf, BetaBinomial, Binomial, Constrained, Independent, Shapley, SizeRange
from coalval.question import Answer, Question
from coalval.running.run import Run
from coalval.testing.comparing import every_coalition, require, require_close, require_shape
from coalval.valuation import Contrast, DValue, Term, Valuation


class _Plain(Game):
    """A game's worths with none of its fast paths. Only direct criteria come from its own marginals."""

    def __init__(self, game: Game, worths: Array) -> None:
        super().__init__(game.players, game.criteria)
        self.game, self.worths, self.direct = game, worths, game.direct
        self.own_marginals = bool(game.direct)

    def evaluate(self, coalitions: Array) -> Array:
        return self.worths[to_index(coalitions)]

    def marginals(self, coalitions: Array) -> Array:
        steps = super().marginals(coalitions)
        if not self.direct:
            return steps
        return np.where(np.isin(self.criteria, self.direct), self.game.marginals(coalitions), steps)


class _Swaps(Valuation):
    """A valuation other than the D-value, with moves of two players and with conditions."""

    def contrasts(self, players: Players) -> dict[tuple[int, str], Contrast]:  # type: ignore[override]
        table = {}
        for row, player in enumerate(players):
            other = (players[row - 1],)
            terms = Term(2, add=(player,), drop=other), Term(-1)
            table[row, "value"] = Contrast(terms)
            table[row, "if_in"] = Contrast(terms, given_in=other)
            table[row, "if_out"] = Contrast(terms, given_out=other)
        return table


def check_game(
    game: Game,
    *,
    priors: Iterable[Prior] = (),
    valuations: Iterable[Valuation] = (),
    rtol: float = 1e-7,
    seed: int = 0,
) -> None:
    """Check a game of up to 16 players: its shapes, and each fast path against the general engine.

    ``solve`` is asked a range of questions, and may decline any of them; ``priors`` and ``valuations`` add
    to that range. Figures may differ by ``rtol`` times the criterion's largest worth or marginal. A noisy
    game has only its shapes checked.
    """
    require(hasattr(game, "players"), "A game must call super().__init__(players, criteria).")
    everyone, rng = every_coalition(game.players), np.random.default_rng(seed)
    worths = _evaluated(game, everyone)
    if game.noisy:
        return
    plain, some = _Plain(game, worths), everyone[[0, -1, *rng.integers(len(everyone), size=64)]]
    require_shape(game.marginals(some.copy()), (*some.shape, len(game.criteria)), "marginals")
    steps = plain.marginals(some)
    allowed = rtol * np.maximum(abs(worths).max(axis=0), abs(steps).max(axis=(0, 1)))
    for batch in (some, some[:1], some[1:2], some[2:3]):
        require_close(_evaluated(game, batch), plain.evaluate(batch), allowed, "evaluate", "another batch")
    require_close(game.marginals(some.copy()), steps, allowed, "marginals", "evaluate")
    if game.own_orderings:
        for _ in range(4):
            _check_ordering(game, plain, rng.permutation(len(game.players)), allowed)
    if (blocks := game.blocks(Run(progress=False))) is not None:
        _check_blocks(blocks, plain, everyone, allowed)
    for question in _questions(game, priors, valuations, seed):
        if (answer := game.solve(question)) is not None:
            _check_answer(answer, plain, question, allowed)


def _evaluated(game: Game, coalitions: Array) -> Array:
    given = coalitions.copy()
    worths = game.evaluate(given)
    require_shape(worths, (len(coalitions), len(game.criteria)), "evaluate")
    require(np.array_equal(given, coalitions), "evaluate must not change the coalitions that it is given.")
    require(np.isfinite(worths).all(), "evaluate must give finite worths.")
    return worths.astype(float)


def _check_ordering(game: Game, plain: Game, ordering: Array, allowed: Array) -> None:
    n, places = len(ordering), np.argsort(ordering)
    expected = np.empty((n, n, len(game.criteria)))
    for player, place in enumerate(places):
        among_others = places - (places > place)
        expected[player] = plain.marginals(among_others < np.arange(n)[:, None])[:, player]
    require_close(game.ordering_profile(ordering), expected, allowed, "ordering_profile", "evaluate")


def _check_blocks(blocks: Blocks, plain: Game, everyone: Array, allowed: Array) -> None:
    require(sorted(blocks.order) == list(range(len(plain.players))), "blocks must order each player once.")
    pieces = [np.array(piece) for piece in blocks.worths]
    require(len({piece.shape for piece in pieces}) == 1, "blocks must give arrays of one shape.")
    expected = plain.evaluate(everyone[:, np.argsort(blocks.order)])
    require_close(np.concatenate(pieces), expected, allowed, "blocks", "evaluate")
    if blocks.ceilings is not None and blocks.pick is not None:
        peaks = np.array([piece.max() for piece in pieces])
        require(
            bool((peaks - allowed.max() <= blocks.ceilings).all()), "blocks has a worth above its ceiling."
        )
        wanted = np.arange(len(pieces)) % 2 == 0
        picked = np.concatenate(list(blocks.pick(wanted)))
        require_close(picked, np.concatenate(pieces[::2]), allowed, "pick", "blocks")


def _questions(
    game: Game, priors: Iterable[Prior], valuations: Iterable[Valuation], seed: int
) -> Iterator[Question]:
    n = len(game.players)
    tried = [Shapley(), Banzhaf(), Binomial(0.3), BetaBinomial(2, 5), SizeRange(n // 2, n - 1), *priors]
    tried.append(Independent(np.linspace(0.2, 0.7, n).tolist()))
    if n > 1:
        pair = nx.Graph([game.players[:2]])
        tried += [Constrained(None, conflicts=pair, moves=m) for m in ("all", "feasible")]
    asked = [DValue()] if game.direct else [DValue(), _Swaps(), *valuations]
    for prior, valuation, method in product(tried, asked, ("auto", "exact")):
        yield Question(prior, valuation, Run(method, seed=seed, progress=False))


def _check_answer(answer: Answer, plain: Game, question: Question, allowed: Array) -> None:
    expected = enumerate_all(plain, question)
    what = f"solve, for {type(question.valuation).__name__} under {question.prior},"
    require(
        answer.noise is None or question.run.method != "exact", f"{what} estimates when asked to be exact."
    )
    for name in dict.fromkeys(column for _, column in question.valuation.contrasts(plain.players)):
        require(name in answer.columns, f"{what} lacks the column {name}.")
    for name in (name for name in expected.columns if name in answer.columns):
        error = 0 if answer.noise is None else 6 * np.linalg.norm(answer.noise[name], axis=0)
        found, wanted = answer.columns[name], expected.columns[name]
        require_close(found, wanted, allowed + error, f"The {name} of {what}", "the general engine")
    if answer.profile is not None and answer.profile.noise is None and expected.profile is not None:
        found, wanted = answer.profile.mean, expected.profile.mean
        require_close(found, wanted, allowed, f"The profile of {what}", "the general engine")
