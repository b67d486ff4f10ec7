"""`python -m keras_tutor`: check an install by comparing a neuron with OLS on house sales."""

import os
import platform
import sys
from importlib.metadata import version

import keras_tutor

if __name__ == "__main__":
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    result = keras_tutor.compare(*keras_tutor.load_houses())
    packages = ("keras-tutor", "keras", "tensorflow", "scikit-learn", "numpy")
    sys.stdout.write(  # all at once, so that `head` cannot close the pipe midway
        f"House price in $1,000s (Wooldridge's hprice1)\n\n{result}\n\n"
        f"Python {platform.python_version()}\n"
        + "".join(f"{package} {version(package)}\n" for package in packages)
    )
