"""Every feature through Python and the command line, with peak memory, beside the fastest peer.

On the command line a peer is a script that reads the same file with pandas and calls it.
"""

import importlib
import re
import shlex
import tempfile
import warnings
from pathlib import Path

import joblib
import pandas as pd
import peers
from feature_cases import CASES, chain_of_conflicts
from harness import allocated, command, python, race

import coalval as cv

COLUMNS = ["Feature", "Python", "MB", "Fastest peer", "Ratio", "Command", "MB", "Peer's script", "Ratio"]


def beside(ours, names, times):
    if not (theirs := dict(zip(names, times, strict=True))):
        return ["", ""]
    name = min(theirs, key=theirs.get)
    return [f"{name} {theirs[name]:.2g} s", f"{theirs[name] / ours:,.1f}×"]


def measure(case, folder):
    data, path, saved = case.make(), folder / "data.csv", folder / "model.joblib"
    files = {"DATA": path, "MODEL": saved, "EDGES": folder / "edges.csv"}
    data.to_csv(path, index=False)
    pd.DataFrame({"from": data.columns[:-2], "to": data.columns[1:-1]}).to_csv(files["EDGES"], index=False)
    names = {
        **vars(peers),
        "cv": cv,
        "chain_of_conflicts": chain_of_conflicts,
        "data": data,
        "model": case.fit and case.fit(data),
    }
    names |= {name: importlib.import_module(name) for name in re.findall(r"coalval_\w+", case.call)}
    script = f"from peers import *; import pandas; data = pandas.read_csv({str(path)!r})\n"
    if case.fit:
        joblib.dump(names["model"], saved)
        script += f"import joblib; model = joblib.load({str(saved)!r})\n"

    def here(call):
        code = compile(call, "<case>", "eval")
        return lambda: eval(code, names)

    took, *theirs = race([here(call) for call in (case.call, *case.peers.values())], 50, 2)
    run = command(*(files.get(word, word) for word in shlex.split(case.command)))
    ran, *scripts = race([run, *(python(script + call) for call in case.peers.values())], 5, 5)
    return [
        *(
            case.name,
            f"{took:.2g} s",
            f"{allocated(here(case.call)):,.1f}",
            *beside(took, case.peers, theirs),
        ),
        *(f"{ran:.2f} s", f"{run():,.0f}", *beside(ran, case.peers, scripts)),
    ]


def main(only=""):
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            if case.name.startswith(only):
                print(f"| {' | '.join(measure(case, Path(folder)))} |", flush=True)
