"""The general Boltzmann machine as a scikit-learn density estimator."""

from typing import Any, Literal, Self, override

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import DensityMixin

from engine.api.estimators.base import SceneEstimator, get_settings_parameters
from engine.api.ising_model import IsingModel
from engine.api.parameters import (
    ProgressCallback,
    RandomState,
    resolve_seed,
    validate_choice,
    validate_integer,
    validate_sample_count,
)
from engine.api.scene_handle import SceneHandle
from engine.core.errors import InputError
from engine.core.vartype import Vartype
from engine.models.boltzmann.config import BoltzmannConfig
from engine.models.boltzmann.ensemble import ChainEnsemble
from engine.models.boltzmann.exact import MAX_EXACT_UNIT_COUNT
from engine.models.boltzmann.machine import MAX_UNIT_COUNT, Connectivity, clamp_leading_units, create_machine
from engine.models.boltzmann.task import MAX_PATTERN_COUNT, TrainingTask
from engine.models.boltzmann.trainer import BoltzmannTrainer
from engine.models.ising.exact import compute_pair_means
from engine.runtime.scene import PresentationSettings, Scene
from engine.scenes.boltzmann.simulation import BoltzmannSimulation

_CONFIG_KEYS = {
    "learning_rate": "rate",
    "rule": "rule",
    "weight_decay": "decay",
    "n_annealing_sweeps": "cooling",
    "n_measurement_sweeps": "measuring",
}
_SAMPLING_START_TEMPERATURE = 10.0


class BoltzmannMachine(DensityMixin, SceneEstimator[BoltzmannSimulation]):
    """A Boltzmann machine of up to 128 binary units (Ackley, Hinton and Sejnowski, 1985).

    Each update moves w_ij by learning_rate (<s_i s_j>_data - <s_i s_j>_model). It anneals two chains for every
    sample, so the model suits small sets of patterns. A value above the middle of the data's range is 1.

    Args:
        n_components: The number of hidden units.
        connections: "all" joins every pair, "restricted" only visible to hidden units, and "encoder" also the units
            within each half of the visible ones.
        rule: Whether correlations are "sampled", or "exact" (up to 20 units), or only their "sign" is used.
    """

    _simulation_type = BoltzmannSimulation

    def __init__(
        self,
        n_components: int = 0,
        *,
        connections: Literal["all", "restricted", "encoder"] = "all",
        n_updates: int = 1000,
        learning_rate: float | None = None,
        rule: Literal["sampled", "sign", "exact"] | None = None,
        weight_decay: float | None = None,
        n_annealing_sweeps: int | None = None,
        n_measurement_sweeps: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.n_components = n_components
        self.connections = connections
        self.n_updates = n_updates
        self.learning_rate = learning_rate
        self.rule = rule
        self.weight_decay = weight_decay
        self.n_annealing_sweeps = n_annealing_sweeps
        self.n_measurement_sweeps = n_measurement_sweeps
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None, *, progress_callback: ProgressCallback = None) -> Self:
        """Train from zero weights. `y` is ignored. The scene keeps the first 64 samples, for the window."""
        config = self._build_settings(BoltzmannConfig, _CONFIG_KEYS)
        hidden_count = validate_integer(self.n_components, "n_components", 0, MAX_UNIT_COUNT)
        update_count = validate_integer(self.n_updates, "n_updates", 1)
        connections = validate_choice(self.connections, "connections", Connectivity)
        patterns = _to_patterns(self._validate_training_images(X))
        seed = resolve_seed(self.random_state)

        network = create_machine(self.n_features_in_, hidden_count, connections, Vartype.BINARY)
        trainer = BoltzmannTrainer(network, patterns, config)
        for update_index in range(update_count):
            trainer.run_sweeps(trainer.sweeps_per_update, seed, update_index * trainer.sweeps_per_update)
            if progress_callback:
                progress_callback((update_index + 1) / update_count)

        simulation = BoltzmannSimulation(network, 1.0, seed)
        simulation.task = TrainingTask(patterns[:MAX_PATTERN_COUNT], self.image_shape_)
        simulation.config = config
        scene = Scene(PresentationSettings(title="Boltzmann machine"), simulation)
        self._handle = SceneHandle(scene, BoltzmannSimulation)
        return self

    def score_samples(self, X: ArrayLike) -> NDArray[np.float64]:
        """Compute ln P(v) for each sample exactly, which takes a model of up to 20 units."""
        patterns = _to_patterns(self._validate_images(X))
        network = self._simulation.free_network
        if network.spin_count > MAX_EXACT_UNIT_COUNT:
            raise InputError(
                f"the likelihood is exact for up to {MAX_EXACT_UNIT_COUNT} units, and this model has {network.spin_count}"
            )
        log_z, _ = compute_pair_means(network)
        distinct_patterns, pattern_indices = np.unique(patterns, axis=0, return_inverse=True)
        clamped_log_zs = [
            compute_pair_means(clamp_leading_units(network, pattern))[0] for pattern in distinct_patterns
        ]
        return np.array(clamped_log_zs)[pattern_indices] - log_z

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Compute the mean log-likelihood."""
        return float(self.score_samples(X).mean())

    def sample(
        self, n_samples: int = 1, *, n_sweeps: int = 1000, random_state: RandomState = None
    ) -> NDArray[np.float32]:
        """Draw each sample from an independent chain, annealed to temperature 1 over half of `n_sweeps`."""
        network = self._simulation.free_network
        chain_count = validate_sample_count(n_samples, network.spin_count)
        sweep_count = validate_integer(n_sweeps, "n_sweeps", 2)
        temperatures = np.ones(sweep_count)
        temperatures[: sweep_count // 2] = np.geomspace(_SAMPLING_START_TEMPERATURE, 1, sweep_count // 2)
        ensemble = ChainEnsemble(
            network, np.zeros((chain_count, 0), bool), self._resolve_sampling_seed(random_state)
        )
        states = ensemble.sweep(temperatures)
        return self._from_images((states[:, : self.n_features_in_] > 0).astype(np.float32))

    def to_ising_model(self) -> IsingModel:
        """Return the learned weights and biases as an Ising model, with the visible units first."""
        network = self._simulation.free_network
        bond_indices, edges = network.layout.list_bonds()
        vartype: Literal["spin", "binary"] = "spin" if network.vartype is Vartype.SPIN else "binary"
        return IsingModel(edges, network.weights[bond_indices], network.fields, vartype=vartype)

    @override
    def _get_model_shape(self) -> tuple[int, int]:
        return self._simulation.task.shape

    @override
    def _get_model_parameters(self) -> dict[str, Any]:
        simulation = self._simulation
        hidden_count = simulation.network.spin_count - simulation.task.visible_count
        return get_settings_parameters(simulation.config, _CONFIG_KEYS) | {"n_components": hidden_count}


def _to_patterns(images: NDArray[np.float32]) -> NDArray[np.bool_]:
    return images.reshape(len(images), -1) > 0.5
