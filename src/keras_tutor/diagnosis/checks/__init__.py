"""The checks. Each returns its evidence and a fix, or None if all is well."""

from keras_tutor.diagnosis.checks import data, head, training

# Root causes first, each with the troubleshooting page that explains it.
PAGES = {
    data.non_finite_data: "loss-is-nan",
    head.single_unit_softmax: "accuracy-is-stuck",
    head.loss_label_mismatch: "accuracy-is-stuck",
    head.logits_mismatch: "accuracy-is-stuck",
    head.broadcast_loss: "loss-is-stuck",
    head.head_cannot_reach_target: "loss-is-stuck",
    data.normalization_not_adapted: "loss-is-stuck",
    training.learning_rate_too_high: "loss-is-nan",
    data.unscaled_features: "loss-is-stuck",
    training.unscaled_target: "loss-is-stuck",
    training.no_nonlinearity: "loss-is-stuck",
    training.dead_units: "loss-is-stuck",
    head.accuracy_on_regression: "accuracy-is-stuck",
    data.collinear: "differs-from-sklearn",
    data.ordered_validation_split: "validation-is-worse",
    training.non_finite_weights: "loss-is-nan",
    training.undertrained: "differs-from-sklearn",
    training.overfitting: "validation-is-worse",
}
CHECKS = {check.__name__.replace("_", "-"): (page, check) for check, page in PAGES.items()}
