"""Endowment bias, the unbiased value and shares (section 3)."""

from collections.abc import Mapping

import numpy as np

from coalval.coalitions import Array

ROUNDING = 1e-11
"""A sum this small, relative to its terms, is zero but for rounding."""


def derived(columns: Mapping[str, Array]) -> dict[str, Array]:
    """The figures that follow from gain, loss and value, each (... × players × criteria).

    A figure is NaN where it is undefined: α when the values sum to zero, shares unless their sum is positive.
    """
    gain, loss, value = columns["gain"], columns["loss"], columns["value"]
    zero = ROUNDING * (np.abs(gain) + np.abs(loss)).sum(axis=-2, keepdims=True)

    def total(figures: Array) -> Array:
        return figures.sum(axis=-2, keepdims=True)

    def shares(figures: Array) -> Array:
        return figures / np.where(total(figures) > zero, total(figures), np.nan)

    alpha = total(gain - loss) / np.where(np.abs(total(value)) > zero, total(value), np.nan)
    unbiased = (1 - alpha) * gain + (1 + alpha) * loss
    return {
        "bias": gain - loss,
        "alpha": np.broadcast_to(alpha, value.shape),
        "unbiased": unbiased,
        "share": shares(value),
        "unbiased_share": shares(unbiased),
    }
