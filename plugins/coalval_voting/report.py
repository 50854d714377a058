"""Voting power in a table and words."""

import pandas as pd

import coalval as cv
from coalval.reporting import Report, Table, number_format
from coalval_voting.power import Power
from coalval_voting.weights import shown

_MOST_SHOWN = 250
_ROOM = 64  # What a line of 80 characters leaves beside a name.


def _percents(shares: pd.Series) -> pd.Series:
    """With a second decimal if most shares are under 1%."""
    decimals = 2 if 0 < shares.median() < 0.01 else 1
    return shares.map(lambda share: "-" if pd.isna(share) else f"{share:z.{decimals}%}")


def _table(power: Power, ranked: pd.DataFrame) -> Table:
    rows = ranked[:_MOST_SHOWN]
    figures = rows.filter(["value", *["stderr"] * (not power.exact), "gain", "loss"])
    # A large holder's error can be a thousand times a small one's, so each row has its own rounding.
    largest = [rows["value"].abs().max()]
    lines = zip(figures.to_numpy(), rows["stderr"], strict=True)
    texts = [list(map(number_format(largest, [error]), line)) for line, error in lines]
    cells = pd.DataFrame(
        {
            "weight": rows["weight"].map(shown),
            "of weight": _percents(rows["weight_share"]),
            "of power": _percents(rows["share"]),
        }
    ).join(pd.DataFrame(texts, figures.index, figures.columns))
    if sum(2 + max(len(name), cells[name].str.len().max()) for name in cells) > _ROOM:
        del cells["weight"]
    cells.insert(0, "member", rows["player"].astype(str))
    title = power.title + ("" if power.exact else ", estimated")
    if len(ranked) > len(rows):
        title += f": the largest {len(rows)} of {len(ranked):,} (CSV has all)"
    return Table(title, cells, left=("member",))


def _chance(chance: float, error: float) -> str:
    text = number_format([chance], [error])
    return f"{text(chance)} ± {text(error)}" if error else cv.reporting.significant(chance)


def _conclusion(ranked: pd.DataFrame) -> str:
    first, members = ranked.iloc[0], cv.counted(len(ranked), "member")
    if not first["value"] > 0:
        return f"Of {members}, none was found to decide a vote."
    # The highest of many estimates is high by luck, so a tie is taken generously.
    leaders = ranked[ranked["rank"] >= first["rank"] - 4 * (ranked["stderr"] + first["stderr"])]
    about = "about " if first["stderr"] else ""
    if len(leaders) == len(ranked):
        return f"Every member has {about}the same power."
    power = about + cv.reporting.percent(leaders["share"].mean())
    if len(leaders) > 1:
        return f"Of {members}, {cv.listing(leaders['player'], 5)} have the most power: {power} each."
    weight = cv.reporting.percent(first["weight_share"])
    return f"Of {members}, {first['player']} has the most power: {power}, with {weight} of the weight."


def report(power: Power) -> Report:
    """The members by power, then the rule and what follows from it."""
    frame, powerless = power.to_frame(), power.powerless
    ranked = frame.assign(rank=frame["value"].round(13)).sort_values(
        ["rank", "weight"], ascending=False, kind="stable"
    )
    *chances, last = (
        f"{name} with probability {_chance(chance, error)}"
        for name, chance, error in power.outcomes.itertuples()
    )
    notes = [*power.notes, f"A bill {', '.join(chances)}{' and ' if chances else ''}{last}."]
    if powerless:
        notes.append(f"{'No power' if power.exact else 'Decided in no sample'}: {cv.listing(powerless)}.")
    details = power.details | {
        "passes": power.passes,
        "outcomes": power.outcomes.rename_axis("outcome").reset_index(),
        "powerless": powerless,
    }
    return Report((_table(power, ranked),), (*notes, power.how, _conclusion(ranked)), frame, details)
