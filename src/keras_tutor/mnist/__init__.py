"""Handwritten digits: the data, the course's network, and your own pictures.

MNIST was made by Yann LeCun and Corinna Cortes, from NIST's data.
"""

from keras_tutor.mnist.data import load, load_sample
from keras_tutor.mnist.images import prepare_image
from keras_tutor.mnist.network import build_model, train

__all__ = ["build_model", "load", "load_sample", "prepare_image", "train"]
