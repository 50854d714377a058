"""The paper's definitions, by brute force. Nothing here shares code with the product."""

import math
from itertools import combinations

import numpy as np


def subsets(players):
    return [frozenset(each) for size in range(len(players) + 1) for each in combinations(players, size)]


def random_worths(n, seed):
    """A game on 0..n−1 that is not monotone, and whose empty coalition is not worth 0."""
    rng = np.random.default_rng(seed)
    return {coalition: rng.normal(3, 2) for coalition in subsets(range(n))}


def shapley_chances(players, eta=0.0):
    n = len(players)
    return {s: 1 / ((n + 1) * math.comb(n, len(s))) + (-1) ** len(s) * eta for s in subsets(players)}


def binomial_chances(players, p):
    return {s: p ** len(s) * (1 - p) ** (len(players) - len(s)) for s in subsets(players)}


def beta(a, b):
    return math.exp(math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b))


def beta_chances(players, s, t):
    return {c: beta(s + len(c), t + len(players) - len(c)) / beta(s, t) for c in subsets(players)}


def gain_and_loss(v, chances, players):
    gain = [sum(p * (v[s] - v[s - {i}]) for s, p in chances.items()) for i in players]
    loss = [sum(p * (v[s | {i}] - v[s]) for s, p in chances.items()) for i in players]
    return np.array(gain), np.array(loss)


def semivalue(v, players, weight):
    """Σ over T that hold i of weight(|T|)·(v(T) − v(T∖i))."""
    return np.array([sum(weight(len(s)) * (v[s] - v[s - {i}]) for s in v if i in s) for i in players])


def shapley_value(v, players):
    n = len(players)
    return semivalue(v, players, lambda t: math.factorial(t - 1) * math.factorial(n - t) / math.factorial(n))


def r2_by_qr(x, y):
    """R² with an intercept, by column-pivoted QR of the centred and scaled columns."""
    from scipy.linalg import qr

    def centred(a):
        a = a - a[0]
        return a - a.mean(axis=0)

    x, y = centred(np.asarray(x, dtype=float)), centred(np.asarray(y, dtype=float))
    x = x[:, x.any(axis=0)]
    if not x.size:
        return 0.0
    q, r, _ = qr(x / np.linalg.norm(x, axis=0), mode="economic", pivoting=True)
    return float(((y @ q)[np.abs(np.diag(r)) > 1e-13] ** 2).sum() / (y @ y))


def r2_worths(frame, target, features):
    return {s: r2_by_qr(frame[[f for f in features if f in s]], frame[target]) for s in subsets(features)}
