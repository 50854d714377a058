"""Timing, and the rows that a benchmark prints."""

import io
import subprocess
import sys
import time
import tracemalloc
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd


def race(works, repeats=5, patience=3.0):
    """Each work's best time, after a run to warm up. Slow work is run fewer times.

    They take turns, so that a drift in the machine's speed falls on all alike. What they print is dropped.
    """
    times = [[] for _ in works]
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        for _ in range(repeats + 1):
            for work, own in zip(works, times, strict=True):
                if len(own) < 2 or sum(own) < patience:
                    start = time.perf_counter()
                    work()
                    own.append(time.perf_counter() - start)
    return [min(own) for own in times]


def seconds(work, repeats=5, patience=3.0):
    return race([work], repeats, patience)[0]


def command(*arguments):
    """Work that runs the command line in a new process."""
    return process(Path(sys.executable).with_name("coalval"), *arguments)


def python(code):
    return process(
        sys.executable, "-c", f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})\n{code}"
    )


def process(*arguments):
    """Work that runs a program, and returns its peak memory in MB.

    A small launcher stands between, because a child's peak starts from its parent's size.
    """
    launcher = (
        "import os, sys\n"
        "pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])\n"
        "_, status, usage = os.wait4(pid, 0)\n"
        "print(usage.ru_maxrss / (1e6 if sys.platform == 'darwin' else 1e3))\n"
        "sys.exit(bool(status))"
    )

    def work():
        ran = subprocess.run(
            [sys.executable, "-Sc", launcher, *map(str, arguments)], capture_output=True, text=True
        )
        if ran.returncode:
            raise RuntimeError(ran.stderr[-2000:])
        return float(ran.stdout)

    return work


def allocated(work):
    """The peak of the memory that work takes through Python and NumPy, in MB."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def row(work, ours, peer="", theirs=None, target="", unit="s"):
    against = f"{peer} {theirs:.3g} {unit} | {theirs / ours:,.1f}×" if theirs is not None else f"{peer} |"
    print(f"| {work} | {ours:.3g} {unit} | {against} | {target} |", flush=True)


def regression_data(rows, p, seed=0):
    """Correlated candidates x0.., a third of which drive y."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, p + 1))
    x += rng.normal(size=(rows, 3)) @ rng.normal(scale=0.6, size=(3, p + 1))
    signal = x[:, :p] @ (rng.normal(size=p) * (np.arange(p) % 3 == 0))
    x[:, p] = signal + signal.std() * rng.normal(size=rows)
    return pd.DataFrame(x, columns=[*(f"x{k}" for k in range(p)), "y"], copy=False)
