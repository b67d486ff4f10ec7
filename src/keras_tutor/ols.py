"""Ordinary least squares in closed form, with standard errors."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from sklearn.utils.validation import check_is_fitted

from keras_tutor._inputs import check_training_data, column_names
from keras_tutor._linalg import Geometry, row_blocks, triangular_factor
from keras_tutor._linear import LinearModel


class OLSRegressor(LinearModel):
    """Ordinary least squares by QR factorisation, accurate whatever the columns' units.

    Dependent or nearly dependent columns get a `CollinearityWarning` that names them. Where many
    weights fit equally well, `coef_` holds those that are smallest on standardised columns.

    Parameters
    ----------
    fit_intercept
        Whether to fit a constant term.
    cov_type
        `"nonrobust"` assumes that all rows are equally noisy. `"HC1"` and `"HC3"` do not.

    Attributes
    ----------
    coef_, intercept_
        The weights, in the data's units.
    std_err_, intercept_std_err_
        Their standard errors: NaN for a weight that is not unique, or when no rows are left over
        to estimate the noise.
    dependent_columns_ : list of str
        The columns whose weights are not unique.
    df_resid_ : int
        Rows minus independent weights.

    Examples
    --------
    >>> from keras_tutor import load_houses
    >>> ols = OLSRegressor().fit(*load_houses())
    >>> ols.conf_int().round(3)
                lower   upper
    intercept -80.385  36.844
    lotsize     0.001   0.003
    sqrft       0.096   0.149
    bdrms      -4.065  31.770
    """

    def __init__(self, fit_intercept: bool = True, cov_type: str = "nonrobust") -> None:
        self.fit_intercept = fit_intercept
        self.cov_type = cov_type

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to a table `X` of up to 5,000 columns, and one target in `y` for each row."""
        if self.cov_type not in ("nonrobust", "HC1", "HC3"):
            raise ValueError(
                f"cov_type must be 'nonrobust', 'HC1' or 'HC3', not {self.cov_type!r}."
            )
        values, y = check_training_data(self, X, y)
        rows, centre = len(y), bool(self.fit_intercept)
        mean, rounding, R = triangular_factor(values, y, centre)
        geometry = Geometry.of(R[:, :-1], mean[:-1], rows)
        explained = geometry.basis.T @ R[:, -1]
        coef = geometry.whitener @ explained
        self._set_weights(coef, mean[:-1], mean[-1] + rounding[:-1] @ coef)
        self._names, self._R, self._geometry = column_names(X, values.shape[1]), R, geometry
        self._rss = float(np.sum((R[:, -1] - geometry.basis @ explained) ** 2))
        self.df_resid_ = rows - geometry.rank - centre
        self.dependent_columns_ = [self._names[j] for j in np.flatnonzero(geometry.dependent)]

        errors = np.sqrt(self._variances(values, y, geometry))
        errors[np.r_[geometry.intercept_dependent, geometry.dependent]] = np.nan
        self.intercept_std_err_, self.std_err_ = float(errors[0]), errors[1:]
        geometry.warn_of_collinearity(self._names)
        return self

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Confidence intervals at level `1 - alpha`, from Student's t for every `cov_type`.

        There is a row for the intercept, if one was fitted, and then one for each column.
        """
        check_is_fitted(self, "coef_")
        if not 0 < alpha < 1:
            raise ValueError(f"alpha must lie between 0 and 1, not {alpha!r}.")
        weights = np.r_[self.intercept_, self.coef_]
        reach = (
            stdtrit(self.df_resid_, 1 - alpha / 2) * np.r_[self.intercept_std_err_, self.std_err_]
        )
        bounds = {"lower": weights - reach, "upper": weights + reach}
        return pd.DataFrame(bounds, index=["intercept", *self._names]).iloc[
            int(not self.fit_intercept) :
        ]

    def _variances(self, X: np.ndarray, y: np.ndarray, geometry: Geometry) -> np.ndarray:
        """Of the intercept, then of each coefficient."""
        if self.df_resid_ == 0:
            return np.full(X.shape[1] + 1, np.nan)
        share = bool(self.fit_intercept) / len(y)  # of each row in the mean
        to_weights = np.vstack([-self._mean @ geometry.whitener, geometry.whitener])
        variances = np.zeros(len(to_weights))
        if self.cov_type == "nonrobust":
            variances[0] = share
            return (variances + np.sum(to_weights**2, axis=1)) * self._rss / self.df_resid_
        for rows in row_blocks(X):
            centred = X[rows] - self._mean
            residual = y[rows] - self._level - centred @ self.coef_
            whitened = centred @ geometry.whitener
            if self.cov_type == "HC3":
                slack = 1 - share - np.sum(whitened**2, axis=1)
                if slack.min() < 1e-10:
                    raise ValueError(
                        f"HC3 is undefined: the row at position {rows.start + slack.argmin()} "
                        "alone decides a weight (its leverage is 1). Drop it, or use HC1."
                    )
                residual /= slack
            influence = whitened @ to_weights.T
            influence[:, 0] += share
            variances += residual**2 @ influence**2
        return variances * (len(y) / self.df_resid_ if self.cov_type == "HC1" else 1)
