"""The Hopfield network as a scikit-learn transformer."""

import copy
from typing import Any, Literal, Self, override

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OneToOneFeatureMixin

from engine.api.estimators.base import Float32TransformerMixin, SceneEstimator
from engine.api.parameters import RandomState, resolve_seed, validate_choice, validate_integer
from engine.api.scene_handle import SceneHandle, as_read_only
from engine.core.errors import InputError
from engine.core.vartype import Vartype
from engine.models.hopfield.memories import MAX_MEMORY_COUNT, MAX_SPIN_COUNT, LearningRule, Memories
from engine.models.ising.dense import DenseSpinNetwork
from engine.models.ising.layouts import DenseLayout
from engine.models.ising.samplers import SamplerKind, create_sampler
from engine.runtime.scene import PresentationSettings, Scene
from engine.scenes.hopfield.simulation import HopfieldSimulation


class HopfieldNetwork(OneToOneFeatureMixin, Float32TransformerMixin, SceneEstimator[HopfieldSimulation]):
    """An associative memory: E(s) = -s W s / 2, with W chosen so that the stored patterns are local minima.

    A value above the middle of the data's range is the spin +1, and any other is -1.

    Args:
        rule: How W follows from the patterns. Hebb's rule fails on correlated patterns.
        max_sweeps: The limit on the sweeps of one recall.
        random_state: Fixes the order in which spins are updated.
    """

    _simulation_type = HopfieldSimulation

    def __init__(
        self,
        rule: Literal["pseudo-inverse", "storkey", "hebb"] = "pseudo-inverse",
        *,
        max_sweeps: int = 100,
        random_state: RandomState = None,
    ) -> None:
        self.rule = rule
        self.max_sweeps = max_sweeps
        self.random_state = random_state

    @property
    def weights_(self) -> NDArray[np.float64]:
        """W, of shape (n_features, n_features), with a zero diagonal."""
        indices = np.arange(self._simulation.network.spin_count)
        return as_read_only(self._simulation.network.factors.compute_block(indices, indices))

    @property
    def patterns_(self) -> NDArray[np.float32]:
        """The stored patterns, on the scale and in the shape of the training data."""
        return as_read_only(self._from_spins(self._simulation.memories.patterns))

    @property
    def stable_(self) -> NDArray[np.bool_]:
        """Whether each stored pattern is a fixed point."""
        return as_read_only(self._simulation.memories.stable_mask)

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Store each sample of X as a pattern. `y` is ignored."""
        rule = validate_choice(self.rule, "rule", LearningRule)
        patterns = _to_spins(self._validate_training_images(X))
        if len(patterns) > MAX_MEMORY_COUNT or patterns.shape[1] > MAX_SPIN_COUNT:
            raise InputError(
                f"X: has {len(patterns):,} patterns of {patterns.shape[1]:,} values; the limits are "
                f"{MAX_MEMORY_COUNT} and {MAX_SPIN_COUNT:,}"
            )
        height, width = self.image_shape_
        network = DenseSpinNetwork.create_empty(DenseLayout(width, height))
        network.state[:] = patterns[0]
        simulation = HopfieldSimulation(network, 0.0, resolve_seed(self.random_state))
        simulation.memories = Memories(patterns, ("",) * len(patterns), rule)
        scene = Scene(PresentationSettings(title="Hopfield network"), simulation)
        self._handle = SceneHandle(scene, HopfieldSimulation)
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float32]:
        """Recall from each sample: update one spin at a time, at zero temperature, until none changes."""
        return self._from_spins(self._recall_states(X))

    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        """Return the index of the stored pattern with the largest overlap with each recalled state."""
        if not len(self._simulation.memories):
            raise InputError("this network stores no patterns; call fit")
        states = self._recall_states(X).astype(np.float32)
        return (states @ self._simulation.memories.patterns.T).argmax(axis=1)

    def _recall_states(self, X: ArrayLike) -> NDArray[np.int8]:
        states = _to_spins(self._validate_images(X))
        max_sweeps = validate_integer(self.max_sweeps, "max_sweeps", 1)
        network = copy.copy(self._simulation.network)
        network.clamped = np.zeros(network.spin_count, bool)
        zero_temperature = np.zeros(1)
        for state in states:
            network.state = state  # a view, which the sampler updates in place
            sampler = create_sampler(network, SamplerKind.GIBBS, self._simulation.seed)
            for sweep_index in range(max_sweeps):
                if np.array_equal(network.compute_greedy_update(state), state):
                    break
                sampler.run_sweeps(sweep_index, zero_temperature)
        return states

    def _from_spins(self, states: NDArray[np.int8]) -> NDArray[np.float32]:
        return self._from_images((states > 0).astype(np.float32))

    @override
    def _get_model_shape(self) -> tuple[int, int]:
        return self._simulation.shape

    @override
    def _get_model_parameters(self) -> dict[str, Any]:
        return {"rule": self._simulation.memories.rule.value}


def _to_spins(images: NDArray[np.float32]) -> NDArray[np.int8]:
    return Vartype.SPIN.to_values(images.reshape(len(images), -1) > 0.5)
