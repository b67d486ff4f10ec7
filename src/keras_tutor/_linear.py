"""What both estimators share once they have their weights."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from keras_tutor._inputs import check_new_rows
from keras_tutor._linalg import centred_product


class LinearModel(RegressorMixin, BaseEstimator):
    def predict(self, X: Any) -> np.ndarray:
        """Predict one value for each row of `X`, which must have the columns seen by `fit`."""
        check_is_fitted(self, "coef_")
        return centred_product(check_new_rows(self, X), self._mean, self.coef_) + self._level

    def _set_weights(self, coef: np.ndarray, mean: np.ndarray, level: float) -> None:
        """`level` is the prediction at `mean`."""
        self.coef_, self._mean, self._level = coef, mean, level
        self.intercept_ = float(level - mean @ coef)
