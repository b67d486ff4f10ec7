"""Why is my Keras model wrong?"""

import warnings
from typing import Any

from keras_tutor.diagnosis.checks import CHECKS
from keras_tutor.diagnosis.findings import Diagnosis, Finding, NotApplicable
from keras_tutor.diagnosis.subject import Subject

__all__ = ["Diagnosis", "Finding", "diagnose"]


def diagnose(
    model: Any, X: Any, y: Any, *, validation_split: float = 0.0, validation_data: Any = None
) -> Diagnosis:
    """Look for the faults that Keras trains through without complaint. Changes nothing.

    Large data is judged on a fixed sample of its rows, except for NaN and dependent columns.

    Parameters
    ----------
    model
        A compiled Keras model with one input and one output, trained or not.
    X, y
        The numeric arrays or tables that you pass to `fit`.
    validation_split, validation_data
        As you pass them to `fit`.

    Examples
    --------
    >>> import keras
    >>> model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
    >>> model.compile("sgd", "mse", metrics=["accuracy"])
    >>> diagnose(model, [[0.1], [0.5], [0.9]], [1.3, 2.5, 3.7]).codes
    ['accuracy-on-regression']
    """
    findings, not_applied = [], {}
    with warnings.catch_warnings(action="ignore"):  # probing a broken model overflows, for one
        subject = Subject(model, X, y, validation_split, validation_data)
        for code, (page, check) in CHECKS.items():
            try:
                if found := check(subject):
                    findings.append(Finding(code, *found, f"troubleshooting/{page}/#{code}"))
            except NotApplicable as reason:
                not_applied[code] = str(reason)
    return Diagnosis(findings, not_applied)
