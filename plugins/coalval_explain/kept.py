"""Explained rows in a checkpoint."""

import hashlib
from typing import Any

import numpy as np

import coalval as cv
from coalval_explain.game import Figures
from coalval_explain.inputs import Inputs


class KeptRows:
    """The file belongs to a model and its data. A row's key is a digest of the settings, and then its number."""

    def __init__(
        self, model: Any, response: str, inputs: Inputs, asked: tuple[cv.Prior, str, int | None], run: cv.Run
    ) -> None:
        self._store, self._players = run.checkpoint, len(inputs.players)
        if self._store is not None:
            data = {"table": inputs.table, "background": inputs.size, "players": inputs.players}
            self._store.claim(
                self, lambda: {"model": model, "response": response, "groups": inputs.owner, **data}
            )
            prior, *rest = asked
            some = np.random.default_rng(0).random((64, self._players)) < np.linspace(0, 1, 64)[:, None]
            weights = prior.log_weight(some, tuple(inputs.players)).round(9).tolist()
            settings = (repr(prior), weights, prior.feasible_moves, rest, run.budget, run.tol, run.seed)
            self._settings = hashlib.sha256(repr(settings).encode()).digest()[:16]

    def found(self) -> dict[int, Figures]:
        """The rows that were finished under these settings."""
        return {
            int.from_bytes(key[16:]): Figures(
                row[3:].reshape(5, self._players, -1), int(row[0]), *map(bool, row[1:3])
            )
            for key, row in ({} if self._store is None else self._store.known).items()
            if key.startswith(self._settings)
        }

    def add(self, rows: dict[int, Figures]) -> None:
        """Keep finished rows."""
        if self._store is not None:
            figures = [
                np.append([row.evaluations, row.exact, row.converged], row.figures) for row in rows.values()
            ]
            self._store.keep([self._settings + k.to_bytes(8) for k in rows], np.array(figures))
