"""Any method of the registry as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sk_dss.findings import DataError
from sk_dss.imputation.frames import Numbers, is_numeric, time_axis
from sk_dss.imputation.registry import complete, method_named
from sk_dss.metrics import Floats


class GapFiller(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Fill the gaps in numeric columns by a named method; the time is a DataFrame's index, if that holds times.

    ``fit`` keeps the rows, and ``transform`` fills new rows as one table with them, as a gap in a time series needs its
    neighbours. So the new rows inform one another, but never the rows that were fitted. A multiple imputation gives
    the mean of its tables. ``options`` go to the method.
    """

    def __init__(self, method: str = "auto", *, options: dict[str, int] | None = None, random_state: int = 0) -> None:
        self.method = method
        self.options = options
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Keep the rows to learn from."""
        method_named(self.method, **self.options or {})
        self.rows_ = self._rows(X, reset=True)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The rows of ``X``, with their gaps filled."""
        check_is_fitted(self)
        rows = self._rows(X, reset=False)
        others = self._others(rows)
        numbers = Numbers.of(pd.concat([others, rows]) if len(others) else rows)
        tables = complete(self.method, numbers.values, numbers.times, self.random_state, **self.options or {})
        return np.array(numbers.frame(tables.mean(axis=0)).to_numpy()[-len(rows) :])

    def _others(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The fitted rows that are not among these. A row given twice would pass for a repeated time."""
        if isinstance(rows.index, pd.RangeIndex):  # without times, only the whole table can be recognised
            return self.rows_[:0] if rows.equals(self.rows_) else self.rows_
        fitted, given = (pd.util.hash_pandas_object(each) for each in (self.rows_, rows))
        return self.rows_[~fitted.isin(given).to_numpy()]

    def _rows(self, X: ArrayLike, *, reset: bool) -> pd.DataFrame:
        times = None
        if isinstance(X, pd.DataFrame):
            if others := [str(name) for name, column in X.items() if not _is_usable(column)]:
                raise DataError(
                    f"GapFiller takes only numbers, not {', '.join(others)}. Make the time the index with "
                    "`set_index`, and send other columns round it with a ColumnTransformer."
                )
            times = time_axis(X[[]])
            if isinstance(times, pd.DatetimeIndex):
                times = pd.to_datetime(times, utc=True).as_unit("us")
        values = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
        return pd.DataFrame(values, times, copy=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _is_usable(column: pd.Series) -> bool:
    return is_numeric(column) or column.dtype.kind == "b" or bool(column.isna().all())
