"""A differentiable model of a target: a plane plus a Gaussian process with a length scale for each input."""

from dataclasses import dataclass, field

import numpy as np
from scipy import linalg, optimize
from scipy.spatial.distance import cdist

import coalval as cv
from coalval import Array
from coalval_gradients.points import Points
from coalval_gradients.surface import Surface

MOST_TERMS = 100
_TUNING_ROWS, _KNOTS, _BLOCK = 500, 400, 4096


def _kernel(a: Array, b: Array) -> Array:
    return np.exp(-cdist(a, b, "sqeuclidean") / 2)


def _evidence(logs: Array, z: Array, y: Array) -> tuple[float, Array]:
    """Minus the log posterior of (inverse lengths, signal variance, noise variance), and its gradient."""
    scaled, (signal, noise) = z * np.exp(logs[:-2]), np.exp(logs[-2:])
    curved = signal * _kernel(scaled, scaled)
    factor = linalg.cho_factor(curved + 10 * (1 + z @ z.T) + noise * np.eye(len(y)), lower=True)
    inverse = np.tril(linalg.lapack.dpotri(factor[0], lower=True)[0])
    inverse += np.tril(inverse, -1).T
    weights = inverse @ y
    excess = inverse - np.outer(weights, weights)
    pull = excess * curved
    lengths = (scaled * (pull @ scaled)).sum(axis=0) - pull.sum(axis=0) @ scaled**2
    gradient = np.r_[lengths, pull.sum() / 2, noise * np.trace(excess) / 2]
    # A mild prior against short lengths keeps noise from passing for detail.
    roughness = np.exp(logs[:-2])
    gradient[:-2] += roughness
    return y @ weights / 2 + np.log(np.diag(factor[0])).sum() + roughness.sum(), gradient


