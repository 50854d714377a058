"""A made-up town of eight workers and one cannery. The worth is the weekly surplus."""

import numpy as np

import coalval as cv
from coalval_welfare import welfare

SKILLS = {"ada": 1.5, "ben": 1.3, "cleo": 1.2, "dev": 1.0, "eva": 1.0, "finn": 0.8, "gus": 0.7, "hana": 0.5}


def surplus(employed):
    """The line needs a crew to get going and then fills up. Each workstation costs 150 to run."""
    skill = employed @ np.array(list(SKILLS.values()))
    return {"surplus": 9000 * skill**2 / (16 + skill**2) - 150 * employed.sum(axis=1)}


game = cv.FunctionGame(surplus, SKILLS, vectorized=True)

if __name__ == "__main__":
    print(welfare(game, rule="expected", employment=0.6))
