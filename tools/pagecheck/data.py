"""Whether the data that some checks need is on this machine."""

import os
from pathlib import Path

NO_MNIST = (
    "the full MNIST digits are neither in mnist/ under KERAS_TUTOR_DATA nor downloaded; "
    "run keras_tutor.mnist.load() once with a network"
)


def data_folder(name: str) -> Path | None:
    root = os.environ.get("KERAS_TUTOR_DATA")
    return Path(root, name) if root and Path(root, name).is_dir() else None


def has_mnist() -> bool:
    keras_home = Path(os.environ.get("KERAS_HOME", "~/.keras")).expanduser()
    return bool(data_folder("mnist")) or (keras_home / "datasets" / "mnist.npz").exists()
