from .game import RegressionGame as RegressionGame
from .outcome import Selection as Selection
from .ranking import importance as importance
from .refit import Refit as Refit
from .selection import select as select
