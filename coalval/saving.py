"""A ``Result`` as versioned JSON. Loading one runs no code."""

import base64
import json
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from coalval.coalitions import Array, Players
from coalval.errors import CoalvalError
from coalval.game import Game
from coalval.prior import Prior
from coalval.profile import Profile
from coalval.question import Answer, Question
from coalval.reporting.files import replace_file
from coalval.reporting.formats import plain
from coalval.reporting.report import Report, Table
from coalval.result import Result
from coalval.running.run import Run
from coalval.valuation import Contrast, DValue, Valuation

FORMAT, VERSION = "coalval result", 1
_GAME = ("players", "criteria", "notes", "player_noun", "coalition_noun")
_VALUATION = ("row_names", "title", "row_noun", "notes", "lead_rows", "most_shown")
_RUN = ("method", "budget", "tol", "seed")
_GONE = "A saved result holds only a description of its {}. Call cv.value with the original."


def _frozen(item: Any) -> Any:
    return tuple(map(_frozen, item)) if isinstance(item, list) else item


class _Game(Game):
    def __init__(self, saved: Mapping[str, Any]) -> None:
        vars(self).update({name: _frozen(saved[name]) for name in _GAME})

    def evaluate(self, coalitions: Array) -> Array:
        raise CoalvalError(_GONE.format("game"))


@dataclass(frozen=True, repr=False)
class _Prior(Prior):
    description: str
    sizes: Array | None
    mixture: bool
    remarks: tuple[str, ...]

    def log_weight(self, coalitions: Array, players: Players) -> Array:
        raise CoalvalError(_GONE.format("prior"))

    def log_sizes(self, n: int) -> Array | None:
        return self.sizes if self.sizes is not None and len(self.sizes) == n + 1 else None

    def notes(self, players: Players) -> tuple[str, ...]:
        return self.remarks

    @property
    def binomial_mixture(self) -> bool:
        return self.mixture

    def __repr__(self) -> str:
        return self.description


class _Valuation(Valuation):
    def __init__(self, saved: Mapping[str, Any]) -> None:
        vars(self).update({name: _frozen(saved[name]) for name in _VALUATION})
        self._rows = _frozen(saved["rows"])

    def contrasts(self, players: Players) -> Mapping[tuple[Hashable, str], Contrast]:
        raise CoalvalError(_GONE.format("valuation"))

    def rows(self, players: Players) -> tuple[Hashable, ...]:
        return self._rows


@dataclass(frozen=True, repr=False, eq=False)
class _Loaded(Result):
    """It keeps the columns and tables that a plugin added, for as long as they describe it."""

    frame: pd.DataFrame | None = None
    shown: Report | None = None

    @property
    def _as_saved(self) -> bool:
        return self.only is None and isinstance(self.prior, _Prior)

    def to_frame(self) -> pd.DataFrame:
        return self.frame.copy() if self.frame is not None and self._as_saved else super().to_frame()

    def report(self) -> Report:
        return self.shown if self.shown is not None and self._as_saved else super().report()


def _packed(array: Array | None) -> Any:
    return (
        None
        if array is None
        else {"shape": array.shape, "doubles": base64.b64encode(array.astype("<f8").tobytes()).decode()}
    )


def _array(saved: Any) -> Any:
    return saved and np.frombuffer(base64.b64decode(saved["doubles"]), "<f8").reshape(saved["shape"])


def _cells(frame: pd.DataFrame) -> Any:
    return {
        "columns": list(frame),
        "data": frame.astype(object).to_numpy().tolist(),
        "floats": list(frame.select_dtypes(float)),
    }


def _frame(saved: Any) -> pd.DataFrame:
    frame = pd.DataFrame(list(_frozen(saved["data"])), columns=saved["columns"])
    return frame.astype(dict.fromkeys(saved["floats"], float))


def save(result: Result, path: str | PathLike[str]) -> None:
    """Write a result, whole or not at all."""
    game, question, answer, report = result.game, result.question, result.answer, result.report()
    prior, asked, profile = question.prior, question.valuation, answer.profile
    document = {
        "format": FORMAT,
        "version": VERSION,
        "prior": {
            "description": repr(prior),
            "log_sizes": _packed(prior.log_sizes(len(game.players))),
            "binomial_mixture": prior.binomial_mixture,
            "notes": prior.notes(game.players),
        },
        "method": answer.method,
        "evaluations": answer.evaluations,
        "settings": {name: getattr(question.run, name) for name in _RUN},
        "game": {name: getattr(game, name) for name in _GAME},
        "criterion": result.only,
        "valuation": None
        if question.asks_d_value
        else {name: getattr(asked, name) for name in _VALUATION} | {"rows": asked.rows(game.players)},
        "frame": _cells(result.to_frame()),
        "report": {
            "tables": [
                {"title": table.title, "cells": _cells(table.cells), "left": table.left}
                for table in report.tables
            ],
            "notes": report.notes,
            "frame": _cells(report.frame),
            "details": report.details,
        },
        "notes": answer.notes,
        "columns": {name: _packed(each) for name, each in answer.columns.items()},
        "noise": answer.noise and {name: _packed(each) for name, each in answer.noise.items()},
        "profile": profile
        and {"mean": _packed(profile.mean), "noise": _packed(profile.noise), "hits": profile.hits},
    }
    text = json.dumps(plain(document), ensure_ascii=False, allow_nan=False, default=str)
    replace_file(Path(path), lambda draft: draft.write_text(text + "\n", encoding="utf-8"))


def _result(saved: Any) -> Result:
    prior, profile, report = saved["prior"], saved["profile"], saved["report"]
    question = Question(
        _Prior(
            prior["description"], _array(prior["log_sizes"]), prior["binomial_mixture"], tuple(prior["notes"])
        ),
        DValue() if saved["valuation"] is None else _Valuation(saved["valuation"]),
        Run(**{name: saved["settings"][name] for name in _RUN}),
    )
    answer = Answer(
        {name: _array(each) for name, each in saved["columns"].items()},
        saved["evaluations"],
        saved["method"],
        saved["noise"] and {name: _array(each) for name, each in saved["noise"].items()},
        profile and Profile(_array(profile["mean"]), _array(profile["noise"]), profile["hits"] or np.inf),
        tuple(saved["notes"]),
    )
    tables = tuple(
        Table(each["title"], _frame(each["cells"]), tuple(each["left"])) for each in report["tables"]
    )
    shown = Report(tables, tuple(report["notes"]), _frame(report["frame"]), report["details"])
    return _Loaded(_Game(saved["game"]), question, answer, saved["criterion"], _frame(saved["frame"]), shown)


def load(path: str | PathLike[str]) -> Result:
    """Read a result that ``save`` wrote."""
    try:
        saved = json.loads(Path(path).read_bytes())
        if saved["format"] == FORMAT and saved["version"] > VERSION:
            raise CoalvalError(f"{path} was saved by a later release. Upgrade coalval.")
        return _result(saved)
    except OSError as error:
        raise CoalvalError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except CoalvalError:
        raise
    except ValueError, LookupError, TypeError, AttributeError:
        raise CoalvalError(f"{path} is not a whole file from Result.save.") from None
