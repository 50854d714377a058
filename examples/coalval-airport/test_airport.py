import pandas as pd

from coalval.testing import check_game, check_prior
from coalval_airport.game import AirportGame
from coalval_airport.prior import Traffic


def test_the_plugin_conforms():
    table = pd.DataFrame({"aircraft": list("abcde"), "cost": [7, 0, 3, 7, 12]})
    check_game(AirportGame(table), priors=[Traffic(2)])
    check_prior(Traffic(2), players=5)
