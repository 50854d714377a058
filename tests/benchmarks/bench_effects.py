"""Effects of ordered factors: many replicates, many rows, and sparse cells."""

from functools import partial

import numpy as np
import pandas as pd
from harness import row, seconds

from coalval_effects import effects

CASES = [
    ("340 pairs, 10,000 replicates", 680, 3, 3, {"pairs": "pair", "bootstrap": 10_000}, "a few s"),
    ("a million rows, 10,000 replicates", 10**6, 3, 5, {"bootstrap": 10_000}, "a few s"),
    ("a million rows in pairs", 10**6, 3, 3, {"pairs": "pair"}, ""),
    ("a million rows, 20 binary factors", 10**6, 20, 2, {}, ""),
]


def main():
    rng = np.random.default_rng(0)
    for name, rows, factors, levels, options, target in CASES:
        data = pd.DataFrame(rng.integers(levels, size=(rows, factors))).add_prefix("x")
        names = list(data)
        data = data.assign(y=data.sum(axis=1) + rng.normal(size=rows), pair=np.arange(rows) // 2)
        row(f"effects: {name}", seconds(partial(effects, data, "y", names, **options), 1), target=target)
