"""Timing, and the rows that a benchmark prints."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd


def seconds(work, repeats=5, patience=3.0):
    """The best time of several runs, after one to warm up. Slow work is run fewer times."""
    times = []
    while len(times) <= repeats and (len(times) < 2 or sum(times) < patience):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times[1:])


def command(*arguments):
    """Work that runs the command line in a new process."""
    program = Path(sys.executable).with_name("coalval")
    return lambda: subprocess.run([program, *map(str, arguments)], check=True, capture_output=True)


def python(code):
    return lambda: subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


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
