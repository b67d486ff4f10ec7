"""Reading any Keras model's behaviour: its outputs, and its weights if it is affine."""

from typing import Any

import numpy as np

from keras_tutor._backend import keras


def outputs(model: Any, X: np.ndarray) -> np.ndarray:
    """Call the model directly: `predict` would trace a graph, and round float64 input."""
    result = model(keras.ops.convert_to_tensor(X), training=False)
    if len(results := keras.tree.flatten(result)) != 1:
        raise ValueError(f"The model has {len(results)} outputs, and must have exactly one.")
    return np.asarray(results[0], dtype=float)


def affine_weights(model: Any, X: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """W and b such that the model computes X @ W + b, on the table X and far from it, or None."""
    rows, width = X.shape
    sample = X[:: rows // 500 + 1].astype(float)
    reach = np.where((largest := np.abs(sample).max(axis=0)) > 0, largest, 1)
    # Long strides keep float32 rounding in the bias from leaking into the slopes.
    stride = 2.0 ** np.ceil(np.log2(reach) + 4)
    scattered = np.random.default_rng(0).normal(size=(64, width)) * reach
    tests = np.vstack([sample, scattered * np.geomspace(0.1, 10, 64)[:, None]])
    probes = np.vstack([np.zeros(width), np.diag(stride), -np.diag(stride), tests])
    seen = outputs(model, probes).reshape(len(probes), -1)
    if not np.isfinite(seen).all():
        return None
    (b,), ahead, behind, actual = np.split(seen, [1, 1 + width, 1 + 2 * width])
    W = (ahead - behind) / (2 * stride[:, None])
    slack = 1e-4 * ((np.abs(tests) + reach / 100) @ np.abs(W) + np.abs(b))
    return (W, b) if np.all(np.abs(actual - (tests @ W + b)) <= slack) else None
