import pandas as pd
import pytest
import xgboost

import coalval as cv


def test_words_are_refused_where_the_model_cannot_say_how_it_numbered_them():
    codes = pd.DataFrame({"town": [0, 1, 2] * 9})
    model = xgboost.XGBRegressor(n_estimators=2, feature_types=["c"], enable_categorical=True, n_jobs=1)
    adapted = cv.models.as_model(model.fit(codes, codes["town"]))
    with pytest.raises(cv.CoalvalError, match="does not record"):
        adapted.select(pd.DataFrame({"town": ["Ulm", "Bonn"]}))
