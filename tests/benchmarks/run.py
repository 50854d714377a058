"""Time coalval beside its peers: ``python tests/benchmarks/run.py [NAME ...]``."""

import importlib
import os
import sys
from pathlib import Path

if __name__ == "__main__":
    for library in ("OMP", "OPENBLAS", "MKL", "RAYON", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    known = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    for name in sys.argv[1:] or known:
        print(f"\n{name}\n\n| Work | coalval | Peer | Ratio | Target |\n|---|---|---|---|---|")
        importlib.import_module(f"bench_{name}").main()
