"""The course's digit network, and a quick way to train it."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_scalar
from tqdm import tqdm

from keras_tutor._backend import keras, require_tensorflow, tf

BATCH = 250
BETAS = (0.8, 0.95)  # Adam's memories, shortened for a short run
LABEL_SMOOTHING = 0.1
# The rest are keyed by `augment`.
PEAK_RATE = {False: 0.009, True: 0.003}
FEWEST_STEPS = {False: 480, True: 1600}  # a small set needs more epochs
USUAL_EPOCHS = {False: 2, True: 25}


def build_model(seed: int = 0) -> Any:
    """An untrained, compiled 784-256-256-10 network with softmax.

    It takes raw images shaped (n, 28, 28) with pixels from 0 to 255, and integer labels.

    Examples
    --------
    >>> build_model().count_params()
    269322
    """
    seeds = np.random.default_rng(seed).integers(2**31, size=3).tolist()
    dense = [
        keras.layers.Dense(
            units,
            activation,
            kernel_initializer=keras.initializers.GlorotUniform(seed),
            dtype="float32",
        )
        for units, activation, seed in zip(
            [256, 256, 10], ["relu", "relu", "softmax"], seeds, strict=True
        )
    ]
    inputs = [keras.Input((28, 28)), keras.layers.Rescaling(1 / 255), keras.layers.Flatten()]
    model = keras.Sequential([*inputs, *dense])
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model


def train(
    x: Any,
    y: Any,
    *,
    augment: bool = False,
    seed: int = 0,
    epochs: int | None = None,
    verbose: bool = True,
) -> Any:
    """Train `build_model()` with categorical cross-entropy and Adam, and return it.

    It owes its speed to batches of 250, a learning rate that warms up and then decays, and label
    smoothing of 0.1, which also keeps the top probability near 0.9 rather than 1.

    Parameters
    ----------
    x
        Raw images shaped (n, 28, 28), with pixels from 0 to 255.
    y
        Their digits, as integers.
    augment
        Whether to shift, turn and resize each image a little, anew in every epoch.
    seed
        Fixes the starting weights, the order of the images and their distortions.
    epochs
        By default 2 on the full set, or 25 with `augment`, and more on a small set.
    verbose
        Whether to show a progress bar.

    Examples
    --------
    >>> from keras_tutor.mnist import load_sample
    >>> (x_train, y_train), (x_test, y_test) = load_sample()
    >>> model = train(x_train, y_train, epochs=3, verbose=False)
    >>> model.evaluate(x_test, y_test, verbose=0)[1] > 0.85
    True
    """
    require_tensorflow()
    x, y = _check_digits(x, y)
    augment, steps = bool(augment), -(-len(x) // BATCH)
    if epochs is None:
        epochs = max(USUAL_EPOCHS[augment], -(-FEWEST_STEPS[augment] // steps))
    check_scalar(epochs, "epochs", Integral, min_val=1)
    model, rng = build_model(seed), np.random.default_rng(seed)
    optimizer = keras.optimizers.Adam(rate_schedule(epochs * steps, augment), *BETAS)
    optimizer.build(model.trainable_weights)
    cross_entropy = keras.losses.CategoricalCrossentropy(label_smoothing=LABEL_SMOOTHING)

    def run_epoch(images: Any, labels: Any, batches: Any, warps: Any) -> Any:
        def step(total: Any, rows: Any) -> Any:
            batch = tf.cast(tf.gather(images, rows), "float32")
            if augment:
                batch = _warp(batch, tf.gather(warps, rows))
            with tf.GradientTape() as tape:
                loss = cross_entropy(tf.one_hot(tf.gather(labels, rows), 10), model(batch))
            optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
            return total + loss

        return tf.foldl(step, batches, 0.0, parallel_iterations=1) / steps

    # One graph for a whole epoch spares `fit`'s cost for each batch.
    data, graph = (tf.constant(x), tf.constant(y)), None
    for _ in (progress := tqdm(range(epochs), "Training", unit="epoch", disable=not verbose)):
        batches = np.resize(rng.permutation(len(x)), (steps, -(-len(x) // steps)))
        arguments = (*data, tf.constant(batches), tf.constant(_random_warps(rng, len(x) * augment)))
        graph = graph or tf.function(run_epoch, autograph=False).get_concrete_function(*arguments)
        progress.set_postfix(loss=float(graph(*arguments)), refresh=False)
    model.optimizer.build(model.trainable_weights)  # or a saved copy would warn as it loads
    return model


def rate_schedule(steps: int, augment: bool = False) -> Any:
    warmup = steps // 5
    return keras.optimizers.schedules.CosineDecay(
        0.0, steps - warmup, warmup_target=PEAK_RATE[augment], warmup_steps=warmup
    )


def _check_digits(x: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    x, y = np.asarray(x), np.asarray(y)
    if x.shape[1:] != (28, 28) or not len(x):
        raise ValueError(f"x must hold images shaped (n, 28, 28), and its shape is {x.shape}.")
    if y.shape not in [(len(x),), (len(x), 1)] or not np.isin(y, range(10)).all():
        raise ValueError(f"y must hold one digit from 0 to 9 for each of the {len(x)} images.")
    if not (x.min() >= 0 and 1 < x.max() <= 255):
        raise ValueError(
            f"Pixels must be raw, from 0 to 255, and these run from {x.min():g} to {x.max():g}. "
            "The model scales them itself."
        )
    return x, y.ravel().astype("int32")


def _random_warps(rng: np.random.Generator, count: int) -> np.ndarray:
    """Affine maps about the image's centre, in TensorFlow's eight-number form."""
    linear = np.eye(2) + rng.uniform(-1, 1, (count, 2, 2)) * [[0.12, 0.2], [0.15, 0.12]]
    shift = 13.5 - 13.5 * linear.sum(axis=2) + rng.uniform(-1.5, 1.5, (count, 2))
    rows = np.concatenate([linear, shift[:, :, None]], axis=2).reshape(count, 6)
    return np.pad(rows, [(0, 0), (0, 2)]).astype("float32")


def _warp(images: Any, warps: Any) -> Any:
    return tf.raw_ops.ImageProjectiveTransformV3(
        images=images[..., None],
        transforms=warps,
        output_shape=[28, 28],
        fill_value=0.0,
        interpolation="BILINEAR",
    )[..., 0]
