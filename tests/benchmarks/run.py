"""Time coalval beside its peers: ``python tests/benchmarks/run.py [NAME ...]``.

``features:voting`` runs only the features whose names start so.
"""

import importlib
import os
import sys
from pathlib import Path

if __name__ == "__main__":
    for library in ("OMP", "OPENBLAS", "MKL", "RAYON", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    known = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    for name in sys.argv[1:] or known:
        name, *parts = name.split(":")
        module = importlib.import_module(f"bench_{name}")
        columns = getattr(module, "COLUMNS", ["Work", "coalval", "Peer", "Ratio", "Target"])
        print(f"\n{name}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
        module.main(*parts)
