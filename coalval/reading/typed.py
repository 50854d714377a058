"""Tables in Stata, SPSS and Parquet files, whose columns have types."""

from pathlib import Path

import numpy as np
import pandas as pd

from coalval.errors import CoalvalError, listing, remark
from coalval.reading.cells import Spelling

TYPED_FILES = {".dta": "Stata", ".sav": "SPSS", ".zsav": "SPSS", ".parquet": "Parquet", ".pq": "Parquet"}
_MOST_RESPELT = 1_000_000


def read_typed(path: Path, spelling: Spelling) -> pd.DataFrame:
    """Read a file by its ending. The frame's index numbers the rows from 1."""
    kind = TYPED_FILES[path.suffix.lower()]
    try:
        frame, labelled = {"Stata": _stata, "SPSS": _spss, "Parquet": _parquet}[kind](path)
    except ImportError:
        raise CoalvalError(f'{kind} files need coalval\'s formats extra: pip install ".[formats]".') from None
    except Exception as error:  # Each library has errors of its own for a damaged file.
        raise CoalvalError(f"it is damaged or no {kind} file ({error}). Save it again.") from None
    if labelled:
        remark(
            f"Columns with value labels were read as their numeric codes: {listing(labelled)}. In a regression, "
            "name those whose codes have no order in --categorical."
        )
    frame.index = pd.RangeIndex(1, len(frame) + 1, name="row")
    frame.columns = [str(name).strip() for name in frame.columns]
    for k, dtype in enumerate(frame.dtypes):
        # Stata keeps 0.7 in single precision. It must stay 0.7 where a sum is compared with a quota.
        if dtype == np.float32 and frame.size <= _MOST_RESPELT:
            frame.isetitem(k, frame.iloc[:, k].to_numpy().astype(str).astype(float))
    return spelling.typed(frame)


def _stata(path: Path) -> tuple[pd.DataFrame, list[str]]:
    with pd.read_stata(path, convert_categoricals=False, iterator=True) as reader:
        frame = reader.read()
        return frame, [
            name for name, labels in reader.value_labels().items() if name in frame and len(labels) > 2
        ]


def _spss(path: Path) -> tuple[pd.DataFrame, list[str]]:
    import pyreadstat

    frame, about = pyreadstat.read_sav(str(path))
    numeric = frame.select_dtypes("number")
    return frame, [
        name for name, labels in about.variable_value_labels.items() if name in numeric and len(labels) > 2
    ]


def _parquet(path: Path) -> tuple[pd.DataFrame, list[str]]:
    frame = pd.read_parquet(path)
    return frame.reset_index([name for name in frame.index.names if name and name not in frame]), []
