"""How much does each member contribute? Hu's dichotomous valuation, with Shapley and Banzhaf values in it.

Each public name loads on first use.
"""

lazy from . import cli, coalitions, compiling, models, priors, reading, reporting, testing
lazy from .coalitions import Array, Players
lazy from .distribution import Marginals
lazy from .engines.exact import enumerate_all, worth_table
lazy from .engines.marginals import marginals
lazy from .engines.planner import plan, value
lazy from .engines.posterior import Posterior, posterior
lazy from .engines.replicates import average
lazy from .engines.size_sums import fold_sizes
lazy from .errors import CoalvalError, CoalvalWarning, counted, listing, unknown
lazy from .game import Blocks, Game
lazy from .games.dividend import DividendGame
lazy from .games.function import FunctionGame
lazy from .games.myerson import MyersonGame
lazy from .games.table import TableGame
lazy from .hooks import hookimpl
lazy from .prior import Prior, SizePrior
lazy from .priors.parse import as_prior
lazy from .profile import Profile, size_weights
lazy from .question import Answer, Question
lazy from .reading.games import load_game
lazy from .reading.table import read_table
lazy from .result import Result
lazy from .running.bootstrap import bootstrap, percentiles
lazy from .running.dry_run import Plan, announce, dry_run
lazy from .running.evaluator import Evaluator
lazy from .running.run import Run
lazy from .valuation import Contrast, DValue, Term, Valuation, group_contrasts

__all__ = [
    "Answer",
    "Array",
    "Blocks",
    "CoalvalError",
    "CoalvalWarning",
    "Contrast",
    "DValue",
    "DividendGame",
    "Evaluator",
    "FunctionGame",
    "Game",
    "Marginals",
    "MyersonGame",
    "Plan",
    "Players",
    "Posterior",
    "Prior",
    "Profile",
    "Question",
    "Result",
    "Run",
    "SizePrior",
    "TableGame",
    "Term",
    "Valuation",
    "announce",
    "as_prior",
    "average",
    "bootstrap",
    "cli",
    "coalitions",
    "compiling",
    "counted",
    "dry_run",
    "enumerate_all",
    "fold_sizes",
    "group_contrasts",
    "hookimpl",
    "listing",
    "load_game",
    "marginals",
    "models",
    "percentiles",
    "plan",
    "posterior",
    "priors",
    "read_table",
    "reading",
    "reporting",
    "size_weights",
    "testing",
    "unknown",
    "value",
    "worth_table",
]
