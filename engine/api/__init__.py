"""The public Python API, which the module `spindream` re-exports. Nothing here prints or imports Qt.

The API has two levels. Task functions do the work, and yield their progress; the commands call those. The names
below wrap the same tasks for arrays. Each is imported on first use, because scikit-learn takes a second to import.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.api.estimators.boltzmann import BoltzmannMachine as BoltzmannMachine
    from engine.api.estimators.deep import DeepAutoencoder as DeepAutoencoder
    from engine.api.estimators.deep import DeepBeliefNetwork as DeepBeliefNetwork
    from engine.api.estimators.hopfield import HopfieldNetwork as HopfieldNetwork
    from engine.api.estimators.rbm import RBM as RBM
    from engine.api.exact import ExactResult as ExactResult
    from engine.api.exact import solve_exact as solve_exact
    from engine.api.files import load_dataset as load_dataset
    from engine.api.files import load_model as load_model
    from engine.api.files import save_model as save_model
    from engine.api.files import show as show
    from engine.api.ground_state import GroundStateResult as GroundStateResult
    from engine.api.ground_state import find_ground_state as find_ground_state
    from engine.api.ising_model import IsingModel as IsingModel
    from engine.api.sampling import SamplingResult as SamplingResult
    from engine.api.sampling import sample_ising as sample_ising
    from engine.api.scan import ScanResult as ScanResult
    from engine.api.scan import scan_temperatures as scan_temperatures
    from engine.core.errors import DivergenceError as DivergenceError
    from engine.core.errors import InputError as InputError
    from engine.scenes.presets import list_presets as list_presets

_NAMES_BY_MODULE = {
    "api.estimators.boltzmann": ("BoltzmannMachine",),
    "api.estimators.deep": ("DeepAutoencoder", "DeepBeliefNetwork"),
    "api.estimators.hopfield": ("HopfieldNetwork",),
    "api.estimators.rbm": ("RBM",),
    "api.exact": ("ExactResult", "solve_exact"),
    "api.files": ("load_dataset", "load_model", "save_model", "show"),
    "api.ground_state": ("GroundStateResult", "find_ground_state"),
    "api.ising_model": ("IsingModel",),
    "api.sampling": ("SamplingResult", "sample_ising"),
    "api.scan": ("ScanResult", "scan_temperatures"),
    "core.errors": ("DivergenceError", "InputError"),
    "scenes.presets": ("list_presets",),
}
_MODULE_BY_NAME = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
__all__ = sorted(_MODULE_BY_NAME)


def __getattr__(name: str) -> object:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module 'spindream' has no attribute {name!r}")
    return resolve_name(f"engine.{_MODULE_BY_NAME[name]}:{name}")
