"""Pictures that the lessons need more than once. Colours come from the active style."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from keras_tutor._inputs import check_training_data
from keras_tutor.ols import OLSRegressor


def plot_loss_surface(x: Any, y: Any, path: Any = None, ax: Axes | None = None) -> Axes:
    """Draw contours of the mean squared error over slope and intercept, with OLS as a star.

    Parameters
    ----------
    x, y
        One feature and its target.
    path
        The (slope, intercept) pairs that a model went through. A dot marks the last.
    ax
        Where to draw; by default, in a new figure.

    Examples
    --------
    >>> plot_loss_surface([0, 1, 2], [1, 4, 7], path=[(0, 0), (2, 1)]).get_xlabel()
    'slope w'
    """
    ols = OLSRegressor()
    x, y = check_training_data(ols, np.reshape(x, (-1, 1)) if np.ndim(x) == 1 else x, np.ravel(y))
    if x.shape[1] != 1:
        raise ValueError(f"A loss surface can be drawn for one feature, and x has {x.shape[1]}.")
    best = np.array([ols.fit(x, y).coef_[0], ols.intercept_])
    steps = np.reshape([] if path is None else path, (-1, 2))
    shown = np.vstack([best, steps[np.isfinite(steps).all(axis=1)]])
    margin = 0.3 * np.ptp(shown, axis=0) + 0.15 * (np.abs(best) + 1)
    w, b = np.meshgrid(*np.linspace(shown.min(0) - margin, shown.max(0) + margin, 70).T)
    excess = (w - best[0]) ** 2 * x.var() + ((w - best[0]) * x.mean() + b - best[1]) ** 2
    ax = ax or plt.subplots()[1]
    levels = excess.max() * np.linspace(0.15, 0.95, 9) ** 4
    ax.contour(w, b, excess, levels=levels, colors="C4", linewidths=0.8)
    ax.plot(*best, "*", color="C0", markersize=16, label="OLS")
    if len(steps):
        ax.plot(*steps.T, "-o", color="C1", markevery=[-1], label="neuron")
    ax.set(xlabel="slope w", ylabel="intercept b")
    ax.legend(frameon=True, edgecolor="none")
    return ax


def plot_digits(images: Any, titles: Sequence[Any] | None = None, columns: int = 6) -> Figure:
    """Draw images shaped (n, 28, 28) in a grid, as MNIST stores them: light ink on black.

    Examples
    --------
    >>> len(plot_digits(np.zeros((3, 28, 28)), titles="abc").axes)
    3
    """
    columns = min(columns, len(images))
    rows = -(-len(images) // columns)
    figure = plt.figure(
        figsize=(5.4, rows * (min(5.4 / columns, 1.6) + 0.25)), layout="constrained"
    )
    labels = [""] * len(images) if titles is None else titles
    for index, (image, title) in enumerate(zip(images, labels, strict=True)):
        ax = figure.add_subplot(rows, columns, index + 1)
        ax.imshow(image, cmap="gray", interpolation="none")
        ax.set_title(str(title), parse_math=False, fontsize=10)
        ax.set_axis_off()
    return figure
