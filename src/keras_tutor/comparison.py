"""OLS beside a neuron: do the two routes give one answer?"""

import html
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from keras_tutor._affine import affine_weights
from keras_tutor._backend import keras, require_tensorflow
from keras_tutor._inputs import check_new_rows, check_training_data
from keras_tutor.diagnosis import Finding, diagnose
from keras_tutor.diagnosis.findings import as_html, wrap
from keras_tutor.neuron import NeuronRegressor
from keras_tutor.ols import OLSRegressor

EXACT = 1e-6  # of the target's spread: the yardstick where there is no noise to measure by


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """The result of `compare`. Print it, or leave it last in a notebook cell.

    Attributes
    ----------
    agree : bool
        Whether the model is OLS for practical purposes.
    criterion : str
        The test behind `agree`, with its threshold.
    table : pandas.DataFrame
        For the intercept and each column: `ols`, `neuron`, `gap`, `std_err` and `gap_in_se`.
    ols_loss, excess_loss : float
        OLS's mean squared error, and how much higher the model's is.
    causes : list of Finding
        What `diagnose` finds in a compiled Keras model that disagrees.
    notes : list of str
        Anything else that bears on the result.
    """

    agree: bool
    criterion: str
    table: pd.DataFrame
    ols_loss: float
    excess_loss: float
    causes: list[Finding]
    notes: list[str]
    _X: np.ndarray
    _y: np.ndarray

    def __repr__(self) -> str:
        paragraphs = [wrap(line) for line in self._summary()]
        table = self._formatted().to_string(col_space={"gap": 6, "gap in s.e.": 13})
        return "\n\n".join([table, "\n".join(paragraphs), *map(str, self.causes)])

    def _repr_html_(self) -> str:
        paragraphs = "".join(f"<p>{html.escape(line)}</p>" for line in self._summary())
        body = (
            self._formatted().to_html() + paragraphs + "".join(c._repr_html_() for c in self.causes)
        )
        return as_html(body)

    def plot(self, ax: Any = None) -> Any:
        """Draw both lines for one feature, or each weight's gap for several. Returns the axes."""
        import matplotlib.pyplot as plt

        ax = ax or plt.subplots()[1]
        if self._X.shape[1] == 1:
            every = len(self._y) // 2000 + 1
            ax.plot(self._X[::every], self._y[::every], ".", color="C4", label="data")
            ends = np.array([self._X.min(), self._X.max()])
            for name, label, style in [("ols", "OLS", "C0-"), ("neuron", "neuron", "C1--")]:
                intercept, slope = self.table[name]
                ax.plot(ends, intercept + slope * ends, style, label=label)
            ax.set_xlabel(self.table.index[1], parse_math=False)
            ax.set_ylabel("target")
        else:
            in_se = self.table["gap_in_se"].notna().any()
            gaps = self.table["gap_in_se" if in_se else "gap"].reset_index(drop=True)
            gaps = gaps[gaps.abs().nlargest(20).index].sort_index()
            places = range(len(gaps))
            ax.axvline(0, color="C0", label="OLS")
            ax.plot(gaps, places, "o", color="C1", markersize=8, label="neuron")
            ax.set_yticks(places, self.table.index[gaps.index], parse_math=False)
            reach = 1.1 * max(1, gaps.abs().max())
            ax.set(xlim=(-reach, reach), ylim=(len(gaps) - 0.5, -0.5))
            ax.set_xlabel("gap from OLS" + ", in standard errors" * bool(in_se))
        ax.legend()
        return ax

    def _formatted(self) -> pd.DataFrame:
        """Gaps below the precision of the weights print as 0: they differ between processors."""
        table = self.table
        unseen = table["gap"].abs() < 5e-7 * table[["ols", "std_err"]].abs().max(axis=1)
        columns = {
            "OLS": table["ols"].map("{:#.6g}".format),
            "neuron": table["neuron"].map("{:#.6g}".format),
            "gap": table["gap"].mask(unseen, 0).map("{:.3g}".format),
            "gap in s.e.": table["gap_in_se"].map("{:z.3f}".format).replace("nan", "-"),
        }
        return pd.DataFrame(columns)

    def _summary(self) -> list[str]:
        excess = 0 if self.excess_loss < 1e-9 * self.ols_loss else self.excess_loss
        return [
            f"Mean squared error: {self.ols_loss:.6g} for OLS, {excess:.3g} more for the neuron.",
            f"They {'agree' if self.agree else 'DISAGREE'}. The test: {self.criterion}.",
            *self.notes,
        ]


