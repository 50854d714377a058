"""What is a coalition worth? (Section 2's v.)"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from coalval.coalitions import Array, as_players, with_neighbours
from coalval.errors import CoalvalError
lazy from coalval.question import Answer, Question
lazy from coalval.running.run import Run


@dataclass(frozen=True)
class Blocks:
    """All 2ⁿ worths in index order, as arrays (2^k × criteria) of one size.

    Bit b of the index stands for player ``order[b]``, so a game may walk its players in any order.

    A likelihood may spare ``posterior`` the blocks that have no weight. ``ceilings`` then gives each block a
    figure that none of its worths exceeds, and ``pick`` takes a flag for each block and yields those flagged.
    """

    order: Array
    worths: Iterable[Array]
    ceilings: Array | None = None
    pick: Callable[[Array], Iterable[Array]] | None = None


class Game(ABC):
    """Players, criteria, and the worth of each coalition under each criterion.

    A subclass passes its names to ``super().__init__`` and writes ``evaluate``. The rest is optional.

    Attributes
    ----------
    auto_players : int
        Without a budget, ``method="auto"`` enumerates games of up to this many players.
    max_players : int
        Enumeration past this many players is refused.
    default_tol, default_budget : float, int
        With neither ``tol`` nor ``budget``, sampling stops at whichever of these comes first.
    direct : tuple of str
        Criteria that have marginals but no worths, such as a t statistic. ``marginals`` must supply them, and
        ``evaluate`` gives them 0. They serve the D-value only.
    own_marginals, own_orderings : bool
        Whether ``marginals`` beats evaluating each neighbour, and whether ``ordering_profile`` is written.
    noisy : bool
        Whether a coalition's worth differs from one evaluation to the next, so that its mean is wanted.
    cheap : bool
        Whether an evaluation costs so little that the sampler should fit only its quickest surrogate.
    batch_size : int
        How many coalitions ``evaluate`` likes to be given at once.
    self_contained : bool
        Whether evaluation runs none of the user's code, so that ``Result.under`` may solve again.
    notes : tuple of str
        What a reader of any result should know about the game.
    player_noun, coalition_noun : str
        What reports call a player and a coalition.
    """

    auto_players = 14
    max_players = 30
    default_tol = 0.01
    direct: tuple[str, ...] = ()
    own_marginals = own_orderings = False
    cheap = noisy = False
    batch_size = 1 << 14
    self_contained = False
    notes: tuple[str, ...] = ()
    player_noun = "player"
    coalition_noun = "coalition"

    def __init__(self, players: int | Iterable[Hashable], criteria: Iterable[str] = ("worth",)) -> None:
        self.players = as_players(players)
        self.criteria = (criteria,) if isinstance(criteria, str) else tuple(criteria)
        if len(set(self.criteria)) < len(self.criteria):
            raise CoalvalError(f"Each criterion needs its own name: {self.criteria}.")

    @property
    def default_budget(self) -> int:
        return max(1 << 14, 64 * len(self.players))

    @abstractmethod
    def evaluate(self, coalitions: Array) -> Array:
        """Map a boolean matrix (coalitions × players) to a float matrix (coalitions × criteria)."""

    def marginals(self, coalitions: Array) -> Array:
        """v(S∪i) − v(S∖i) for each coalition and player (coalitions × players × criteria)."""
        worths = self.evaluate(with_neighbours(coalitions)).reshape(
            len(coalitions), len(self.players) + 1, -1
        )
        return (worths[:, 1:] - worths[:, :1]) * np.where(coalitions, -1, 1)[..., None]

    def ordering_profile(self, ordering: Array) -> Array:
        """Each player's marginal over the first t others in an ordering (players × t = 0..n−1 × criteria)."""
        raise NotImplementedError

    def identity(self) -> object:
        """Everything that the worths depend on. A checkpoint is refused if any of it has changed."""
        return self

    def solve(self, question: Question) -> Answer | None:
        """Answer from the game's own structure, or return None to leave it to a general engine."""
        return None

    def blocks(self, run: Run) -> Blocks | None:
        """List every worth, if the game can do that faster than ``evaluate`` would."""
        return None
