"""`python -m keras_tutor`: check an install by comparing a neuron with OLS on house sales."""

import os
import platform
from importlib.metadata import version

import keras_tutor

if __name__ == "__main__":
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    print("House price in $1,000s (Wooldridge's hprice1)\n")
    print(keras_tutor.compare(*keras_tutor.load_houses()))
    print(f"\nPython {platform.python_version()}")
    for package in ("keras-tutor", "keras", "tensorflow", "scikit-learn", "numpy"):
        print(package, version(package))
