"""Transfers a lattice's weights, fields, clamps and spin values to a lattice of another size or shape."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import InputError
from engine.models.ising.layouts import DenseLayout, LatticeLayout, LatticeShape, require_lattice
from engine.models.ising.model import SpinNetwork


def is_resizable(network: SpinNetwork) -> bool:
    return isinstance(network.layout, LatticeLayout) and not isinstance(network.layout, DenseLayout)


def create_resized_layout(shape: LatticeShape, size: tuple[int, int, int], periodic: bool) -> LatticeLayout:
    """Return a validated layout, ignoring the sides of (width, height, depth) that `shape` does not have.

    Raises:
        InputError: The size is invalid. The message is a complete sentence, because no key precedes it.
    """
    try:
        return LatticeLayout.from_size(shape, size[: shape.dimension_count], periodic)
    except InputError as error:
        message = str(error)
        raise InputError(f"{message[0].upper()}{message[1:]}.") from None


def resize_network(network: SpinNetwork, layout: LatticeLayout) -> SpinNetwork:
    """Return a lattice network with another layout.

    A smaller lattice is the top left corner of the original. A larger one repeats the weights periodically, and
    its new spins are random and free, and have no field of their own. If only the boundary changes, or the shape
    changes to one with the same bond offsets, the result shares the original's arrays.
    """
    old_layout = require_lattice(network.layout)
    if layout.size == old_layout.size and layout.bond_offsets == old_layout.bond_offsets:
        return replace(network, layout=layout)

    old_shape = (old_layout.depth, old_layout.height, old_layout.width)
    new_shape = (layout.depth, layout.height, layout.width)
    weights = _crop_or_tile(network.weights.reshape(-1, *old_shape), (len(layout.bond_offsets), *new_shape))
    resized = SpinNetwork.from_weights(layout, weights.ravel())
    resized.uniform_field = network.uniform_field
    resized.state[:] = resized.sample_random_state(np.random.default_rng(layout.spin_count))

    overlap = tuple(slice(length) for length in np.minimum(old_shape, new_shape))
    for array_name in ("state", "clamped", "fields"):
        values = getattr(network, array_name).reshape(old_shape)[overlap]
        if values.any():  # zeros that are never written occupy no memory
            getattr(resized, array_name).reshape(new_shape)[overlap] = values
    return resized


def _crop_or_tile(array: NDArray[np.float64], shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Return `array`, cropped or repeated periodically along each axis to `shape`."""
    # Shrinking before growing keeps the intermediate arrays small.
    scale_factors = np.divide(shape, array.shape)
    for axis in np.argsort(scale_factors, kind="stable").tolist():
        if shape[axis] != array.shape[axis]:
            indices = np.arange(shape[axis]) % array.shape[axis]
            array = array.take(indices, axis, mode="clip")  # "clip" skips the bounds check
    return array
