"""Why the flags may not mean what they seem to."""

import numpy as np
from scipy import special

import coalval as cv
from coalval_outliers.fit import Fit
from coalval_outliers.preparation import Prepared, reasons

SKEWED = 0.2
"""Where the skewness of a column's deciles counts. A lognormal column with σ = 0.32 reaches it."""


def too_many(flagged: int, rows: int, level: float) -> bool:
    """Whether the flags are well over the number that chance gives."""
    return bool(flagged > 2 * level * rows and special.bdtrc(flagged - 1, rows, level) < 0.01)


def cautions(prepared: Prepared, fit: Fit, flags: cv.Array, level: float) -> list[str]:
    """Notes on the columns and rows that could not be used in full, and on too many flags."""
    (rows, columns), flagged = prepared.scaled.shape, int(flags.sum())
    notes = [f"Set aside: {reasons(prepared.set_aside)}."] if prepared.set_aside else []
    if gaps := int(np.isnan(prepared.scaled).any(axis=1).sum()):
        notes.append(f"With missing values, and judged by any columns present: {cv.counted(gaps, 'row')}.")
    if fit.flat:
        notes.append(
            "Most rows satisfy one linear equation exactly, as tied values can, so every row that breaks it is "
            "flagged. Leave out one of the columns that are blamed."
        )
    if prepared.usable.sum() < 5 * columns:
        notes.append(
            "With under five rows for each column, only very distant outliers can be told from chance."
        )
    if too_many(flagged, rows, level):
        notes.append(_many(prepared, flags))
    return notes


def _many(prepared: Prepared, flags: cv.Array) -> str:
    for name, column in prepared.words.items():
        for word, count in column[flags].value_counts().head(1).items():
            if count > 0.7 * max(flags.sum(), (column == word).sum()):
                return (
                    f"Most flagged rows have {name} = {word}. If that is a group of its own, judge it apart."
                )
    low, middle, high = np.nanquantile(prepared.scaled, [0.1, 0.5, 0.9], axis=0)
    skewness = (high + low - 2 * middle) / np.maximum(high - low, 1e-300)
    skewed = [prepared.columns[k] for k in np.argsort(-np.abs(skewness)) if abs(skewness[k]) > SKEWED]
    lead = "The test takes ordinary rows to be one normal group"
    if not skewed:
        return f"{lead}. Heavy tails, curved relations or a second group also raise the count."
    return (
        f"{lead}, and these columns are skewed: {cv.listing(skewed, 6)}. If that is their nature, and not the "
        "outliers' doing, many flags mark only a long tail. Try --log on positive amounts."
    )
