from pkgutil import resolve_name

import keras
import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, r2_score, roc_auc_score

from keras_tutor import landscape

GRID = landscape()
X, GROUP = make_blobs(200, centers=[[-2, -2, 0], [2, 2, 0]], cluster_std=0.3, random_state=0)
TARGET = X @ [1, 2, 0]
WITH_ODD_ROWS = np.vstack([X[GROUP == 1], [[-3, 0, 4], [0, -4, -3]]])
ODD = np.arange(len(WITH_ODD_ROWS)) >= 100


def network(cls, X, y, units, loss="mse", activation=None):
    keras.utils.set_random_seed(0)
    model = cls(
        [keras.Input((3,)), keras.layers.Dense(2, "tanh"), keras.layers.Dense(units, activation)]
    )
    model.compile(keras.optimizers.Adam(0.05), loss)
    for _ in range(150):
        model.train_on_batch(X, y)
    return model


def score_network(cls, task):
    if task == "regression":
        return r2_score(TARGET, network(cls, X, TARGET, 1)(X).numpy())
    if task == "classification":
        model = network(cls, X, GROUP, 2, "sparse_categorical_crossentropy", "softmax")
        return np.mean(np.argmax(model(X), axis=1) == GROUP)
    if task == "anomaly detection":
        model = network(cls, X[GROUP == 1], X[GROUP == 1], 3)
        return roc_auc_score(ODD, np.sum((model(WITH_ODD_ROWS) - WITH_ODD_ROWS) ** 2, axis=1))
    return keeps_groups(network(cls, X, X, 3).layers[0](X).numpy())


def keeps_groups(columns):
    return adjusted_rand_score(GROUP, KMeans(2, random_state=0).fit_predict(columns))


def score_estimator(cls, task):
    offered = {"n_clusters": 2, "n_components": 2, "random_state": 0, "novelty": True}
    model = cls(**{name: value for name, value in offered.items() if name in cls().get_params()})
    if task == "anomaly detection":
        return roc_auc_score(ODD, -model.fit(X[GROUP == 1]).decision_function(WITH_ODD_ROWS))
    if task == "clustering":
        return adjusted_rand_score(GROUP, model.fit_predict(X))
    if task == "dimension reduction":
        return keeps_groups(model.fit_transform(X))
    target = TARGET if task == "regression" else GROUP
    return model.fit(X, target).score(X, target)


@pytest.mark.parametrize(("task", "path"), [(c.task, t.path) for c in GRID.cells for t in c.tools])
def test_each_class_does_its_task(task, path):
    score = score_network if path.startswith("keras") else score_estimator
    assert score(resolve_name(path), task) > 0.9


def test_the_tools_around_it_exist_and_empty_cells_say_why():
    assert all(isinstance(resolve_name(tool.path), type) for tool in GRID.around if tool.path)
    assert all(bool(cell.tools) != bool(cell.why_empty) for cell in GRID.cells)


@pytest.mark.parametrize(
    ("question", "libraries"),
    [
        ("which library gives me k-means?", {"scikit-learn"}),
        ("KMeans", {"scikit-learn"}),
        ("decision trees", {"scikit-learn"}),
        ("I need standard errors", {"statsmodels"}),
        ("a neural network", {"Keras"}),
        ("clustering", {"scikit-learn", "Keras"}),
        ("tools for baking", set()),
    ],
)
def test_look_up(question, libraries):
    assert {tool.library for tool in GRID.find(question)} == libraries
