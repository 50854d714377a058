"""Other packages' ways of doing the same jobs. Each imports only its own, so that a process can time it fairly."""


def _split(data):
    return data.drop(columns="y"), data["y"]


def pingouin_importance(data):
    import pingouin

    return pingouin.linear_regression(*_split(data), relimp=True)


def ls_spa_importance(data):
    from ls_spa import ls_spa

    x, y = (each.to_numpy() for each in _split(data - data.mean()))
    return ls_spa(x, x, y, y)


def abess_select(data):
    import abess

    return abess.LinearRegression().fit(*_split(data)).coef_ != 0


def lasso_select(data):
    from sklearn.linear_model import LassoCV

    return LassoCV().fit(*_split(data)).coef_ != 0


def coopgame_value(table):
    import coopgame

    return coopgame.shapley(coopgame.Game(table["worth"].tolist()[1:]))


def shapiq_pairs(table):
    import numpy as np
    from shapiq import ExactComputer

    worths = table["worth"].to_numpy()
    n = len(worths).bit_length() - 1
    return ExactComputer(game=lambda c: worths[np.atleast_2d(c) @ (1 << np.arange(n))], n_players=n)("SII", 2)


def with_shap(model, rows, background):
    import shap

    explainer = shap.TreeExplainer(model, background, feature_perturbation="interventional")
    return explainer.shap_values(rows, check_additivity=False)


def with_woodelf(model, rows, background):
    from woodelf import WoodelfExplainer

    return WoodelfExplainer(model, background).shap_values(rows)


def _flags(distances, x):
    from scipy.special import chdtri

    return distances > chdtri(x.shape[1], 0.025)


def min_cov_det(x):
    from sklearn.covariance import MinCovDet

    return _flags(MinCovDet(random_state=0).fit(x).dist_, x)


def det_mcd(x):
    from statsmodels.robust.covariance import CovDetMCD, mahalanobis

    fit = CovDetMCD(x).fit((len(x) + x.shape[1] + 1) // 2)
    return _flags(mahalanobis(x - fit.mean, fit.cov), x)


def _power_bdd(weights, quota, index):
    from power_bdd.bdd import BDD, WeightedGame

    return getattr(BDD(WeightedGame(quota, sorted(weights)[::-1])), f"calc_{index}")()


def _powerindex(weights, quota, index):
    import powerindex

    game = powerindex.Game(quota, weights)
    return game.calc_banzhaf() if index == "banzhaf" else game.calc_shapley_shubik()


def _powerindices(weights, quota, index):
    import powerindices

    return (powerindices.compute_pbi if index == "banzhaf" else powerindices.compute_ssi)(quota, weights)


VOTING = {"power-bdd": _power_bdd, "powerindex": _powerindex, "powerindices": _powerindices}


def voting_power(body, peer):
    weights = body["weight"].tolist()
    return VOTING[peer](weights, sum(weights) // 2 + 1, "shapley")
