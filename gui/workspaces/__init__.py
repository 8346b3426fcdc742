"""The workspaces: one package of widgets for each scene kind."""

import importlib

from engine.scenes.registry import get_package_name
from gui.workspaces.base import Workspace


def get_workspace_class(kind: str) -> type[Workspace]:
    """Return the `WORKSPACE` of the package for the scene `kind`, which is imported on first use."""
    return importlib.import_module(f"gui.workspaces.{get_package_name(kind)}.workspace").WORKSPACE