def compare(X: Any, y: Any, model: Any = None, *, threshold: float = 0.1) -> Comparison:
    """Fit OLS, and set a neuron's weights beside it.

    They agree when every gap is under `threshold` standard errors. A perfect fit has none to
    measure by, so there the limit is 1e-6 in units of sd(y) / sd(x). Correlated columns can hide
    a large error in small gaps, so the predictions must also be within ten times the limit; where
    some weights are not unique, within the limit itself.

    Parameters
    ----------
    X, y
        The data, as the model takes it.
    model
        Your trained Keras model, or a fitted `NeuronRegressor`. It must be affine as a whole, so
        it may hold a `Normalization` layer. By default, a new `NeuronRegressor` is trained.
    threshold
        The largest gap that counts as agreement, in standard errors.

    Examples
    --------
    >>> from keras_tutor import load_houses
    >>> compare(*load_houses()).agree
    True
    """
    require_tensorflow()
    if not 0 < threshold < np.inf:
        raise ValueError(f"threshold must be a positive number, not {threshold!r}.")
    ols = OLSRegressor(fit_intercept=getattr(model, "fit_intercept", True)).fit(X, y)
    values, target = check_training_data(OLSRegressor(), X, np.ravel(y) if np.ndim(y) == 2 else y)
    if model is None:
        model = NeuronRegressor(random_state=0).fit(X, y)
    coef, level = _weights_of(model, X, values, ols._mean)

    theirs, ours = np.r_[level - ols._mean @ coef, coef], np.r_[ols.intercept_, ols.coef_]
    gap, std_err = theirs - ours, np.r_[ols.intercept_std_err_, ols.std_err_]
    # OLS's residuals are orthogonal to the columns, so this is the difference of the two losses.
    rows = len(target)
    excess = np.sum((ols._R[:, :-1] @ gap[1:]) ** 2) / rows + (level - ols._level) ** 2
    spread = np.linalg.norm(ols._R[:, -1]) / np.sqrt(rows) or abs(target[0]) or 1
    unique = ~np.r_[ols._geometry.intercept_dependent, ols._geometry.dependent]
    if ols._rss <= rows * (EXACT / 10 * spread) ** 2:
        per_unit = spread * np.sqrt(rows) / ols._geometry.norm
        allowed, allowed_rms = (
            EXACT * np.r_[spread + np.abs(ols._mean) @ per_unit, per_unit],
            EXACT * spread,
        )
        criterion = f"the fit is perfect, so every scaled gap is under {EXACT:g}"
        std_err[:] = np.nan
    else:
        allowed = threshold * std_err
        allowed_rms = threshold * np.sqrt(ols._rss / ols.df_resid_ * (rows - ols.df_resid_) / rows)
        criterion = f"every gap is under {threshold:g} standard errors (s.e.)"
    weights_agree = np.all(np.abs(gap[unique]) <= allowed[unique])
    agree = bool(weights_agree and np.sqrt(excess) <= allowed_rms * (10 if unique.all() else 1))

    table = pd.DataFrame({"ols": ours, "neuron": theirs, "gap": gap, "std_err": std_err})
    table["gap_in_se"], table.index = table["gap"] / std_err, ["intercept", *ols._names]
    causes = list(diagnose(model, X, y)) if not agree and getattr(model, "compiled", False) else []
    remarks = {
        "Some weights are not unique, so they were judged by their predictions.": not unique.all(),
        "The gaps are small, but add up to different predictions.": weights_agree and not agree,
        "The neuron's inputs were decorrelated, to speed up descent.": getattr(
            model, "decorrelated_", False
        ),
        _other_cause(model): not agree and not causes,
    }
    notes = [note for note, applies in remarks.items() if applies]
    return Comparison(
        agree, criterion, table, ols._rss / rows, float(excess), causes, notes, values, target
    )


def _weights_of(
    model: Any, X: Any, values: np.ndarray, mean: np.ndarray
) -> tuple[np.ndarray, float]:
    """The model's coefficients, and its prediction at `mean`."""
    if isinstance(model, NeuronRegressor):
        check_is_fitted(model, "coef_")
        check_new_rows(model, X)
        return model.coef_, model._level + (mean - model._mean) @ model.coef_
    if not isinstance(model, keras.Model):
        raise TypeError(
            f"model must be a Keras model or a NeuronRegressor, not {type(model).__name__}."
        )
    if not model.built:
        raise ValueError("The model has no weights yet. Train it first.")
    if not all(np.isfinite(weight).all() for weight in model.get_weights()):
        return np.full(len(mean), np.nan), np.nan  # it disagrees, and `diagnose` says why
    if (weights := affine_weights(model, values)) is None:
        raise ValueError(
            "The model is not affine: no weights W and b make X @ W + b give its output, so there "
            "is nothing to set beside OLS. Remove its activations, or compare test errors instead."
        )
    W, b = weights
    if len(b) != 1:
        raise ValueError(f"The model predicts {len(b)} values for each row, and OLS predicts one.")
    return W[:, 0], float(b[0] + mean @ W[:, 0])


def _other_cause(model: Any) -> str:
    if isinstance(model, NeuronRegressor):
        objective = f"loss={model.loss!r} and l2={model.l2:g} on its own training rows"
        return (
            f"The neuron {'reached' if model.converged_ else 'stopped short of'} the minimum for "
            f"{objective}."
        )
    if not model.compiled:
        return "Compile the model with the loss and optimizer that trained it, to be told why."
    return (
        "diagnose finds no fault. Either the model is close to OLS and needs more steps, a full "
        "batch or a decaying rate to settle, or it solves another problem: a different loss, a "
        "penalty, no bias, or other rows."
    )
