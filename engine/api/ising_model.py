"""The public Ising model."""

import copy
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.api.parameters import validate_choice, validate_float, validate_integer
from engine.api.scene_handle import SceneHandle, as_read_only
from engine.core import limits
from engine.core.errors import InputError, error_context
from engine.core.vartype import Vartype
from engine.io.limits import MAX_GRAPH_SPINS
from engine.models.ising.layouts import GraphLayout, LatticeLayout, LatticeShape, compute_ring_positions
from engine.models.ising.model import SpinNetwork, WeightPattern
from engine.models.ising.samplers import SamplerKind
from engine.runtime.scene import PresentationSettings, Scene
from engine.scenes.ising.simulation import IsingSimulation

type VartypeName = Literal["spin", "binary"]
type Clamps = Mapping[int, int] | None

_DEFAULT_TEMPERATURE = 1.0
_MAX_CHUNK_ELEMENTS = 2**22


class IsingModel:
    """Spins joined by weighted edges: E(s) = -sum over edges of w_ij s_i s_j - sum_i h_i s_i.

    A positive weight aligns its two spins. A model is immutable, and no function of the API changes it.

    Args:
        edges: Spin indices, counted from 0, of shape (n_edges, 2). A pair that is listed twice counts twice.
        weights: w, of shape (n_edges,), or one number for all edges.
        fields: h, of shape (n_spins,), or one number for all spins. An array sets the number of spins, which is
            otherwise the largest index plus one.
        vartype: "spin" for the values -1 and +1, or "binary" for 0 and 1.
        clamps: The fixed value of each clamped spin, by index.
    """

    def __init__(
        self,
        edges: ArrayLike,
        weights: ArrayLike,
        fields: ArrayLike = 0.0,
        *,
        vartype: VartypeName = "spin",
        clamps: Clamps = None,
    ) -> None:
        edges = _validate_edges(edges)
        fields = _to_bounded_array(fields, "fields")
        spin_count = len(fields) if fields.ndim else int(edges.max(initial=-1)) + 1
        if not 1 <= spin_count <= MAX_GRAPH_SPINS:
            raise InputError(f"a model has from 1 to {MAX_GRAPH_SPINS:,} spins, not {spin_count:,}")
        if edges.max(initial=0) >= spin_count:
            raise InputError(f"edges: has the index {edges.max()}, but fields has only {spin_count} entries")
        layout = GraphLayout(edges, compute_ring_positions(spin_count))
        weights = _broadcast_values(weights, "weights", len(edges))
        network = SpinNetwork.from_weights(layout, weights, _validate_vartype(vartype))
        self._handle = _create_handle(network, fields, clamps)

    @classmethod
    def from_lattice(
        cls,
        size: int | Sequence[int],
        weights: ArrayLike | str = 1.0,
        fields: ArrayLike = 0.0,
        *,
        shape: str = "square",
        boundary: Literal["periodic", "open"] = "periodic",
        weights_seed: int = 0,
        clamps: Clamps = None,
    ) -> Self:
        """Create a lattice of -1/+1 spins, indexed row by row.

        Args:
            size: One length for all sides, or (width, height), or (width, height, depth).
            weights: A number; an array in the order of `edges`; or "gaussian" or "plus-minus", drawn from
                `weights_seed`.
            shape: "square", "triangular", "honeycomb", "cubic" or "chain".
        """
        lattice_shape = validate_choice(shape, "shape", LatticeShape)
        if boundary not in ("periodic", "open"):
            raise InputError(f"boundary: should be periodic or open, not {boundary!r}")
        sides = np.ravel(size) if np.ndim(size) else np.full(lattice_shape.dimension_count, size)
        side_lengths = tuple(validate_integer(side, "size", 1) for side in sides.tolist())
        with error_context("size"):
            layout = LatticeLayout.from_size(lattice_shape, side_lengths, boundary == "periodic")
        network = SpinNetwork.from_weights(layout, _create_lattice_weights(layout, weights, weights_seed))
        return cls.from_scene(_create_handle(network, fields, clamps).scene)

    @classmethod
    def from_matrix(
        cls, matrix: Any, fields: ArrayLike = 0.0, *, vartype: VartypeName = "spin", clamps: Clamps = None
    ) -> Self:
        """Create a model from a dense or SciPy sparse matrix of shape (n_spins, n_spins), with a zero diagonal.

        The matrix is symmetric or triangular. Either way an entry is the whole weight of its pair.
        """
        from scipy import sparse

        if not sparse.issparse(matrix):
            matrix = _to_bounded_array(matrix, "matrix")
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"matrix: should be square, not of shape {matrix.shape}")
        matrix = sparse.csr_array(matrix, dtype=np.float64)
        _to_bounded_array(matrix.data, "matrix")
        if matrix.diagonal().any():
            raise InputError("matrix: its diagonal should be zero; pass each spin's own term in fields")
        upper = sparse.triu(matrix, format="csr")
        lower = sparse.triu(matrix.T, format="csr")
        if not upper.count_nonzero():
            upper = lower
        elif lower.count_nonzero() and abs(upper - lower).max() > 1e-9 * abs(upper).max():
            raise InputError("matrix: should be symmetric or triangular; pass J + J.T to add both directions")
        upper.eliminate_zeros()
        entries = upper.tocoo()
        fields = _broadcast_values(fields, "fields", matrix.shape[0])
        return cls(np.column_stack(entries.coords), entries.data, fields, vartype=vartype, clamps=clamps)

    @classmethod
    def from_scene(cls, scene: Scene) -> Self:
        """Wrap a loaded scene; see `load_model`."""
        model = cls.__new__(cls)
        model._handle = SceneHandle(scene, IsingSimulation)
        return model

    def to_scene(self) -> Scene:
        return self._handle.scene

    @property
    def n_spins(self) -> int:
        return self._network.spin_count

    @property
    def edges(self) -> NDArray[np.int32]:
        """Shape (n_edges, 2)."""
        return as_read_only(self._network.layout.list_bonds()[1])

    @property
    def weights(self) -> NDArray[np.float64]:
        """Shape (n_edges,)."""
        return as_read_only(self._network.weights[self._network.layout.list_bonds()[0]])

    @property
    def fields(self) -> NDArray[np.float64]:
        """Shape (n_spins,)."""
        return as_read_only(self._network.fields + self._network.uniform_field)

    @property
    def vartype(self) -> VartypeName:
        return "spin" if self._network.vartype is Vartype.SPIN else "binary"

    @property
    def clamps(self) -> Mapping[int, int]:
        indices = np.flatnonzero(self._network.clamped)
        return MappingProxyType(
            dict(zip(indices.tolist(), self._network.state[indices].tolist(), strict=True))
        )

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each spin in the file that the model was loaded from; empty if it had none."""
        layout = self._network.layout
        return layout.names if isinstance(layout, GraphLayout) else ()

    @property
    def temperature(self) -> float:
        """The default temperature of the functions that take one: a loaded scene's own, and otherwise 1."""
        return self._handle.simulation.temperature

    def compute_energies(self, states: ArrayLike) -> NDArray[np.float64]:
        """Compute E(s) for `states` of shape (..., n_spins). The result has shape (...).

        For a model that was loaded from a maximization format, it is the file's objective, as in every result.
        """
        states = np.asarray(states)
        if states.shape[-1:] != (self.n_spins,):
            raise InputError(f"states: should have shape (..., {self.n_spins}), not {states.shape}")
        low_value = self._network.vartype.low_value
        if not ((states == 1) | (states == low_value)).all():
            raise InputError(f"states: the values of a {self.vartype} model are {low_value} and 1")
        rows = states.reshape(-1, self.n_spins).astype(np.int8)
        first_spins, second_spins = self.edges.T
        weights = self.weights
        fields = self.fields
        energies = np.empty(len(rows))
        chunk_size = max(1, _MAX_CHUNK_ELEMENTS // (len(weights) + self.n_spins))
        for start in range(0, len(rows), chunk_size):
            chunk = rows[start : start + chunk_size]
            products = chunk[:, first_spins] * chunk[:, second_spins]
            energies[start : start + chunk_size] = -(products @ weights) - chunk @ fields
        sign = self._handle.simulation.to_reported_energy(1.0)
        return sign * energies.reshape(states.shape[:-1])

    def create_simulation(
        self, seed: int, temperature: float | None = None, sampler: str = "auto"
    ) -> IsingSimulation:
        """Return a new chain on this model, which shares the weights but not the spins' state."""
        source = self._handle.simulation
        if temperature is None:
            temperature = source.temperature
        sampler_kind = source.sampler_kind
        if sampler != "auto":
            sampler_kind = validate_choice(sampler, "sampler", SamplerKind)
        network = copy.copy(source.network)
        network.state = network.state.copy()
        simulation = IsingSimulation.from_network(
            network, validate_float(temperature, "temperature", 0), seed, sampler_kind, source.initial_state
        )
        simulation.max_cut = source.max_cut
        simulation.maximize = source.maximize
        return simulation

    def __repr__(self) -> str:
        return f"<IsingModel with {self.n_spins:,} spins, vartype={self.vartype!r}>"

    @property
    def _network(self) -> SpinNetwork:
        return self._handle.simulation.network


def validate_ising_model(model: object) -> IsingModel:
    if not isinstance(model, IsingModel):
        raise InputError(f"model: should be an IsingModel, not {type(model).__name__}")
    return model


def _create_handle(network: SpinNetwork, fields: ArrayLike, clamps: Clamps) -> SceneHandle[IsingSimulation]:
    fields = _to_bounded_array(fields, "fields")
    if fields.ndim:
        network.fields[:] = _broadcast_values(fields, "fields", network.spin_count)
    else:
        network.uniform_field = float(fields)  # lattices have a faster kernel and exact solutions for this
    if clamps is not None and not isinstance(clamps, Mapping):
        raise InputError(f"clamps: should map spin indices to values, such as {{0: 1}}, not {clamps!r:.40}")
    low_value = network.vartype.low_value
    for index, value in (clamps or {}).items():
        validate_integer(index, "clamps: a spin's index", 0, network.spin_count - 1)
        if value not in (low_value, 1):
            raise InputError(f"clamps[{index}]: should be {low_value} or 1, not {value!r}")
        network.clamped[index] = True
        network.state[index] = value
    simulation = IsingSimulation.from_network(network, _DEFAULT_TEMPERATURE, 0)
    return SceneHandle(Scene(PresentationSettings(title="Ising model"), simulation), IsingSimulation)


def _create_lattice_weights(
    layout: LatticeLayout, weights: ArrayLike | str, seed: int
) -> NDArray[np.float64]:
    """Return one weight for each of the layout's bond slots, including those that an open boundary leaves unused."""
    if isinstance(weights, str):
        seed = validate_integer(seed, "weights_seed", 0, limits.MAX_SEED)
        return validate_choice(weights, "weights", WeightPattern).generate_weights(layout.weight_count, seed)
    if not np.ndim(weights):
        return _broadcast_values(weights, "weights", layout.weight_count)
    bond_indices, _ = layout.list_bonds()
    slot_weights = np.zeros(layout.weight_count)
    slot_weights[bond_indices] = _broadcast_values(weights, "weights", len(bond_indices))
    return slot_weights


def _validate_vartype(name: str) -> Vartype:
    if name not in ("spin", "binary"):
        raise InputError(f"vartype: should be spin or binary, not {name!r}")
    return Vartype.SPIN if name == "spin" else Vartype.BINARY


def _validate_edges(edges: ArrayLike) -> NDArray[np.int32]:
    values = _to_bounded_array(edges, "edges")
    if not values.size:
        values = values.reshape(0, 2)
    if values.ndim != 2 or values.shape[1] != 2:
        raise InputError(f"edges: should have shape (n_edges, 2), not {values.shape}")
    if ((values < 0) | (values >= MAX_GRAPH_SPINS) | (values % 1 != 0)).any():
        raise InputError(f"edges: should hold integers from 0 to {MAX_GRAPH_SPINS - 1:,}")
    loop_indices = np.flatnonzero(values[:, 0] == values[:, 1])
    if len(loop_indices):
        raise InputError(f"edges[{loop_indices[0]}]: joins a spin to itself; pass that term in fields")
    return values.astype(np.int32, order="C")


def _broadcast_values(values: ArrayLike, name: str, count: int) -> NDArray[np.float64]:
    array = _to_bounded_array(values, name)
    if array.shape not in ((), (count,)):
        raise InputError(f"{name}: should be a number or have shape ({count},), not {array.shape}")
    return np.full(count, array)


def _to_bounded_array(values: ArrayLike, name: str) -> NDArray[np.float64]:
    try:
        array = np.asarray(values).astype(np.float64, casting="same_kind", copy=False)
    except TypeError, ValueError:
        raise InputError(f"{name}: should be an array of real numbers, not {values!r:.40}") from None
    if not (np.abs(array) <= limits.MAX_MAGNITUDE).all():
        raise InputError(f"{name}: holds NaN, infinity or a magnitude above {limits.MAX_MAGNITUDE:g}")
    return array
