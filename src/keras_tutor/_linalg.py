"""The geometry of a table's columns, computed so that their units and offsets do not matter."""

import math
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from keras_tutor._inputs import listing

EPS = np.finfo(float).eps
NEARLY_DEPENDENT = 1000  # times the standard error that an unrelated column would have


class CollinearityWarning(UserWarning):
    """Some columns are combinations of others, exactly or nearly."""


def row_blocks(X: np.ndarray) -> Iterator[slice]:
    """Slices that stay in the processor's cache, and are too small for BLAS to start threads."""
    size = max(10_000 // X.shape[1], 8 * X.shape[1])
    return (slice(start, start + size) for start in range(0, len(X), size))


def _aligned_empty(*shape: int) -> np.ndarray:
    """It starts on a 64-byte boundary, so TensorFlow can use it without a copy."""
    size = math.prod(shape)
    spare = np.empty(size + 8)
    return spare[-spare.ctypes.data % 64 // 8 :][:size].reshape(shape)


def centred_product(X: np.ndarray, mean: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """(X - mean) @ matrix. Subtracting first keeps the digits of columns such as timestamps."""
    product = _aligned_empty(len(X), *matrix.shape[1:])
    for rows in row_blocks(X):
        np.matmul(X[rows] - mean, matrix, out=product[rows])
    return product


def triangular_factor(
    X: np.ndarray, y: np.ndarray | None, centre: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For [X, y]: the means, what rounding added to them, and R of the centred columns' QR."""
    parts = [X] if y is None else [X, y[:, None]]
    # Any value near the mean serves as a shift: a column of ones takes up the remainder.
    # The median of a constant column is that constant, exactly.
    shift = np.hstack([np.median(part[:: len(X) // 100 + 1], axis=0) * centre for part in parts])

    def block(rows: slice) -> np.ndarray:
        table = np.empty((len(X[rows]), centre + len(shift)), order="F")
        table[:, 0] = 1
        np.concatenate([part[rows] for part in parts], axis=1, out=table[:, int(centre) :])
        table[:, int(centre) :] -= shift
        return table

    slices = list(row_blocks(X))
    sample = slice(None, None, len(slices))
    R = _refine(_householder([block(sample)]), map(block, slices)) if len(slices) > 8 else None
    if R is None:
        R = _householder(map(block, slices))
    remainder = R[0, 1:] / R[0, 0] if centre else 0
    mean = shift + remainder
    return mean, mean - shift - remainder, R[int(centre) :, int(centre) :]


def _householder(blocks: Iterable[np.ndarray]) -> np.ndarray:
    factor: list[np.ndarray] = []
    for block in blocks:
        stack = np.vstack([*factor, block])
        panel = min(*stack.shape, 8 if stack.shape[1] < 100 else 32)
        factor = [np.triu(linalg.lapack.dgeqrt(panel, stack)[0][: stack.shape[1]])]
    return factor[0]


def _refine(rough: np.ndarray, blocks: Iterable[np.ndarray]) -> np.ndarray | None:
    """R for all rows from a sample's, at half the cost; None if the sample is a poor guide.

    The sample's R makes the columns nearly orthogonal, and then their Gram matrix loses no digits.
    """
    norm = np.hypot.reduce(rough, axis=0)
    if not norm.all() or np.linalg.cond(rough / norm) > 1e6:
        return None
    inverse = np.linalg.inv(rough).T
    gram = np.zeros_like(rough)
    for block in blocks:
        whitened = inverse @ block.T
        gram += whitened @ whitened.T
    usable = np.isfinite(gram).all() and np.linalg.cond(gram) < 100
    return np.linalg.cholesky(gram).T @ rough if usable else None


@dataclass
class Geometry:
    """What least squares needs to know about X, given R and the means from `triangular_factor`."""

    norm: np.ndarray  # of each centred column; 1 for a constant one
    whitener: np.ndarray  # (X - mean) @ whitener has orthonormal columns
    basis: np.ndarray  # equals R @ whitener
    span: np.ndarray | None  # the directions that standardised data takes, if not all
    dependent: np.ndarray
    intercept_dependent: bool

    @classmethod
    def of(cls, R: np.ndarray, mean: np.ndarray, rows: int, precision: float = EPS) -> "Geometry":
        norm = np.hypot.reduce(R, axis=0, initial=0.0)
        # A column is known only to the rounding of its values, offset included. In units of that
        # noise, whatever is left of a column after the others is real if it exceeds 1.
        noise = 4 * precision * np.sqrt(rows) * np.abs(mean) + max(200 * EPS, 4 * precision) * norm
        noise[norm == 0], norm[norm == 0] = 1, 1
        Q, T, order = linalg.qr(R / noise, mode="economic", pivoting=True)
        rank = int(np.sum(np.abs(np.diag(T)) > 1))
        kept, dropped = order[:rank], order[rank:]
        inverse = linalg.solve_triangular(T[:rank, :rank], np.eye(rank))
        whitener = np.zeros((len(norm), rank))
        whitener[kept] = inverse / noise[kept, None]
        dependent = np.zeros(len(norm), dtype=bool)
        if not len(dropped):
            return cls(norm, whitener, Q, None, dependent, False)

        recipe = inverse @ T[:rank, rank:]  # each dropped column, from the kept ones
        needed = np.abs(recipe) > np.linalg.norm(inverse, axis=1, keepdims=True)
        dependent[dropped], dependent[kept] = True, needed.any(axis=1)
        offset = mean / noise * np.sqrt(rows)
        leftover = np.abs(offset[dropped] - offset[kept] @ recipe)
        uncertainty = 1 + np.linalg.norm(offset[kept] @ inverse) + np.abs(recipe).sum(axis=0)
        # Of all the weights that fit equally well, take the smallest in standardised units.
        directions = np.zeros((len(norm), rank))
        directions[kept], directions[dropped] = np.eye(rank), (recipe * needed).T
        span = np.linalg.qr(directions * (noise / norm)[:, None])[0]
        whitener = span @ (span.T @ (whitener * norm[:, None])) / norm[:, None]
        return cls(norm, whitener, Q[:, :rank], span, dependent, bool(any(leftover > uncertainty)))

    @property
    def rank(self) -> int:
        return self.whitener.shape[1]

    @property
    def inflation(self) -> np.ndarray:
        """How many times the other columns enlarge each weight's standard error."""
        return np.linalg.norm(self.whitener * self.norm[:, None], axis=1)

    def warn_of_collinearity(self, names: list[str]) -> None:
        if self.dependent.any():
            message = (
                f"The weights of {listing(np.array(names)[self.dependent])} are not unique: these "
                "columns are constant or linearly dependent. Predictions for similar rows are fine."
            )
            warnings.warn(message, CollinearityWarning, stacklevel=3)
        if any(nearly := (self.inflation > NEARLY_DEPENDENT) & ~self.dependent):
            message = (
                f"Columns {listing(np.array(names)[nearly])} are nearly dependent, so their "
                "weights are very sensitive to the data."
            )
            warnings.warn(message, CollinearityWarning, stacklevel=3)
