"""Companion to the keras-tutor course: load data, check models and plot.

Names are imported on first use, so that importing the package loads neither TensorFlow nor
scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from keras_tutor import mnist as mnist
    from keras_tutor._linalg import CollinearityWarning as CollinearityWarning
    from keras_tutor.comparison import compare as compare
    from keras_tutor.diagnosis import diagnose as diagnose
    from keras_tutor.houses import load_houses as load_houses
    from keras_tutor.libraries import landscape as landscape
    from keras_tutor.neuron import NeuronRegressor as NeuronRegressor
    from keras_tutor.ols import OLSRegressor as OLSRegressor
    from keras_tutor.plots import plot_digits as plot_digits
    from keras_tutor.plots import plot_loss_surface as plot_loss_surface

_MODULE_OF = {
    "CollinearityWarning": "_linalg",
    "NeuronRegressor": "neuron",
    "OLSRegressor": "ols",
    "compare": "comparison",
    "diagnose": "diagnosis",
    "landscape": "libraries",
    "load_houses": "houses",
    "mnist": "mnist",
    "plot_digits": "plots",
    "plot_loss_surface": "plots",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = import_module(f"{__name__}.{_MODULE_OF[name]}")
    return module if name == _MODULE_OF[name] else getattr(module, name)


def __dir__() -> list[str]:
    return __all__
