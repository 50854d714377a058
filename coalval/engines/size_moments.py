"""The size profile from moments, and how errors in those moments reach the values.

With z = membership less its mean, the profile follows from each size's moments c = E[v·z] and m = E[v]:
M[i, t] = m(t+1) − m(t) + n·c(t+1)/(t+1) + n·c(t)/(n−t).

A part of a game goes by its parity: −1 for (v(S) − v(Sᶜ))/2, 1 for (v(S) + v(Sᶜ))/2, and 0 for v itself.
"""

import numpy as np

from coalval.coalitions import Array


def split_parts(worths: Array) -> dict[int, Array]:
    """Worths (points × sides × ...) by parity: the odd and even parts of pairs, or else the worths themselves."""
    if worths.shape[1] == 1:
        return {0: worths[:, 0]}
    return {-1: (worths[:, 0] - worths[:, 1]) / 2, 1: (worths[:, 0] + worths[:, 1]) / 2}


def _sensitivity(weights: Array) -> Array:
    """For each size 0..n: how much of the values' error comes from one coalition's error there."""
    n, sizes = len(weights), np.arange(len(weights) + 1)
    below, above = np.append(0, weights), np.append(weights, 0)
    slope = n * (below / np.maximum(sizes, 1) + above / np.maximum(n - sizes, 1))
    return np.sqrt(slope**2 * sizes * (n - sizes) / n + n * (below - above) ** 2)


def needs(weights: Array) -> dict[int, Array]:
    """How the value leans on each part, by size. Complements are left out if the prior has little use for them."""
    n, whole = len(weights), _sensitivity(weights)
    if np.minimum(whole, whole[::-1]).sum() <= 0.6 * whole.sum():
        return {0: whole}
    sizes = np.arange(n // 2 + 1)
    odd, even = (_sensitivity((weights + side * weights[::-1]) / 2)[sizes] for side in (1, -1))
    single = np.where(2 * sizes == n, 0.5, 1)
    # Under a symmetric prior the value needs only the odd part, but gain and loss need the even one too.
    return {-1: odd * single, 1: (even + 0.02 * odd) * single}


def profile_from(moments: dict[int, Array], n: int) -> Array:
    """The profile, from each part's moments (... × strata × players + 1 × criteria)."""
    whole = moments.get(0)
    if whole is None:
        small, large = moments[1] + moments[-1], moments[1] - moments[-1]
        large[..., :n, :] *= -1
        if n % 2 == 0:
            small[..., -1, :, :] = (small[..., -1, :, :] + large[..., -1, :, :]) / 2
        whole = np.concatenate([small, large[..., (n - 1) // 2 :: -1, :, :]], axis=-3)
    t, spreads, means = np.arange(n)[:, None, None], whole[..., :n, :], whole[..., n:, :]
    marginals = spreads[..., 1:, :, :] * (n / (t + 1))
    marginals += spreads[..., :-1, :, :] * (n / (n - t))
    marginals += np.diff(means, axis=-3)
    return marginals.swapaxes(-3, -2)
