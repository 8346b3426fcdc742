"""Ising models, Boltzmann machines and deep belief networks. docs/python.md describes the API."""

# The wheel installs this file as the top-level module `spindream`.

from importlib.util import find_spec
from pathlib import Path


def _check_engine_package() -> None:
    """Raise ImportError if a module of the user's own has the name of the package that implements the API."""
    spec = find_spec("engine")
    if spec is None:
        raise ImportError("spindream cannot find its package `engine`; reinstall spindream")
    directories = list(spec.submodule_search_locations or ())
    if not any(Path(directory, "api", "ising_model.py").exists() for directory in directories):
        raise ImportError(
            f"{spec.origin or directories[0]} shadows spindream's package `engine`; "
            "rename it, or run Python from another directory"
        )


_check_engine_package()

from engine import VERSION as __version__  # noqa: E402, F401
from engine.api import __all__, __getattr__  # noqa: E402, F401


def __dir__() -> list[str]:
    return __all__
