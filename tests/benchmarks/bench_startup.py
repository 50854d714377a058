"""Start-up beside ``import pandas``, and first calls, which have no compiled kernels on disk."""

import os
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import joblib
import numpy as np
from feature_cases import boosted
from harness import command, python, regression_data, row, seconds


def first(work):
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
        start = time.perf_counter()
        work()
        return time.perf_counter() - start


def main():
    with tempfile.TemporaryDirectory() as folder:
        path, model = Path(folder, "data.csv"), Path(folder, "model.joblib")
        regression_data(442, 10).to_csv(path, index=False)
        select = command("select", path, "--target", "y")
        # Taken in turns, so that a drift in the machine's speed falls on all alike.
        times = np.min(
            [[first(w) for w in (python("import pandas"), command("--help"), select)] for _ in range(9)], 0
        )
        row("`coalval --help` over `import pandas`", times[1] / times[0], target="0.7", unit="×")
        row(
            "First `coalval select`, 442 × 10, over `import pandas`",
            times[2] / times[0],
            target="2.5",
            unit="×",
        )
        joblib.dump(boosted(regression_data(500, 26)), model)
        for p, work in ((26, select), (60, select), (26, command("explain", model, path))):
            regression_data(500, p).to_csv(path, index=False)
            name = "select" if work is select else "explain"
            row(
                f"Wait for compiling: `coalval {name}`, 500 × {p}",
                first(work) - seconds(work, 2),
                target="a few s",
            )
