"""Train the course's digit network, and write the weights that the Draw a digit page loads.

The file holds each dense layer in turn, little-endian, for pixels that run from 0 to 1:

    uint32   inputs, units
    float32  scale[units], bias[units]
    int8     kernel[inputs][units], to be multiplied by its unit's scale
"""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from keras_tutor import mnist

WEIGHTS = Path(__file__).resolve().parents[1] / "docs" / "widgets" / "digit" / "weights.bin"


def encode(weights: Sequence[np.ndarray]) -> bytes:
    """Quantise the kernels of `model.get_weights()` to one byte a weight, and pack them."""
    parts = []
    for kernel, bias in zip(weights[::2], weights[1::2], strict=True):
        scale = np.abs(kernel).max(axis=0) / 127
        levels = np.round(kernel / np.where(scale > 0, scale, 1))
        parts += [
            np.array(kernel.shape, "<u4"),
            np.array([scale, bias], "<f4"),
            levels.astype("i1"),
        ]
    return b"".join(part.tobytes() for part in parts)


def decode(content: bytes) -> list[np.ndarray]:
    """The weights that the page computes with, ready for `model.set_weights`."""
    file, weights = io.BytesIO(content), []
    while header := file.read(8):
        inputs, units = np.frombuffer(header, "<u4").tolist()
        scale, bias = np.frombuffer(file.read(8 * units), "<f4").reshape(2, units)
        levels = np.frombuffer(file.read(inputs * units), "i1").reshape(inputs, units)
        weights += [levels * scale, bias]
    return weights


def main() -> None:
    (x_train, y_train), test = mnist.load()
    model = mnist.train(x_train, y_train, augment=True)
    content = encode(model.get_weights())
    for name, weights in [("trained", model.get_weights()), ("exported", decode(content))]:
        model.set_weights(weights)
        accuracy = model.evaluate(*test, batch_size=1000, verbose=0)[1]
        print(f"Test accuracy as {name}: {accuracy:.2%}")
    WEIGHTS.write_bytes(content)
    print(f"Wrote {len(content):,} bytes to {WEIGHTS}")


if __name__ == "__main__":
    main()
