import copy
import random

import keras
import numpy as np
import pandas as pd
import pytest
from keras import layers, ops
from keras.optimizers import SGD, Adam

from keras_tutor import compare, diagnose, mnist
from keras_tutor.diagnosis.checks import CHECKS

rng = np.random.default_rng(0)
N = 256
X = rng.normal(size=(N, 2))
LINE = X @ [1.0, -0.5] + 0.1 * rng.normal(size=N)
CURVE = np.abs(X[:, 0]) + 0.05 * rng.normal(size=N)
TWO = (X[:, 0] > 0).astype(int)
THREE = np.digitize(X[:, 0], [-0.5, 0.5])
SPARSE = "sparse_categorical_crossentropy"


@pytest.fixture(autouse=True)
def seeded():
    keras.utils.set_random_seed(0)


def build(*stack, optimizer=None, loss="mse", shape=(2,), **options):
    model = keras.Sequential([keras.Input(shape), *stack])
    model.compile(optimizer or Adam(0.05), loss, **options)
    return model


def train(model, X, y, steps=200):
    X, y = np.asarray(X, "float32"), np.asarray(y)
    for _ in range(steps):
        model.train_on_batch(X, y)
    return model


def adapted(data):
    layer = layers.Normalization()
    layer.adapt(np.asarray(data))
    return layer


# Each case gives (model, X, y, options): broken, or with the suggested fix applied.
CASES = {}


def case(function):
    CASES[function.__name__.replace("_", "-")] = function


@case
def undertrained(fixed):
    model = build(
        layers.Dense(1, kernel_initializer="zeros"), optimizer=Adam(0.05 if fixed else 0.001)
    )
    return train(model, X, LINE), X, LINE, {}


@case
def learning_rate_too_high(fixed):
    x = 150 + 50 * X
    stack = [adapted(x)] * fixed + [layers.Dense(1)]
    return build(*stack, optimizer=SGD(0.01)), x, LINE, {}


@case
def unscaled_features(fixed):
    x = pd.DataFrame({"area": 1500 + 400 * X[:, 0], "rooms": 4 + X[:, 1]})
    return build(*[adapted(x)] * fixed, layers.Dense(1)), x, LINE, {}


@case
def unscaled_target(fixed):
    y = 300_000 + 50_000 * LINE
    return build(layers.Dense(1)), X, (y - y.mean()) / y.std() if fixed else y, {}


@case
def non_finite_data(fixed):
    x = X.copy()
    x[3, 1] = 0 if fixed else np.nan
    return build(layers.Dense(1)), x, LINE, {}


@case
def non_finite_weights(fixed):
    def root_loss(y_true, y_pred):
        return ops.sqrt(ops.square(y_true - y_pred) + (0.01 if fixed else -0.01))

    return train(build(layers.Dense(1), loss=root_loss), X, LINE, 5 + 200 * fixed), X, LINE, {}


@case
def collinear(fixed):
    x = pd.get_dummies(THREE, prefix="size", drop_first=fixed)
    return build(layers.Dense(1), shape=x.shape[1:]), x, THREE + 0.1 * LINE, {}


@case
def head_cannot_reach_target(fixed):
    return build(layers.Dense(1, None if fixed else "relu")), X, LINE, {}


@case
def single_unit_softmax(fixed):
    head = layers.Dense(1, "sigmoid" if fixed else "softmax")
    return build(head, loss="binary_crossentropy"), X, TWO, {}


@case
def loss_label_mismatch(fixed):
    return build(layers.Dense(3, "softmax"), loss=SPARSE), X, THREE + 1 - fixed, {}


@case
def logits_mismatch(fixed):
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=fixed)
    return build(layers.Dense(3), loss=loss), X, THREE, {}


@case
def accuracy_on_regression(fixed):
    return build(layers.Dense(1), metrics=["mae" if fixed else "accuracy"]), X, LINE, {}


@case
def no_nonlinearity(fixed):
    return build(layers.Dense(16, "relu" if fixed else None), layers.Dense(1)), X, CURVE, {}


@case
def dead_units(fixed):
    bias = keras.initializers.Constant(-5)
    hidden = layers.Dense(16, "leaky_relu" if fixed else "relu", bias_initializer=bias)
    return build(hidden, layers.Dense(1)), X, LINE, {}


@case
def broadcast_loss(fixed):
    def squared(y_true, y_pred):
        shape = (-1, 1) if fixed else (-1,)
        return ops.mean(ops.square(ops.reshape(y_true, (-1, 1)) - ops.reshape(y_pred, shape)))

    return build(layers.Dense(1), loss=squared), X, LINE, {}


@case
def normalization_not_adapted(fixed):
    x = 10 + 3 * X
    return build(adapted(x) if fixed else layers.Normalization(), layers.Dense(1)), x, LINE, {}


@case
def ordered_validation_split(fixed):
    order = np.arange(N) if fixed else np.argsort(THREE)
    model = build(layers.Dense(3, "softmax"), loss=SPARSE)
    return model, X[order], THREE[order], {"validation_split": 0.2}


