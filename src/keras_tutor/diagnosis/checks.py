"""The checks, root causes first. Each returns its evidence and a fix, or None if all is well."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from scipy.stats import ks_2samp

from keras_tutor._backend import keras, tf
from keras_tutor._inputs import listing
from keras_tutor._linalg import EPS, Geometry, triangular_factor
from keras_tutor.diagnosis.findings import NotApplicable, require
from keras_tutor.diagnosis.fit_quality import errors, shortfall
from keras_tutor.diagnosis.subject import Subject, sample

Found = tuple[str, str] | None
Check = Callable[[Subject], Found]
CHECKS: dict[str, tuple[str, Check]] = {}
# Each of their steps moves a weight by about the learning rate, however large the error.
FIXED_STRIDE = tuple(
    getattr(keras.optimizers, name) for name in ("Adam", "Nadam", "Adamax", "RMSprop", "Lion")
)


def check(page: str) -> Callable[[Check], Check]:
    """Register a check under its own name, with the troubleshooting page that explains it."""

    def register(function: Check) -> Check:
        CHECKS[function.__name__.replace("_", "-")] = (page, function)
        return function

    return register


def does_badly(s: Subject) -> bool | None:
    """None where that cannot be told."""
    with suppress(NotApplicable):
        return bool(shortfall(s))
    return None


@check("loss-is-nan")
def non_finite_data(s: Subject) -> Found:
    fix = "Drop those rows or fill them in, then train a new model."
    return (". ".join(s.non_finite) + ".", fix) if s.non_finite else None


@check("accuracy-is-stuck")
def single_unit_softmax(s: Subject) -> Found:
    if s.units > 1 or not np.allclose(s.head_range, 1):
        return None
    evidence = "The output is 1 whatever the input and the weights, as softmax over one unit is."
    return evidence, "For two classes, use sigmoid with binary_crossentropy."


@check("accuracy-is-stuck")
def loss_label_mismatch(s: Subject) -> Found:
    require(not s.loss_is_custom, "custom loss")
    labels, kind = s.training[1], s.loss_kind
    low, high, matched = labels.min(), labels.max(), s.y.size == s.predicted.size
    facts = f"The loss is {s.loss_name} and the model has {s.units} output(s), but the labels"
    if kind in ("sparse", "categorical") and s.units == 1:
        return (
            f"{facts} need one for each class.",
            "Use binary_crossentropy for two classes, or add units.",
        )
    if kind == "sparse" and matched:
        return f"{facts} are one-hot.", "Use categorical_crossentropy."
    if kind == "sparse" and (low < 0 or high >= s.units or np.any(s.y % 1)):
        fix = (
            "Subtract 1 from the labels."
            if (low, high) == (1, s.units)
            else "Number the classes from 0, and give each a unit."
        )
        return f"{facts} run from {low:g} to {high:g}.", fix
    if kind != "sparse" and not matched or kind == "binary" and (low < 0 or high > 1):
        fix = (
            "For classes numbered from 0, use sparse_categorical_crossentropy and a softmax "
            "unit for each. Otherwise, give each column of y one unit."
        )
        return f"{facts} are shaped {labels.shape} and run from {low:g} to {high:g}.", fix
    return None


@check("accuracy-is-stuck")
def logits_mismatch(s: Subject) -> Found:
    require(s.cross_entropy, "no cross-entropy loss")
    if s.from_logits != s.gives_probabilities:
        return None
    if s.from_logits:
        return (
            "The loss expects logits, but the output cannot leave [0, 1].",
            "Set from_logits=False.",
        )
    evidence = (
        "The loss expects probabilities, but the output is not held to [0, 1]: here it runs "
        f"from {s.predicted.min():.2g} to {s.predicted.max():.2g}."
    )
    return evidence, "Set from_logits=True, or end with softmax or sigmoid."


@check("loss-is-stuck")
def broadcast_loss(s: Subject) -> Found:
    require(s.loss_is_custom, "built-in loss")
    require(s.y.size == s.predicted.size == len(s.y), "several outputs")
    y = np.sort(s.y[:200], axis=0)
    guess = np.linspace(0.1, 0.9, len(y)) * (y.max() - y.min()) + y.min()
    paired, reversed_, moved = (float(s.loss(t, guess)) for t in (y, y[::-1], y * 0 + y.min()))
    if not np.isclose(paired, reversed_, 1e-4, 0) or np.isclose(paired, moved, 1e-4, 0):
        return None
    evidence = (
        f"The loss is {paired:.3g} even with the targets reversed: it compares every prediction "
        "with every target."
    )
    return evidence, "In the loss, reshape y_true and y_pred to (-1, 1) before combining them."


@check("loss-is-stuck")
def head_cannot_reach_target(s: Subject) -> Found:
    require(s.regression, "not regression")
    low, high = s.head_range
    beyond = s.y - np.clip(s.y, low, high)
    if np.isclose(low, high) or not np.mean(beyond**2) > 0.01 * s.y.var():
        return None
    bounds = ", ".join(
        f"{bound:.3g}" if abs(bound) < 1e9 else f"{bound * np.inf}" for bound in (low, high)
    )
    evidence = (
        f"The output stays within [{bounds}], and {np.mean(beyond != 0):.0%} of the targets lie "
        "outside."
    )
    return evidence, "Remove the last layer's activation."


@check("loss-is-stuck")
def normalization_not_adapted(s: Subject) -> Found:
    visits = [v for v in s.visits if isinstance(v.layer, keras.layers.Normalization)]
    require(visits, "no Normalization layer")
    for visit in visits:
        idle = np.all(visit.layer.mean == 0) and np.all(visit.layer.variance == 1)
        values = (s.y if visit.layer.invert else visit.input).reshape(len(s.y), -1)
        mean, spread = np.abs(values.mean(axis=0)).max(), values.std(axis=0).max()
        if idle and (mean > 0.25 or not 0.75 < spread < 1.25):
            evidence = (
                "A Normalization layer still assumes mean 0 and spread 1, for data with means "
                f"up to {mean:.3g} and spreads up to {spread:.3g}."
            )
            return evidence, "Call its adapt method on the training data before fit."
    return None


@check("loss-is-nan")
def learning_rate_too_high(s: Subject) -> Found:
    opt, exact = s.optimizer, s.straightness[1] and s.loss_kind == "meansquarederror"
    ailing = s.probe.ruined and not s.non_finite or bool(does_badly(s))
    if (
        isinstance(opt, FIXED_STRIDE)
        and s.rate >= 0.3
        and not s.straightness[0]
        and (ailing or not s.trained)
    ):
        before, gradient = s.loss_gradient()
        after = s.loss_gradient(-s.rate * np.sign(gradient))[0]
        evidence = f"One step of {s.rate:.3g} takes the loss from {before:.3g} to {after:.3g}."
        return (
            (evidence, "Train a new model with learning_rate=0.001.")
            if ailing or after > 10 * before
            else None
        )
    require(isinstance(opt, keras.optimizers.SGD), "not SGD")
    require(not (opt.clipnorm or opt.clipvalue or opt.global_clipnorm), "clipped gradients")
    # A network can survive well past the limit, by leaping to where the loss is flatter.
    at_risk = s.loss_kind == "meansquarederror" and not s.trained
    margin = (
        1 if exact or s.probe.ruined and not s.non_finite else 10 if at_risk or ailing else np.inf
    )
    if margin == np.inf or exact and s.trained and does_badly(s) is False:
        return None
    limit = 2 * (1 + opt.momentum) / (1 + 2 * opt.momentum * opt.nesterov) / s.curvature()
    if not s.rate > margin * limit:
        return None
    outcome = (
        "which is what ruined the weights" if s.probe.ruined else "so its steps overshoot and grow"
    )
    evidence = (
        f"SGD is stable here only below a rate of {limit:.2g}. Its rate is {s.rate:.3g}, {outcome}."
    )
    return (
        evidence,
        f"Standardise the data, or train a new model with learning_rate={limit / 3:.1g}.",
    )


@check("loss-is-stuck")
def unscaled_features(s: Subject) -> Found:
    first = next(
        (v for v in s.visits if v.layer.trainable_weights or "LayerNorm" in type(v.layer).__name__),
        None,
    )
    if first is None or any(
        word in type(first.layer).__name__ for word in ("Normalization", "Embedding")
    ):
        return None
    table = first.input.ndim == 2 and first.input.shape[1] == len(s.names) <= 100
    sizes = np.sqrt(np.mean(first.input.astype(float) ** 2, axis=0))
    at_optimum = s.regression and s.straightness[1] and does_badly(s) is False
    if at_optimum or not (sizes.max() > 25 or 0 < sizes.max() < 0.003):
        return None
    where = f"column {listing([s.names[sizes.argmax()]])}" if table else "inputs"
    evidence = (
        f"The first layer gets {where} of typical size {sizes.max():.3g}, and is set up for "
        "sizes near 1."
    )
    return evidence, "Start with an adapted Normalization layer, or for pixels Rescaling(1 / 255)."


@check("loss-is-stuck")
def unscaled_target(s: Subject) -> Found:
    require(s.regression, "not regression")
    miss = s.y.reshape(s.predicted.shape) - s.predicted
    size, distance = np.sqrt(np.mean(s.y**2)), np.abs(miss).mean()
    if (
        size < 25
        or s.head_range[1] - s.head_range[0] < size
        or s.trained
        and not s.probe.ruined
        and not does_badly(s)
    ):
        return None
    fix = "Train on (y - y.mean()) / y.std(), and scale the predictions back."
    if s.probe.ruined and not s.straightness[1] and not s.non_finite and distance > size / 2:
        return f"Targets of typical size {size:.3g} give a network huge gradients.", fix
    pull = s.probe.gradient(
        s.x, lambda out: tf.reduce_mean(out * tf.cast(np.sign(miss), out.dtype))
    )[1]
    if isinstance(s.optimizer, FIXED_STRIDE):
        steps = distance / (s.rate * np.abs(pull).sum())
    else:
        require(s.loss_kind != "meansquarederror", "its steps grow with the error")
        steps = distance / (s.rate * abs(pull @ s.loss_gradient()[1]))
    if not steps > (max(500, int(s.optimizer.iterations) / 2) if s.trained else 10_000):
        return None
    return (
        f"Predictions are off by {distance:.3g}. At this rate that is about {steps:.1g} steps "
        "away.",
        fix,
    )


@check("loss-is-stuck")
def no_nonlinearity(s: Subject) -> Found:
    stack = [v for v in s.learners if v.has_kernel]
    require(len(stack) > 1, "one layer")
    bottleneck = min(v.output[0].size for v in stack) < min(s.x[0].size, s.predicted[0].size)
    if (
        bottleneck
        and s.regression
        or not (s.straightness[1] or s.straightness[0] and s.gives_probabilities)
    ):
        return None
    evidence = f"Its {len(stack)} layers together compute X @ W + b, as one layer would."
    return evidence, 'Give the hidden layers an activation, such as "relu".'


@check("loss-is-stuck")
def dead_units(s: Subject) -> Found:
    stack = [v for v in s.learners if v.has_kernel]
    relus = [
        v
        for v in s.visits
        if getattr(v.layer, "activation", None) is keras.activations.relu
        or isinstance(v.layer, keras.layers.ReLU)
    ]
    # A subclassed model may apply relu between its layers.
    signals = [(v, v.output) for v in relus] + [
        (a, b.input)
        for a, b in zip(stack, stack[1:], strict=False)
        if a.output.any() and b.input.min() == 0 and b.input.shape == a.output.shape
    ]
    require(signals, "no relu layer")
    for visit, signal in signals:
        silent = signal.reshape(len(signal), -1, signal.shape[-1]).any(axis=1).mean(axis=0) < 0.01
        if silent.mean() >= (0.75 if does_badly(s) else 0.95):
            evidence = (
                f"In layer {visit.layer.name!r}, {silent.sum()} of {silent.size} units give 0 "
                "for nearly every row."
            )
            return (
                evidence,
                'Train a new model with a lower rate and scaled inputs, or use "leaky_relu".',
            )
    return None


@check("accuracy-is-stuck")
def accuracy_on_regression(s: Subject) -> Found:
    require(s.regression, "not regression")
    metrics = keras.tree.flatten(getattr(s.model._compile_metrics, "_user_metrics", None))
    names = [m if isinstance(m, str) else getattr(m, "__name__", type(m).__name__) for m in metrics]
    if len(np.unique(s.y)) <= 2 or not any(
        n == "acc" or n.lower().endswith("accuracy") for n in names
    ):
        return None
    evidence = (
        f"Accuracy counts exact matches, and the target is a quantity, from {s.y.min():.3g} to "
        f"{s.y.max():.3g}."
    )
    return evidence, 'Use metrics=["mae"].'


@check("differs-from-sklearn")
def collinear(s: Subject) -> Found:
    X = s.training[0]
    require(s.straightness[0] and not s.penalised, "not a plain linear model")
    require(X.ndim == 2 and X.shape[1] <= (1000 if s.regression else 50), "not a narrow table")
    precision = np.finfo(X.dtype).eps if X.dtype.kind == "f" else EPS
    for rows in (s.x, X):  # the sample is enough to clear it
        mean, R = triangular_factor(rows, None, s.has_bias)
        geometry = Geometry.of(R, mean, len(rows), precision)
        if not (dependent := geometry.dependent & R.any(axis=0)).any():
            return None
    evidence = (
        f"Columns {listing(np.array(s.names)[dependent])} are linearly dependent, so their "
        "weights are not unique. Predictions are fine."
    )
    return (
        evidence,
        "To read the weights, drop one column, as pd.get_dummies(drop_first=True) does.",
    )


@check("validation-is-worse")
def ordered_validation_split(s: Subject) -> Found:
    if not s.is_split or s.validation is None:
        raise NotApplicable("no validation_split")
    parts = []
    for x, y in (sample(s.training), sample(s.validation)):
        target = y.reshape(len(y), -1) @ np.arange(1, y[0].size + 1)  # one number for a one-hot row
        parts.append(
            np.column_stack([target, x] if x.ndim == 2 and x.shape[1] <= 100 else [target])
        )
    test = ks_2samp(*parts, method="asymp")
    for name, gap, chance in zip(["y", *s.names], test.statistic, test.pvalue, strict=False):
        if gap > (0.3 if name == "y" else 0.6) and chance < 1e-4 / parts[0].shape[1]:
            evidence = (
                f"Keras holds out the last {len(s.validation[0])} rows, and they are unlike the "
                f"rest: their distributions of {listing([name])} differ by {gap:.0%}."
            )
            return (
                evidence,
                "Shuffle X and y together before fit, unless the order is time and you mean to "
                "forecast.",
            )
    return None


@check("loss-is-nan")
def non_finite_weights(s: Subject) -> Found:
    with suppress(NotApplicable):
        if s.probe.ruined and (s.non_finite or learning_rate_too_high(s)):
            return None
    fix = "Train a new model with a lower rate, and guard any log, root or division in the loss."
    return ("Some weights are NaN, infinite or enormous.", fix) if s.probe.ruined else None


@check("differs-from-sklearn")
def undertrained(s: Subject) -> Found:
    if not (evidence := shortfall(s)):
        return None
    pace = f"{int(s.optimizer.iterations):,} steps at a rate of {s.rate:.3g}"
    return (
        f"{evidence} It took {pace}.",
        "Standardise X and y, then train for longer or with larger steps.",
    )


@check("validation-is-worse")
def overfitting(s: Subject) -> Found:
    if s.validation is None:
        raise NotApplicable("no validation data")
    require(s.trained and not s.probe.ruined, "not trained yet")
    require(
        not (s.is_split and ordered_validation_split(s)), "the validation rows are unlike the rest"
    )
    x, y = sample(s.validation)
    seen, unseen = errors(s, s.y, s.predicted), errors(s, y, s.probe(x))
    doubt = 2 * np.sqrt(seen.var() / len(seen) + unseen.var() / len(unseen))
    least = max(seen.mean(), 0.15 * s.y.var(axis=0).mean()) if s.regression else 0.15
    if not unseen.mean() - seen.mean() > max(least, doubt):
        return None
    measure, form = ("mean squared error", ".3g") if s.regression else ("error rate", ".0%")
    evidence = (
        f"Its {measure} is {seen.mean():{form}} on training rows and {unseen.mean():{form}} on "
        "validation rows."
    )
    return evidence, "Use EarlyStopping(restore_best_weights=True), a smaller model or more data."
