"""The built wheel runs the main job from outside the checkout, even where nothing can be written."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parent.parent
JOB = """
import numpy as np, coalval_regression
print(coalval_regression.__file__)
x = np.random.default_rng(0).normal(size=(200, 22))
x[:, 0] += x[:, 5]
print(coalval_regression.select(x, 0).selected)
"""


def test_the_wheel_runs_without_a_place_to_cache_kernels(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site, blocked = tmp_path / "site", tmp_path / "file"
    zipfile.ZipFile(wheel).extractall(site)
    # A file in the way of each cache folder stops even the superuser from writing there.
    (site / "coalval_regression" / "__pycache__").touch()
    blocked.touch()
    caches = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    environment = {**os.environ, **caches, "PYTHONPATH": str(site)}
    ran = subprocess.run(
        [sys.executable, "-c", JOB], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert ran.stdout.splitlines() == [str(site / "coalval_regression" / "__init__.py"), "[5]"], ran.stderr
