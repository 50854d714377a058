"""Serial correlation in the errors of a single series. Every array here has its rows in order of time."""

import numpy as np

from coalval import Array

_MOST_LAGS = 12
_MOST_ROUNDS = 8
# What the filter wipes out, as a difference does a trend, gets a huge variance.
_RIDGE = 1e-12


def newey_west(scores: Array) -> Array:
    """The variance of the sum of scores (estimates × rows), with Newey and West's weights and usual lags."""
    lags = int(4 * (scores.shape[1] / 100) ** (2 / 9))
    # Two rows share lags + 1 − distance windows, which is Bartlett's weight.
    totals = np.pad(scores, ((0, 0), (lags + 1, lags))).cumsum(axis=1)
    windows = totals[:, lags + 1 :] - totals[:, : -lags - 1]
    return windows @ windows.T / (lags + 1)


def repeats(values: Array, target: Array) -> bool:
    """Whether values are a lag of the target. Gaps in time may spoil a few rows."""
    shifts = range(1, min(_MOST_LAGS, len(target) // 2) + 1)
    # Only rows on which the target has moved can tell, or any rare dummy would pass for a lag of another.
    moved = ((k, target[k:] != target[:-k]) for k in shifts)
    return any(
        np.isclose(values[k:], target[:-k], rtol=1e-6, atol=0)[rows].sum() > 0.9 * rows.sum()
        for k, rows in moved
    )


def _autoregression(errors: Array, lags: int, estimates: int) -> Array:
    """The filter that whitens the errors, oldest lag first."""
    lagged = np.lib.stride_tricks.sliding_window_view(errors, lags + 1)
    lagged = lagged - lagged.mean(axis=0)
    gram = lagged.T @ lagged
    slopes = np.linalg.lstsq(gram[:-1, :-1], gram[:-1, -1], rcond=None)[0]
    # Residuals look less persistent than the errors are, by about 2/rows for each estimate and for the root.
    persistence = slopes.sum()
    slopes[-1] += max(0, min(1 - persistence, persistence * 2 * (estimates + 1) / len(errors)))
    return np.append(-slopes, 1)


def cochrane_orcutt(regressors: Array, target: Array, coefficients: Array) -> tuple[Array, Array] | None:
    """Coefficients and their covariance under autoregressive errors, from least squares on orthonormal regressors.

    Between independent random walks any t from least squares grows with the rows, Newey and West's too. After
    the filter, which is then a difference, it does not. None if the rows are too few.
    """
    estimates, rows = regressors.shape
    if (lags := min(int(rows ** (1 / 3)), _MOST_LAGS, (rows - estimates) // 4)) < 1:
        return None
    columns, whitener = np.vstack([regressors, target]), np.zeros(lags + 1)
    for _ in range(_MOST_ROUNDS):
        before, whitener = whitener, _autoregression(target - coefficients @ regressors, lags, estimates)
        white = np.array([np.correlate(line, whitener) for line in columns])
        # A walk may drift, so the filtered rows get an intercept of their own.
        white -= white.mean(axis=1, keepdims=True)
        inverse = np.linalg.inv(white[:-1] @ white[:-1].T + _RIDGE * np.eye(estimates))
        coefficients = inverse @ (white[:-1] @ white[-1])
        if np.abs(whitener - before).max() < 1e-3:
            break
    errors = white[-1] - coefficients @ white[:-1]
    return coefficients, inverse * (errors @ errors) / (len(errors) - lags - estimates)
