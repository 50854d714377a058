"""A progress bar on standard error that appears only once work has proved long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_PATIENCE = 0.5
_inside_another: ContextVar[bool] = ContextVar("inside_another", default=False)


def shows_progress(progress: bool | None) -> bool:
    """Whether to show progress: as asked, or else only on a terminal."""
    return sys.stderr.isatty() if progress is None else progress


@contextmanager
def progress_bar(label: str, total: float | None, progress: bool | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the bar. Work inside another bar's work shows none of its own."""
    if not shows_progress(progress) or _inside_another.get():
        yield lambda steps: None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=progress is None, redirect_stdout=False)
    task = bar.add_task(label, total=total)
    due = time.monotonic() + (0 if progress else _PATIENCE)

    def advance(steps: float) -> None:
        bar.advance(task, steps)
        if time.monotonic() >= due:
            bar.start()

    token = _inside_another.set(True)
    try:
        yield advance
    finally:
        _inside_another.reset(token)
        if bar.live.is_started:
            bar.stop()
