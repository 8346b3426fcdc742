"""Declarative mapping between a state's attributes and the keys and members of its archive.

A scene kind declares its JSON description as a `StrictModel` whose fields are marked with `Attribute`, and its
arrays as `ArrayMember`s. The same declarations drive saving and loading, so that the two cannot drift apart.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core.schema import StrictModel
from engine.io.archive import Archive


@dataclass(frozen=True)
class Attribute:
    """Marks a field of a description as a copy of an attribute: `Annotated[Count, Attribute("run.epoch")]`.

    Attributes:
        path: The dotted path from the state. By default it is the field's name.
    """

    path: str | None = None


@dataclass(frozen=True)
class ArrayMember:
    """A `.npy` member of an archive that stores one array attribute.

    Attributes:
        name: The member's name in the archive, without the suffix.
        path: The attribute's dotted path from the state.
        shape: For each axis, a length, the name of a dimension that `load_arrays` receives, or None for any.
        optional: Whether the member is left out when the attribute is None, and skipped when it is absent.
    """

    name: str
    path: str
    dtype: type[np.generic]
    shape: tuple[int | str | None, ...]
    optional: bool = False


def dump_description[Description: StrictModel](
    description_type: type[Description], state: object, /, **derived_values: object
) -> dict[str, Any]:
    """Return the JSON description of `state`. `derived_values` supplies the fields that have no `Attribute`."""
    values = {name: attrgetter(path)(state) for name, path in _iter_attribute_paths(description_type)}
    return description_type(**values, **derived_values).model_dump(mode="json")


def load_description(description: StrictModel, state: object) -> None:
    """Assign every field that has an `Attribute` to `state`, in the order of declaration."""
    for name, path in _iter_attribute_paths(type(description)):
        _set_attribute(state, path, getattr(description, name))


def dump_arrays(members: Iterable[ArrayMember], state: object) -> dict[str, NDArray[Any]]:
    """Return the arrays of `state` by member name. They are not copied."""
    arrays = {member.name: attrgetter(member.path)(state) for member in members}
    return {name: array for name, array in arrays.items() if array is not None}


def load_arrays(
    members: Iterable[ArrayMember], archive: Archive, state: object, /, **dimensions: int
) -> None:
    """Validate each member's dtype, shape and values, and assign it to `state`.

    Args:
        dimensions: The length of each dimension that the members' shapes name.
    """
    for member in members:
        if member.optional and member.name not in archive.arrays:
            continue
        shape = [dimensions[axis] if isinstance(axis, str) else axis for axis in member.shape]
        _set_attribute(state, member.path, archive.get_array(member.name, member.dtype, *shape))


def _iter_attribute_paths(description_type: type[StrictModel]) -> Iterator[tuple[str, str]]:
    for name, field in description_type.model_fields.items():
        for marker in field.metadata:
            if isinstance(marker, Attribute):
                yield name, marker.path or name


def _set_attribute(state: object, path: str, value: object) -> None:
    parent_path, _, name = path.rpartition(".")
    parent = attrgetter(parent_path)(state) if parent_path else state
    setattr(parent, name, value)
