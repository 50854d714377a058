"""Observed combinations: made-up journeys through many channels."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import command, row, seconds

import coalval as cv


def journeys(rows, channels, touches):
    rng = np.random.default_rng(0)
    touched = np.column_stack([rng.random(rows) < touches / channels for _ in range(channels)])
    names = np.array([f"channel{k}" for k in range(channels)], dtype=object)
    amounts = {"conversions": rng.poisson(2, rows)}
    listed = pd.DataFrame({"coalition": ["+".join(names[each]) for each in touched], **amounts})
    return listed, pd.DataFrame(touched.view(np.uint8), columns=names).assign(**amounts)


def main(rows=1_000_000):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "journeys.csv"
        for channels, touches in ((50, 5), (50, 25), (500, 5)):
            listed, flags = journeys(rows, channels, touches)
            about = f"{rows:,} rows, {channels} channels, {touches} a row"
            row(f"from_frame, {about}", seconds(partial(cv.DividendGame.from_frame, listed)))
            cases = [("value", "coalition column", listed)]
            if channels == 50:
                cases += [("value", "0/1 columns", flags), ("substitution", "coalition column", listed)]
            for name, layout, frame in cases:
                frame.to_csv(path, index=False)
                work = command(name, path, "--worths", "dividends", "--format", "csv")
                row(f"`coalval {name}`, {about}, {layout}", seconds(work), target="seconds")


if __name__ == "__main__":
    main()
