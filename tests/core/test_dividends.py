"""Dividend games, against the definitions by brute force."""

import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import coalval as cv
from definitions import beta_chances, binomial_chances, gain_and_loss, shapley_chances, subsets

PLAYERS = tuple("abcdefg")
EVERY = subsets(PLAYERS)
RATES = [0.3, 0.0, 1.0, 1e-9, 0.8, 0.5, 0.0]


def independent(rates):
    return {s: math.prod(p if i in s else 1 - p for i, p in zip(PLAYERS, rates, strict=True)) for s in EVERY}


PRIORS = [
    (cv.priors.Shapley(), shapley_chances(PLAYERS)),
    (cv.priors.BetaBinomial(2, 5), beta_chances(PLAYERS, 2, 5)),
    (cv.priors.Binomial(0), binomial_chances(PLAYERS, 0)),
    (cv.priors.SizeRange(2, 2), {s: (len(s) == 2) / 21 for s in EVERY}),
    (cv.priors.Independent(RATES), independent(RATES)),
    (cv.priors.Independent([0] * 7), independent([0] * 7)),
    (
        cv.priors.Mixture([(1, cv.priors.Banzhaf()), (3, cv.priors.Independent(RATES))]),
        {s: 0.25 / 128 + 0.75 * p for s, p in independent(RATES).items()},
    ),
]


class Asked(cv.Valuation):
    def __init__(self, listed):
        self.listed = listed

    def contrasts(self, players):
        return {(k, "value"): each for k, each in enumerate(self.listed)}


def random_game():
    rng = np.random.default_rng(0)
    dividends = {s: rng.normal(1, 2) for s in EVERY if rng.random() < 0.5 or len(s) in (0, 7)}
    return cv.DividendGame(dividends, PLAYERS), {
        s: sum(d for t, d in dividends.items() if t <= s) for s in EVERY
    }


def random_contrasts(count):
    rng = np.random.default_rng(1)
    for k in range(count):
        pool = rng.permutation(PLAYERS)[: k % 8].tolist()

        def some(rate, pool=pool):
            return tuple(name for name in pool if rng.random() < rate)

        terms = tuple(cv.Term(rng.normal(), some(0.4), some(0.4)) for _ in range(rng.integers(1, 5)))
        yield cv.Contrast(terms, some(0.15), some(0.15))


@pytest.mark.parametrize(("prior", "chances"), PRIORS)
def test_values_and_contrasts_match_their_definitions(prior, chances):
    game, v = random_game()
    result = cv.value(game, prior)
    assert np.allclose([result.gain, result.loss], gain_and_loss(v, chances, PLAYERS), atol=1e-10)
    listed, wanted = list(random_contrasts(120)), []
    for each in listed:
        held = {
            s: p for s, p in chances.items() if p and s >= set(each.given_in) and s.isdisjoint(each.given_out)
        }
        total = sum(p * t.sign * v[s - set(t.drop) | set(t.add)] for s, p in held.items() for t in each.terms)
        wanted.append(total / sum(held.values()) if held else np.nan)
    result = cv.value(game, prior, valuation=Asked(listed))
    assert result.exact and result.evaluations == 0
    assert np.allclose(result.value, wanted, atol=1e-9, equal_nan=True)


def test_profile_and_constraints_match_the_table():
    game, v = random_game()
    table = cv.TableGame(v, PLAYERS)
    assert np.allclose(cv.value(game).profile, cv.value(table).profile)
    prior = cv.priors.Constrained(cv.priors.Shapley(), conflicts=nx.Graph([("a", "b")]), moves="feasible")
    assert np.allclose(cv.value(game, prior).value, cv.value(table, prior).value)


