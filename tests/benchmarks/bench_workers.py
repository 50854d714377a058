"""Two workers against one. An evaluation keeps a core busy for a fixed time, whatever the machine's speed."""

import tempfile
import time

from harness import row

import coalval as cv


def worth(members):
    start = time.perf_counter()
    while time.perf_counter() - start < 0.25:
        pass
    return len(members)


def timed(**options):
    start = time.perf_counter()
    cv.value(cv.FunctionGame(worth, 7), **options)
    return time.perf_counter() - start


def main():
    one = timed()
    row("128 slow evaluations on two workers, start-up included", timed(workers=2), "one worker", one, "1.8×")
    with tempfile.TemporaryDirectory() as folder:
        row("The same on one worker with a checkpoint", timed(checkpoint=f"{folder}/kept"), "without", one)
