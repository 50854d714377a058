"""Two workers against one, on a game that keeps a core busy."""

import tempfile
from functools import partial

from harness import race, row

import coalval as cv


def worth(members):
    return sum(k * len(members) % 7 for k in range(3_000_000))


def run(**options):
    cv.value(cv.FunctionGame(worth, 6), **options)


def checkpointed():
    with tempfile.TemporaryDirectory() as folder:
        run(checkpoint=f"{folder}/kept")


def main():
    one, two, kept = race([run, partial(run, workers=2), checkpointed], repeats=2, patience=100)
    row("64 slow evaluations on two workers", two, "one worker", one, "1.8×")
    row("The same on one worker with a checkpoint", kept, "without", one)
