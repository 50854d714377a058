"""Two models of the penguins for ``coalval explain``. Run as a script, it explains one prediction."""

from pathlib import Path

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

penguins = pd.read_csv(Path(__file__).with_name("penguins.csv")).dropna(subset="body_mass_g")
sizes = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm"]

columns = make_column_transformer((SimpleImputer(), sizes), (OneHotEncoder(), ["species", "sex"]))
mass = make_pipeline(columns, HistGradientBoostingRegressor(max_depth=3))
mass.fit(penguins[[*sizes, "species", "sex"]], penguins["body_mass_g"])

species = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression())
species.fit(penguins[sizes], penguins["species"])

if __name__ == "__main__":
    from coalval_explain import explain

    print(explain(mass, penguins.head(1), penguins))
