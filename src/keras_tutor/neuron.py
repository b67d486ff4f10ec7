"""One real Keras neuron behind scikit-learn's interface."""

import warnings
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state, check_scalar

from keras_tutor._backend import keras, require_tensorflow
from keras_tutor._descent import Descent, MedianDescent, Problem
from keras_tutor._inputs import check_training_data, column_names
from keras_tutor._linalg import Geometry, centred_product, triangular_factor
from keras_tutor._linear import LinearModel

DESCENTS = {"mse": Descent, "mae": MedianDescent}
MOST_EPOCHS = 20_000
PATIENCE = 1.2e7  # table cells visited by gradient steps before decorrelating is worth it
STEP_OVERHEAD = 2e5  # of one step, in the same unit


class NeuronRegressor(LinearModel):
    """A Keras `Dense(1)`, trained by full-batch gradient steps from a random start.

    It standardises the data, takes its learning rate and momentum from the curvature of the loss,
    and stops once the gradient proves that it has arrived. No closed-form answer is involved.

    Parameters
    ----------
    loss
        `"mse"` arrives at OLS, and `"mae"` at median regression.
    l2
        Adds `l2 * sum(coef_ ** 2)` to the loss. On `m` rows, that is `Ridge(alpha=m * l2)`.
    fit_intercept
        Whether the neuron has a bias.
    optimizer
        Any Keras optimizer, or its name, to use in place of the tuned SGD. It is copied.
    epochs
        The most steps to take; by default 20,000.
    random_state
        Seeds the starting weights.
    decorrelate
        Whether to rotate and rescale the inputs so that they are uncorrelated, from `X` alone.
        Descent is then trivial, but this costs as much as OLS does. `"auto"` does so only where
        standardising would leave descent slow, and never with your own `optimizer`.

    Attributes
    ----------
    coef_, intercept_
        The weights, in the data's units.
    converged_ : bool
        Whether it arrived. If not, `fit` gave a `ConvergenceWarning`.
    decorrelated_ : bool
        Whether the inputs were decorrelated.
    n_iter_ : int
        The number of steps taken.
    history_ : dict
        Arrays of `"loss"`, `"coef"` and `"intercept"` in the data's units, at the start and after
        each step.
    model_ : keras.Model
        A plain float64 model that takes raw inputs. Call it as `model_(X)`, since Keras's own
        `predict` rounds its input to float32.

    Examples
    --------
    >>> neuron = NeuronRegressor(random_state=0).fit([[0], [1], [2]], [1, 4, 7])
    >>> neuron.coef_.round(6), round(neuron.intercept_, 6), neuron.converged_
    (array([3.]), 1.0, True)
    """

    def __init__(
        self,
        loss: str = "mse",
        l2: float = 0.0,
        fit_intercept: bool = True,
        optimizer: Any = None,
        epochs: int | None = None,
        random_state: Any = None,
        decorrelate: bool | str = "auto",
    ) -> None:
        self.loss = loss
        self.l2 = l2
        self.fit_intercept = fit_intercept
        self.optimizer = optimizer
        self.epochs = epochs
        self.random_state = random_state
        self.decorrelate = decorrelate

    def fit(self, X: Any, y: Any) -> Self:
        """Train on a table `X` of up to 5,000 columns, and one target in `y` for each row."""
        self._check_settings()
        values, y = check_training_data(self, X, y)
        rows, centre = len(y), bool(self.fit_intercept)
        mean, _, R = triangular_factor(values, None, centre)
        level = float(y[0] + np.mean(y - y[0])) * centre
        spread = float(np.sqrt(np.mean((y - level) ** 2)))
        # On the scaled target, squared error shrinks as the penalty does, and absolute error less.
        penalty = self.l2 * (spread if self.loss == "mae" else 1)
        if penalty:
            R = np.vstack([R, np.sqrt(rows * penalty) * np.eye(len(mean))])
        geometry = Geometry.of(R, mean, rows)
        transform, flattest, steepest, tolerance = self._choose_inputs(R, geometry, rows)
        Z = centred_product(values, mean, transform)
        P = np.sqrt(penalty) * transform[: len(mean) * bool(penalty)]
        problem = Problem(Z, (y - level) / (spread or 1), P, centre, flattest, steepest, tolerance)

        seed = np.random.RandomState() if self.random_state is None else self.random_state
        start = check_random_state(seed).uniform(-1, 1, (Z.shape[1], 1)) / np.sqrt(Z.shape[1])
        descent = DESCENTS[self.loss](problem, self._layer(start, 0.0), self._own_optimizer())
        self.converged_ = descent.run(self.epochs or MOST_EPOCHS)

        path = np.array(descent.weights) * spread
        coefs = path[:, : Z.shape[1]] @ transform.T
        levels = level + path[:, Z.shape[1] :].sum(axis=1)
        losses = np.array(descent.losses) * spread ** (2 if self.loss == "mse" else 1)
        self.history_ = {"loss": losses, "coef": coefs, "intercept": levels - coefs @ mean}
        self.n_iter_ = len(path) - 1
        self._set_weights(coefs[-1].copy(), mean, levels[-1])
        inputs = keras.Input((len(mean),), dtype="float64", name="features")
        layer = self._layer(self.coef_[:, None], self.intercept_)
        self.model_ = keras.Sequential([inputs, layer], name="neuron_regressor")
        geometry.warn_of_collinearity(column_names(X, len(mean)))
        if not self.converged_:
            # The tuned momentum may raise the loss at first, but cannot diverge.
            grew = self.n_iter_ < (self.epochs or MOST_EPOCHS) or losses[-1] > 10 * losses[0]
            diverged = grew and self.optimizer is not None
            advice = (
                "It diverged: lower the learning rate."
                if diverged
                else "Allow more epochs, or set decorrelate=True."
            )
            message = f"The neuron had not arrived after {self.n_iter_} steps. {advice}"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _check_settings(self) -> None:
        require_tensorflow()
        if self.loss not in DESCENTS:
            raise ValueError(f"loss must be 'mse' or 'mae', not {self.loss!r}.")
        if self.decorrelate not in ("auto", True, False):
            raise ValueError(
                f"decorrelate must be 'auto', True or False, not {self.decorrelate!r}."
            )
        if not isinstance(self.l2, Real) or not 0 <= self.l2 < np.inf:
            raise ValueError(f"l2 must be a finite number, 0 or more, not {self.l2!r}.")
        if self.epochs is not None:
            check_scalar(self.epochs, "epochs", Integral, min_val=1)

    def _choose_inputs(
        self, R: np.ndarray, geometry: Geometry, rows: int
    ) -> tuple[np.ndarray, float, float, float]:
        """The map from centred columns to the neuron's inputs, and the bowl that it leads to."""
        if not geometry.rank:  # only the bias is left to learn
            self.decorrelated_ = False
            return np.zeros((R.shape[1], 1)), 1.0, 1.0, 1e-10
        singular = np.linalg.svd(R / geometry.norm, compute_uv=False)[: geometry.rank]
        low, high = min(singular[-1], 1), max(singular[0], 1)
        steps = 13 * high / low * (10 if self.loss == "mae" else 1)
        slow = steps * (rows * geometry.rank + STEP_OVERHEAD) > PATIENCE and geometry.rank > 1
        automatic = self.decorrelate == "auto"
        self.decorrelated_ = bool(
            slow and self.optimizer is None if automatic else self.decorrelate
        )
        if self.decorrelated_:  # undoing it magnifies the weights' error by up to 1 / low
            return geometry.whitener * np.sqrt(rows), 1.0, 1.0, max(1e-10 * low, 1e-13)
        # With dependent columns, it is given only the directions in which the data varies.
        span = np.eye(R.shape[1]) if geometry.span is None else geometry.span
        tolerance = 1e-10 if self.optimizer is None and low > 1e-2 else 1e-6
        return span * np.sqrt(rows) / geometry.norm[:, None], low**2, high**2, tolerance

    def _own_optimizer(self) -> Any:
        if self.optimizer is None:
            return None
        optimizer = keras.optimizers.get(self.optimizer)
        return type(optimizer).from_config(optimizer.get_config())

    def _layer(self, kernel: np.ndarray, bias: float) -> Any:
        # Keras's random initialisers would draw on Python's global generator.
        layer = keras.layers.Dense(
            1,
            use_bias=bool(self.fit_intercept),
            kernel_initializer="zeros",
            dtype="float64",
            name="neuron",
        )
        layer.build((None, len(kernel)))
        layer.set_weights([kernel, np.array([bias])][: len(layer.weights)])
        return layer
