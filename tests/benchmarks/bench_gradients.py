"""Average marginal effects with their standard errors, against statsmodels' get_margeff."""

from functools import partial

import numpy as np
import statsmodels.api as sm
from harness import regression_data, row, seconds

from coalval_gradients import gradients


def main():
    for rows, p in [(1000, 10), (10_000, 10), (100_000, 20)]:
        data = regression_data(rows, p)
        x = data.drop(columns="y").assign(x1=(data["x1"] > 0) * 1.0)
        for family in (sm.Logit, sm.Probit):
            fit = family((data["y"] > 0) * 1.0, sm.add_constant(x)).fit(disp=0)
            ours, theirs = partial(gradients, fit), partial(fit.get_margeff, dummy=True)
            np.testing.assert_allclose(ours().value, theirs().margeff, atol=1e-6)
            work = f"{family.__name__} effects, {rows:,} rows × {p}"
            row(work, seconds(ours), "get_margeff", seconds(theirs), "2×")
        row(
            f"Smooth fit and effects, {rows:,} rows × {p}",
            seconds(partial(gradients, data, target="y"), repeats=1),
        )
