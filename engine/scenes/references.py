"""Files that a TOML scene refers to. They must be inside the scene's directory, since scenes are shared."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from engine.core.errors import InputError, error_context
from engine.core.schema import StrictModel, check_format_version, validate_model
from engine.io.archive import read_archive
from engine.runtime.simulation import Simulation

_referenced_files: ContextVar[list[str] | None] = ContextVar("referenced_files", default=None)


class _ArchiveReferenceSpec(StrictModel):
    kind: str
    machine: str


@contextmanager
def record_referenced_files() -> Iterator[list[str]]:
    """Collect the names that `resolve_referenced_file` receives inside the block, to report them to the user."""
    file_names: list[str] = []
    with _referenced_files.set(file_names):
        yield file_names


def resolve_referenced_file(file_name: str, base_directory: Path, key: str) -> Path:
    """Return the path of `file_name`, the value of `key`, or raise InputError if it leaves `base_directory`."""
    path = base_directory / file_name
    if "\0" in file_name or not path.resolve().is_relative_to(base_directory.resolve()):
        raise InputError(f"{key}: {file_name} is outside the scene's own folder")
    if path.is_dir():
        for member in path.rglob("*"):
            if member.is_symlink() and not member.resolve().is_relative_to(path.resolve()):
                raise InputError(f"{key}: {member} is a link that leads out of {file_name}")
    file_names = _referenced_files.get()
    if file_names is not None and file_name not in file_names:
        file_names.append(file_name)
    return path


def load_referenced_simulation(
    kinds: type[Simulation] | tuple[type[Simulation], ...],
    file_name: str,
    base_directory: Path,
    key: str = "model.machine",
) -> Any:
    """Load the archive that `key` names, which must hold one of `kinds`."""
    types_by_kind = {kind.kind: kind for kind in (kinds if isinstance(kinds, tuple) else (kinds,))}
    path = resolve_referenced_file(file_name, base_directory, key)
    with error_context(f"{key}: {file_name}"):
        archive = read_archive(path)
        check_format_version(archive.metadata.get("format"))
        simulation_type = types_by_kind.get(str(archive.metadata.get("kind")))
        if simulation_type is None:
            raise InputError(f"holds another kind of scene than {' or '.join(types_by_kind)}")
        simulation = simulation_type.from_archive(archive.with_metadata(archive.metadata.get("state", {})))
        archive.check_all_used()
        return simulation


def load_and_reset_simulation[Kind: Simulation](
    simulation_type: type[Kind], table: dict[str, Any], seed: int, base_directory: Path
) -> Kind:
    """Build a `[model]` table that has only `kind` and `machine`: load that archive, and reset it with `seed`."""
    spec = validate_model(_ArchiveReferenceSpec, table, "model")
    simulation = load_referenced_simulation(simulation_type, spec.machine, base_directory)
    simulation.seed = seed
    simulation.create_reset_edit().apply(simulation)
    return simulation