@case
def overfitting(fixed):
    data = np.random.default_rng(1)
    rows = 2000 if fixed else 30  # the fix is more data
    x = data.normal(size=(rows + 200, 25))
    y = x[:, 0] + 0.2 * data.normal(size=len(x))
    model = build(layers.Dense(32, "relu"), layers.Dense(1), shape=(25,), optimizer=Adam(0.01))
    options = {"validation_data": (x[rows:], y[rows:])}
    return train(model, x[:rows], y[:rows]), x[:rows], y[:rows], options


def test_every_kind_has_a_case():
    assert set(CASES) == set(CHECKS)


@pytest.mark.parametrize("code", CASES)
def test_the_fault_is_found_first(code):
    model, x, y, options = CASES[code](False)
    assert diagnose(model, x, y, **options).codes[:1] == [code]


@pytest.mark.parametrize("code", CASES)
def test_the_fix_is_clean_and_trains_well(code):
    model, x, y, options = CASES[code](True)
    assert diagnose(model, x, y, **options) == []
    train(model, x, y)
    assert diagnose(model, x, y, **options) == []
    predicted = model(np.asarray(x, "float32")).numpy()
    if predicted.shape[1] > 1:
        assert np.mean(predicted.argmax(axis=1) == y) > 0.9
    elif y is TWO:
        assert np.mean(predicted.ravel().round() == y) > 0.9
    else:
        assert np.mean((predicted.ravel() - y) ** 2) < 0.1 * np.var(y)


@pytest.mark.parametrize(
    ("head", "loss", "y"),
    [
        ((3, "softmax"), SPARSE, np.eye(3)[THREE]),
        ((3, "softmax"), "categorical_crossentropy", THREE),
        ((3, "softmax"), "binary_crossentropy", THREE),
        ((3, "softmax"), "mse", THREE),
        ((1, "sigmoid"), "binary_crossentropy", THREE),
        ((1, "sigmoid"), SPARSE, TWO),
    ],
)
def test_other_label_mismatches(head, loss, y):
    assert diagnose(build(layers.Dense(*head), loss=loss), X, y).codes == ["loss-label-mismatch"]


def test_the_stability_limit_is_the_formulas_and_explains_nan():
    x = np.linspace(0, 300, 100)
    design = np.column_stack([x, np.ones(100)])
    limit = 2 / np.linalg.eigvalsh(2 * design.T @ design / 100)[-1]
    model = build(layers.Dense(1), optimizer=SGD(0.01), shape=(1,))
    assert f"{limit:.2g}" in diagnose(model, x, 3 * x)[0].evidence
    train(model, x[:, None], 3 * x, 50)
    assert np.isnan(model.get_weights()[0]).all()
    assert f"{limit:.2g}" in diagnose(model, x, 3 * x)[0].evidence
    result = compare(x[:, None], 3 * x, model)
    assert not result.agree and result.causes[0].code == "learning-rate-too-high"


@pytest.mark.parametrize(
    ("options", "loss"),
    [
        ({"kernel_regularizer": keras.regularizers.L2(1.0)}, "mse"),
        ({"kernel_regularizer": keras.regularizers.L1(0.5)}, "mse"),
        ({"use_bias": False}, "mse"),
        ({}, "mae"),
        ({}, "huber"),
    ],
)
def test_a_model_is_held_to_its_own_objective(options, loss):
    y = 2 + LINE + 10 * (np.arange(N) % 10 == 0)
    model = build(layers.Dense(1, **options), loss=loss, optimizer=Adam(0.03))
    assert diagnose(train(model, X, y, 1), X, y).codes == ["undertrained"]
    assert diagnose(train(model, X, y, 400), X, y) == []


class Subclassed(keras.Model):
    def __init__(self, bend, **options):
        super().__init__(**options)
        self.bend, self.scale = bend, layers.Normalization()
        self.hidden, self.drop, self.head = layers.Dense(16), layers.Dropout(0.1), layers.Dense(1)

    def call(self, x):
        x = self.drop(self.hidden(self.scale(x)), training=self.bend)
        return self.head(ops.relu(x) if self.bend else x)


def wide_and_deep():
    inputs = keras.Input((2,))
    deep = layers.Dense(1)(layers.Dense(16, "relu")(inputs))
    model = keras.Model(inputs, deep + layers.Dense(1)(inputs))
    model.compile(Adam(0.05), "mse")
    return model


