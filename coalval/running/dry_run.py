"""Finding out what a computation would cost, without paying for it."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from coalval.errors import counted
from coalval.reporting.report import Report, Reportable

_dry: ContextVar[bool] = ContextVar("dry", default=False)


@dataclass(frozen=True, repr=False)
class Plan(Reportable):
    """A method, and the most evaluations that it would make: None where only a tolerance would stop it."""

    method: str
    evaluations: int | None
    exact: bool

    def report(self) -> Report:
        cost = (
            "as many evaluations as the tolerance needs"
            if self.evaluations is None
            else f"{'' if self.exact else 'at most '}{counted(self.evaluations, 'evaluation')}"
        )
        cost = "the game's own structure" if self.evaluations == 0 else cost
        note = f"Dry run. The method is {self.method}: {'an exact answer' if self.exact else 'an estimate'}"
        return Report((), (f"{note} from {cost}.",), pd.DataFrame([asdict(self)]), asdict(self))


class _Planned(BaseException):
    """Carries a plan up the stack, past any handler of errors."""


def announce(method: str, evaluations: int | Callable[[], int] | None, exact: bool) -> None:
    """Say what is about to be done. A dry run ends here. A count that takes work can be given as a function."""
    if _dry.get():
        raise _Planned(Plan(method, evaluations() if callable(evaluations) else evaluations, exact))


def dry_run(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Plan:
    """What ``function(*arguments, **options)`` would do, for ``cv.value`` or any function built on it."""
    token = _dry.set(True)
    try:
        function(*arguments, **options)
    except _Planned as planned:
        return planned.args[0]
    finally:
        _dry.reset(token)
    return Plan("exact", 0, True)