@dataclass
class Smooth:
    """A ridge regression on the inputs and on kernel features at up to 400 knots."""

    points: Points
    states: dict[int, list[float]]
    centre: Array = field(init=False)
    unit: Array = field(init=False)
    stretch: Array = field(init=False)
    knots: Array = field(init=False)
    whitening: Array = field(init=False)
    weights: Array = field(init=False)
    covariance: Array = field(init=False)
    r2: float = field(init=False)

    def _terms(self, matrix: Array) -> Array:
        return np.column_stack(
            [x[:, None] == self.states[j][1:] if j in self.states else x for j, x in enumerate(matrix.T)]
        ).astype(float)

    def _basis(self, matrix: Array) -> Array:
        z = (self._terms(matrix) - self.centre) / self.unit
        return np.column_stack([np.ones(len(z)), z, _kernel(z * self.stretch, self.knots)])

    def _blocks(self, count: int) -> list[slice]:
        return [slice(k, k + _BLOCK) for k in range(0, count, _BLOCK)]

    def predict(self, matrix: Array) -> Array:
        """The fitted function."""
        return np.concatenate(
            [self._basis(matrix[rows]) @ self.weights for rows in self._blocks(len(matrix))]
        )

    def tangent(self, matrix: Array, weights: Array) -> Array:
        """The gradient in the coefficients of the weighted sum of predictions."""
        total = sum(weights[rows] @ self._basis(matrix[rows]) for rows in self._blocks(len(matrix)))
        return total @ self.whitening

    def gradient(self, matrix: Array) -> Array:
        """The derivatives in the continuous inputs. Those in the others are not used."""
        count, parts = len(self.unit), []
        for rows in self._blocks(len(matrix)):
            basis = self._basis(matrix[rows])
            z, pulls = (
                basis[:, 1 : count + 1] * self.stretch,
                basis[:, count + 1 :] * self.weights[count + 1 :],
            )
            curved = (pulls @ self.knots - pulls.sum(axis=1, keepdims=True) * z) * self.stretch
            parts.append((self.weights[1 : count + 1] + curved) / self.unit)
        return np.vstack(parts)[:, np.searchsorted(self._owners(), range(matrix.shape[1]))]

    def _owners(self) -> Array:
        inputs = range(len(self.points.names))
        return np.repeat(inputs, [len(self.states[j]) - 1 if j in self.states else 1 for j in inputs])

    def _standardised(self) -> Array:
        owners, count = self._owners(), len(self.points.matrix)
        if len(owners) > MOST_TERMS or count < len(owners) + 8:
            raise cv.CoalvalError(
                f"Cannot fit {cv.counted(len(owners), 'term')} to {cv.counted(count, 'complete row')}: the limits "
                f"are {MOST_TERMS} terms, and 8 more rows than terms. Choose fewer with --features, or give a model."
            )
        terms = self._terms(self.points.matrix)
        self.centre, self.unit = terms.mean(axis=0), terms.std(axis=0)
        z = (terms - self.centre) / self.unit
        sizes, directions = np.linalg.eigh(z.T @ z / count)
        if sizes[0] < 1e-10:
            tied = dict.fromkeys(self.points.names[j] for j in owners[abs(directions[:, 0]) > 1e-4])
            raise cv.CoalvalError(
                f"The columns {cv.listing(tied)} determine each other, so the data cannot show one moving alone. "
                "Leave one out with --features."
            )
        return z

    def fit(self, y: Array, rng: np.random.Generator) -> None:
        """Choose the smoothness by marginal likelihood on some rows, and then fit to them all."""
        z, matrix = self._standardised(), self.points.matrix
        (count, terms), middle = z.shape, y.mean()
        y, some = y - middle, rng.permutation(count)[:_TUNING_ROWS]
        start = np.r_[np.full(terms, -0.5 - np.log(terms) / 2), 0.0, -2.0]
        bounds = [(-6.0, 3.0)] * terms + [(-6.0, 7.0), (-12.0, 1.0)]
        arguments, options = (z[some], y[some] / y.std()), {"maxiter": 40, "ftol": 1e-5}
        logs = optimize.minimize(_evidence, start, arguments, jac=True, bounds=bounds, options=options).x
        self.stretch, ridge = np.exp(logs[:-2]), np.exp(logs[-1] - logs[-2])
        # Pivoting spreads the knots over the rows, and stops when more would add nothing.
        candidates = z[rng.permutation(count)[: 4 * _KNOTS]] * self.stretch
        _, order, rank, _ = linalg.lapack.dpstrf(_kernel(candidates, candidates), tol=1e-8)
        self.knots = candidates[order[: min(rank, _KNOTS)] - 1]
        root = linalg.cholesky(_kernel(self.knots, self.knots) + 1e-10 * np.eye(len(self.knots)))
        self.whitening = linalg.block_diag(
            np.eye(terms + 1), linalg.solve_triangular(root, np.eye(len(root)))
        )
        penalty = np.diag(np.r_[np.zeros(terms + 1), np.full(len(root), ridge)])
        gram, moment = penalty.copy(), np.zeros(len(penalty))
        for rows in self._blocks(count):
            features = self._basis(matrix[rows]) @ self.whitening
            gram += features.T @ features
            moment += y[rows] @ features
        factor = linalg.cho_factor(gram)
        inverse, beta = linalg.cho_solve(factor, np.eye(len(gram))), linalg.cho_solve(factor, moment)
        # A sandwich allows for unequal noise. The penalty's term adds the bias that smoothing may cause.
        meat, noise, missed = np.zeros_like(gram), 0.0, 0.0
        for rows in self._blocks(count):
            features = self._basis(matrix[rows]) @ self.whitening
            free = np.maximum(1 - ((features @ inverse) * features).sum(axis=1), 1e-6)
            squares = (y[rows] - features @ beta) ** 2 / free
            meat += (features.T * (squares / free)) @ features
            noise, missed = noise + squares.mean() * len(free) / count, missed + (squares / free).sum()
        self.covariance = inverse @ (meat + noise * penalty) @ inverse
        self.weights, self.r2 = self.whitening @ beta, float(1 - missed / (y @ y))
        self.weights[0] += middle


def fit_smooth(points: Points, y: Array, name: str, run: cv.Run) -> tuple[Surface, float]:
    """The fitted surface, and its leave-one-out R²."""
    model = Smooth(points, {j: points.states(j) for j in points.levels})
    model.fit(y, run.rng(0))
    return Surface(name, model.predict, model.gradient, model), model.r2
