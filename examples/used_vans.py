"""A made-up market for used vans. A coalition is a courier's fleet, and its worth is the revenue it earns."""

import numpy as np

import coalval as cv
from coalval_price import price

LOADS = {
    "luton": 19,
    "long": 14,
    "high_roof": 12,
    "medium": 9,
    "short": 6,
    "crew": 5,
    "compact": 4,
    "micro": 2,
}


def revenue(fleets):
    """The best-paid parcels go first, so each further cubic metre earns less."""
    return {"revenue": 60_000 * (1 - np.exp(-(fleets @ np.array(list(LOADS.values()))) / 45))}


game = cv.FunctionGame(revenue, LOADS, vectorized=True)

if __name__ == "__main__":
    print(price(game))
