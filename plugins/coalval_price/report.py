"""Prices in tables and words."""

from collections.abc import Callable, Iterator

import pandas as pd

import coalval as cv
from coalval.reporting import Report, Table, number_format, percent
from coalval_price.pricing import Prices


def _format(rows: pd.DataFrame) -> Callable[[float], str]:
    return number_format(rows[["low", "high", "crossing"]].to_numpy().ravel(), rows["stderr"])


def _about(criterion: str) -> str:
    return "" if criterion == "worth" else f" in {criterion}"


def _table(prices: Prices, criterion: str, rows: pd.DataFrame) -> Table:
    noun = prices.marginals.game.player_noun
    cells = rows[["low", "high", "stderr", "crossing", "crossing_stderr"]].map(_format(rows))
    cells.insert(0, noun, rows["player"].astype(str))
    if prices.exact:
        cells = cells.drop(columns=["stderr", "crossing_stderr"]).assign(traded=rows["volume"].map(percent))
    lead = "Prices" if prices.exact else "Estimated prices"
    title = f"{lead}{_about(criterion)} under the {prices.marginals.question.prior} prior"
    return Table(title, cells.rename(columns={"crossing_stderr": "its stderr"}), left=(noun,))


def _readings(frame: pd.DataFrame, exact: bool) -> Iterator[str]:
    yield (
        "Any price from low to high clears the market. The crossing is where the smoothed "
        "numbers of sellers and buyers are equal."
    )
    if frame["price"].isna().any():
        yield "A blank price has no sellers or no buyers."
    if (frame["crossing"].isna() & frame["price"].notna()).any():
        doubt = "" if exact else ", or the sample cannot tell"
        yield f"A blank crossing means that the densities do not cross{doubt}."
    if (frame["crossings"] > 1).any():
        yield "Of several crossings, the one nearest to the clearing price is shown."


def _conclusion(criterion: str, rows: pd.DataFrame) -> str:
    text, rows = _format(rows), rows.dropna(subset="price")
    if rows.empty:
        return f"No market{_about(criterion)} has both sellers and buyers."
    shown = rows["price"].map(text)
    if shown.nunique() == 1:
        return f"Every market{_about(criterion)} clears at about {shown.iloc[0]}."
    dearest = cv.listing(rows["player"][shown == shown.iloc[0]], 3)
    return (
        f"The {len(rows):,} markets{_about(criterion)} clear at about {shown.iloc[-1]} to {shown.iloc[0]}. "
        f"Dearest: {dearest}."
    )


def report(prices: Prices) -> Report:
    """A table for each criterion, dearest first."""
    found, frame = prices.marginals, prices.to_frame()
    ranked = frame.sort_values("price", ascending=False, kind="stable")
    parts = [(name, ranked[ranked["criterion"] == name]) for name in found.game.criteria]
    notes = (*_readings(frame, prices.exact), *found.notes, *(_conclusion(*part) for part in parts))
    details = {
        "prior": repr(found.question.prior),
        "exact": prices.exact,
        "evaluations": found.evaluations,
        "smoothing": prices.smoothing,
    }
    return Report(tuple(_table(prices, *part) for part in parts), notes, frame, details)