def test_hundreds_of_players():
    rng = np.random.default_rng(2)
    rows, amounts = rng.random((4000, 300)) < 0.01, rng.random((4000, 2))
    game, sizes = cv.DividendGame.from_rows(rows, amounts), np.maximum(rows.sum(axis=1), 1)
    assert np.allclose(cv.value(game).value, (rows.T @ (amounts / sizes[:, None])).ravel())
    asked = rng.random((70, 300)) < rng.random((70, 1))
    assert np.allclose(game.evaluate(asked), [amounts[~rows[:, ~s].any(axis=1)].sum(axis=0) for s in asked])
    groups = [tuple(range(start, start + size)) for size in (2, 3, 30) for start in range(240, 270)]
    listed = [cv.Contrast((cv.Term(1, add=group), cv.Term(-1, drop=group))) for group in groups]
    held = [rows[:, group].sum(axis=1) for group in groups]
    wanted = [((k > 0) / (np.maximum(sizes - k, 0) + 1)) @ amounts for k in held]
    assert np.allclose(cv.value(game, valuation=Asked(listed)).value, np.ravel(wanted))


def test_mappings_of_criteria_and_repeated_keys():
    game = cv.DividendGame({"a+b": {"x": 2, "y": 4}, ("b", "a"): {"y": 2, "x": 2}, "a": {"x": 1, "y": 0}})
    assert cv.value(game).value.tolist() == pytest.approx([3, 3, 2, 3])


@pytest.mark.parametrize(
    "text",
    [
        "coalition,n\na+b,2\n B + a+a,2\n{a},1\n{},7\n,1\n∅,1\n",
        "a,b,n\n1,1,2\n1,1,2\n1,0,1\n0,0,7\n",
        "user_id,a,b,converted\n" + "".join(f"{k},1,1,1\n" for k in range(4)) + "8,1,0,1\n9,0,1,0\n",
    ],
)
def test_layouts(cli, text):
    frame = cli("value", "-", "--worths", "dividends", "--format", "csv", stdin=text).frame
    assert dict(zip(frame["player"], frame["value"], strict=True)) == pytest.approx({"a": 3, "b": 2})


@pytest.mark.parametrize("header", ["a,b,sale,spend", "a,b,z,revenue"])
def test_a_doubtful_column_is_asked_about(cli, header):
    text, outcome = header + "\n1,1,1,30\n1,0,0,0\n0,1,1,20\n", header.split(",")[2]
    assert "--outcomes" in cli("value", "-", "--worths", "dividends", stdin=text).err
    ran = cli("value", "-", "--worths", "dividends", "--outcomes", outcome, "--format", "csv", stdin=text)
    assert ran.frame["value"].tolist() == pytest.approx([0.5, 1.5])


def test_errors_offer_dividends(cli):
    gaps = " ".join(cli("value", "-", stdin="coalition,n\na,1\nb,2\n").err.split())
    assert gaps.index("--worths dividends") < gaps.index("--missing zero")
    for rows in ("a,1\na,2\n", "".join(f"c{k},1\n" for k in range(40))):
        assert "--worths dividends" in " ".join(cli("value", "-", stdin="coalition,n\n" + rows).err.split())


def test_a_frame_of_collections():
    frame = pd.DataFrame({"coalition": [["a", "b"], {"a"}, ()], "n": [4, 1, 9]})
    assert cv.value(cv.DividendGame.from_frame(frame)).value.tolist() == pytest.approx([3, 2])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: cv.DividendGame({}), "mapping"),
        (lambda: cv.DividendGame({"a": np.nan}), "finite"),
        (lambda: cv.DividendGame({"a+z": 1}, ["a"]), "Unknown player"),
        (lambda: cv.DividendGame.from_rows([[1, 2]], [1]), "0 and 1"),
        (lambda: cv.DividendGame.from_rows([[1, 0]], [1, 2]), "amounts"),
        (lambda: cv.DividendGame.from_frame({"a": [1, 0], "b": [1, 1]}), "outcomes"),
        (lambda: cv.DividendGame.from_frame({"a": [1, None], "n": [2, 3]}), "missing"),
        (lambda: cv.DividendGame.from_frame({"coalition": ["a > b"], "n": [2]}), r"a\+b"),
    ],
)
def test_bad_input(build, message):
    with pytest.raises(cv.CoalvalError, match=message):
        build()
