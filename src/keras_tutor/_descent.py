"""Gradient descent on one Keras neuron, stopped by a bound on how far it has left to go."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from keras_tutor._backend import keras, tf

EAGER_STEPS = 25  # tracing a graph costs about as much as this many eager steps
MAE_GAP = 5e-4  # of the objective
MAE_MOMENTUM = 0.95


@dataclass
class Problem:
    """Minimise mean(loss(y - Z w - b)) + |P w|², on scaled data."""

    Z: np.ndarray  # aligned, as `centred_product` leaves it
    y: np.ndarray
    P: np.ndarray
    fit_intercept: bool
    flattest: float  # extreme eigenvalues of Z'Z/m + P'P, the bias included
    steepest: float
    tolerance: float  # for the weights, under squared error


class Descent:
    """Full-batch steps under squared error. `weights` and `losses` record the path."""

    def __init__(self, problem: Problem, layer: Any, optimizer: Any) -> None:
        self.problem, self.layer = problem, layer
        self.optimizer = optimizer or self.default_optimizer()
        self.optimizer.build(layer.trainable_weights)
        self.Z = tf.experimental.dlpack.from_dlpack(problem.Z.__dlpack__())
        self.y, self.P = tf.constant(problem.y[:, None]), tf.constant(problem.P)
        self.weights: list[np.ndarray] = []
        self.losses: list[float] = []
        self.width = 1.0

    def default_optimizer(self) -> Any:
        """Polyak's rate and momentum, the fastest fixed ones for a bowl of this curvature."""
        low, high = np.sqrt(2 * self.problem.flattest), np.sqrt(2 * self.problem.steepest)
        momentum = float((high - low) / (high + low)) ** 2
        rate = 4 / (high + low) ** 2
        return keras.optimizers.SGD(rate, momentum if momentum > 1e-9 else 0.0, name="descent")

    def objective(self, residual: Any, penalty: Any, width: Any) -> tuple[Any, Any]:
        """The loss to report, and the one to differentiate."""
        loss = tf.reduce_mean(tf.square(residual)) + penalty
        return loss, loss

    def arrived(self, weights: np.ndarray, gradient: np.ndarray, residual: Any) -> bool:
        distance_left = np.linalg.norm(gradient) / (2 * self.problem.flattest)  # at most
        return bool(distance_left <= self.problem.tolerance)

    def step(self, width: Any) -> tuple[Any, Any, Any, Any]:
        """Report the present weights, with their loss and gradient, and then move them."""
        variables = self.layer.trainable_weights
        with tf.GradientTape() as tape:
            residual = self.y - self.layer(self.Z)
            penalty = tf.reduce_sum(tf.square(tf.matmul(self.P, self.layer.kernel)))
            loss, descended = self.objective(residual, penalty, width)
        gradients = tape.gradient(descended, variables)
        weights, gradient = (
            tf.concat([tf.reshape(v, [-1]) for v in vs], 0) for vs in (variables, gradients)
        )
        with tf.control_dependencies([weights]):
            self.optimizer.apply(gradients, variables)
        return loss, weights, gradient, residual

    def run(self, epochs: int) -> bool:
        step: Callable = self.step
        for epoch in tqdm(range(epochs + 1), "Training the neuron", delay=3, leave=False):
            width = tf.constant(self.width, "float64")
            if epoch == EAGER_STEPS:  # a concrete function is exempt from retracing warnings
                step = tf.function(self.step, autograph=False).get_concrete_function(width)
            loss, weights, gradient, residual = step(width)
            if not float(loss) < 1e100 and self.losses:
                return False
            self.losses.append(float(loss))
            self.weights.append(weights.numpy())
            if self.arrived(self.weights[-1], gradient.numpy(), residual):
                return True
        return False


class MedianDescent(Descent):
    """Absolute error, whose kink would keep fixed steps from settling.

    The default optimizer descends Huber's loss, which rounds the kink off over a `width` that
    shrinks as it goes. A learner's own optimizer gets the real kink.
    """

    def __init__(self, problem: Problem, layer: Any, optimizer: Any) -> None:
        super().__init__(problem, layer, optimizer)
        self.rounded, self.share = optimizer is None, 0.5
        self.inverse_curvature = np.linalg.pinv(
            problem.Z.T @ problem.Z / len(problem.y) + problem.P.T @ problem.P, hermitian=True
        )

    def default_optimizer(self) -> Any:
        rate = 1 / self.problem.steepest
        return keras.optimizers.SGD(rate, MAE_MOMENTUM, nesterov=True, name="descent")

    def objective(self, residual: Any, penalty: Any, width: Any) -> tuple[Any, Any]:
        loss = tf.reduce_mean(tf.abs(residual)) + penalty
        pull = tf.stop_gradient(tf.clip_by_value(residual, -width, width))  # Huber's derivative
        return loss, tf.reduce_mean(pull * residual) + width * penalty if self.rounded else loss

    def arrived(self, weights: np.ndarray, gradient: np.ndarray, residual: Any) -> bool:
        if len(self.losses) % 10 != 1:
            return False
        loss, residual = self.losses[-1], residual.numpy().ravel()
        pull = np.clip(residual / self.width, -1, 1)
        gap = loss - self.lower_bound(pull, weights)
        if not self.rounded or gap < 3 * np.mean(np.abs(residual) - pull * residual):
            self.share = max(self.share / 2, MAE_GAP)  # the rounding is most of what is left
        self.width = min(0.5, self.share * loss + 1e-12)
        return bool(min(gap, loss) <= max(MAE_GAP * loss, 1e-7))

    def lower_bound(self, pull: np.ndarray, weights: np.ndarray) -> float:
        """By duality, any balanced pulls of size at most 1 give a floor under the objective."""
        Z, y, P = self.problem.Z, self.problem.y, self.problem.P
        restraint = -2 * P @ weights[: Z.shape[1]]
        pull = pull - pull.mean() * self.problem.fit_intercept
        imbalance = self.inverse_curvature @ (pull @ Z / len(y) + restraint @ P)
        pull, restraint = pull - Z @ imbalance, restraint - P @ imbalance
        shrink = 1 / max(1, np.abs(pull).max())
        return shrink * pull @ y / len(y) - shrink**2 * restraint @ restraint / 4
