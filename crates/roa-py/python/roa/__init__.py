"""Learns or proves from which states a system returns to its equilibrium.

>>> import roa
>>> model = roa.certify("cubic")
>>> model.contains([0.9, 1.1]).tolist()
[True, False]
"""

from ._jobs import certify, learn, load
from ._learner import Experiment, Learner
from ._model import Model
from ._native import VERSION as __version__
from ._native import Error, examples
from ._results import Figure, Monitor, Tally, Trajectory, Validation, Verification

__all__ = [
    "Error",
    "Experiment",
    "Figure",
    "Learner",
    "Model",
    "Monitor",
    "Tally",
    "Trajectory",
    "Validation",
    "Verification",
    "__version__",
    "certify",
    "examples",
    "learn",
    "load",
]