TOKENS = rng.integers(0, 500, (N, 6))
TOKENS[:, 0] = TWO
LOGITS = keras.losses.BinaryCrossentropy(from_logits=True)
SOUND = {
    "batch norm on raw data": lambda: (
        build(layers.BatchNormalization(momentum=0.5), layers.Dense(8, "tanh"), layers.Dense(1)),
        500 + 100 * X,
        LINE,
    ),
    "embedding": lambda: (
        build(layers.Embedding(500, 4), layers.Flatten(), layers.Dense(1), loss=LOGITS, shape=(6,)),
        TOKENS,
        TWO,
    ),
    "recurrent": lambda: (build(layers.GRU(8), layers.Dense(1), shape=(2, 1)), X[..., None], LINE),
    "wide and deep": lambda: (wide_and_deep(), X, CURVE),
    "scaled output": lambda: (
        build(layers.Dense(1), layers.Rescaling(5e4, 3e5)),
        X,
        3e5 + 5e4 * LINE,
    ),
    "positive head": lambda: (
        build(layers.Dense(16, "relu"), layers.Dense(1, "softplus")),
        X,
        CURVE,
    ),
    "squared error on classes": lambda: (build(layers.Dense(1), metrics=["accuracy"]), X, TWO),
    "linear autoencoder": lambda: (
        build(layers.Dense(1), layers.Dense(2)),
        X[:, [0, 0]] + X / 99,
        X[:, [0, 0]],
    ),
    "sgd network": lambda: (
        build(layers.Dense(32, "relu"), layers.Dense(1), optimizer=SGD(0.05, 0.9)),
        X,
        CURVE,
    ),
}


@pytest.mark.parametrize("name", SOUND)
def test_sound_models_get_no_finding(name):
    model, x, y = SOUND[name]()
    assert diagnose(model, x, y) == []
    assert diagnose(train(model, x, y, 100), x, y) == []


def test_digit_models(digit_sample):
    (x, y), test = digit_sample
    assert diagnose(mnist.train(x, y, epochs=4, verbose=False), x, y, validation_data=test) == []

    def convolutional(*scaling):
        body = [layers.Conv2D(8, 5, 2, activation="relu"), layers.MaxPool2D(), layers.Dropout(0.2)]
        head = [layers.Flatten(), layers.Dense(10, "softmax")]
        return build(*scaling, *body, *head, loss=SPARSE, shape=(28, 28, 1), optimizer=Adam(0.01))

    model = convolutional(layers.Rescaling(1 / 255))
    model.fit(x[..., None], y, batch_size=50, verbose=0)
    assert diagnose(model, x[..., None], y, validation_split=0.1) == []
    assert diagnose(convolutional(), x[..., None], y).codes == ["unscaled-features"]


@pytest.mark.parametrize("bend", [True, False])
def test_subclassed_models_are_seen_into_and_left_unbuilt(bend):
    model = Subclassed(bend)
    model.scale.adapt(500 + 100 * X)
    model.compile("adam", "mse")
    state = random.getstate()
    assert diagnose(model, 500 + 100 * X, LINE).codes == ([] if bend else ["no-nonlinearity"])
    assert not model.built and not model.optimizer.built and random.getstate() == state


def test_unbuilt_layers_in_lists_and_nested_models_stay_unbuilt():
    class Stack(keras.Model):
        def __init__(self, widths, head):
            super().__init__()
            self.hidden, self.head = [layers.Dense(width) for width in widths], head

        def call(self, x):
            for layer in self.hidden:
                x = layer(x)
            return self.head(x)

    model = Stack([8, 8], keras.Sequential([layers.Dense(4), layers.Dense(1)]))
    model.compile("adam", "mse")
    assert "Its 4 layers" in diagnose(model, X, LINE)[0].evidence
    assert not model.weights


def test_it_changes_nothing():
    model = Subclassed(bend=True)
    model.scale.adapt(X)
    model.compile(SGD(0.01, 0.9), "mse", metrics=["mae"])
    x, y = X.copy(), LINE.copy()
    train(model, x, y, 3)

    def state():
        variables = model.variables + model.optimizer.variables + model.metrics_variables
        values = [variable.numpy() for variable in variables]
        return copy.deepcopy([values, x, y, random.getstate(), np.random.get_state()])

    before = state()
    diagnose(model, x, y, validation_split=0.2)
    np.testing.assert_equal(state(), before)


def test_it_says_what_it_found_and_what_it_did_not_check():
    clean = diagnose(build(layers.Dense(1)), X, LINE)
    assert "No problems found" in str(clean) and "overfitting" in str(clean)
    assert clean.not_applied["undertrained"] == "not trained yet"
    table = pd.DataFrame(X, columns=["a", "<b>"]).assign(**{"<b>": np.inf})
    report = diagnose(build(layers.Dense(1)), table, LINE)
    assert "infinity in column '<b>'" in report[0].evidence
    assert "<b>" not in report._repr_html_() and "&lt;b&gt;" in report._repr_html_()


def test_unsupported_models_and_data_get_clear_errors():
    inputs = keras.Input((2,))
    two_headed = keras.Model(inputs, [layers.Dense(1)(inputs), layers.Dense(1)(inputs)])
    with pytest.raises(ValueError, match="not compiled"):
        diagnose(two_headed, X, LINE)
    two_headed.compile("sgd", ["mse", "mse"])
    with pytest.raises(ValueError, match="2 outputs"):
        diagnose(two_headed, X, LINE)
    with pytest.raises(ValueError, match="same number of rows"):
        diagnose(build(layers.Dense(1)), X, LINE[1:])
    with pytest.raises(ValueError, match="'b' of X holds text"):
        diagnose(build(layers.Dense(1)), pd.DataFrame({"a": LINE, "b": "north"}), LINE)
