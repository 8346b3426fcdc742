"""The background experiments behind the panels of a Boltzmann machine scene."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from engine.core.tasks import BackgroundTask
from engine.models.boltzmann.exact import MAX_EXACT_UNIT_COUNT
from engine.models.boltzmann.inputs import PersistenceExperiment
from engine.models.boltzmann.mixing import MixingExperiment
from engine.scenes.boltzmann.state import BoltzmannState

if TYPE_CHECKING:
    from engine.models.boltzmann.rbm_baseline import RBMBaseline

_PERSISTENCE_PANEL = "inputs"
_MIXING_PANEL = "mixing"
_BASELINE_PANEL = "race"
_SLICE_SECONDS = 0.008
_BIAS_DECIMALS = 9  # adding and removing an input's biases leaves rounding errors below this


class BoltzmannExperiments:
    """Runs the experiment of the open panel, and restarts it whenever the values that it depends on change."""

    def __init__(self) -> None:
        self.persistence: PersistenceExperiment | None = None
        self.mixing: MixingExperiment | None = None
        self.baseline: RBMBaseline | None = None
        self._keys: dict[str, Hashable] = {}
        self._tasks: dict[str, BackgroundTask[Any]] = {}

    def get_progress(self, panel: str) -> float:
        return self._tasks[panel].progress if panel in self._tasks else 0.0

    def run_slice(self, state: BoltzmannState, are_weights_changing: bool) -> bool:
        """Run a few milliseconds of the open panel's experiment. Return whether there was any work."""
        panel = state.view.panel
        if panel == _PERSISTENCE_PANEL:
            return self._run_persistence_slice(state, are_weights_changing)
        if panel == _MIXING_PANEL:
            return self._run_mixing_slice(state)
        if panel == _BASELINE_PANEL:
            return self._run_baseline_slice(state)
        return False

    def _run_persistence_slice(self, state: BoltzmannState, are_weights_changing: bool) -> bool:
        if are_weights_changing:
            self.persistence = None
            return False
        network = state.free_network
        biases = network.fields.round(_BIAS_DECIMALS) + 0.0  # adding 0.0 turns -0.0 into 0.0
        parameters = (network.weights.tobytes(), biases.tobytes(), state.input_pattern)
        if self._update_key(_PERSISTENCE_PANEL, state, parameters) or self.persistence is None:
            self.persistence = PersistenceExperiment(network, state.task, state.input_pattern, state.seed)
            self._tasks[_PERSISTENCE_PANEL] = BackgroundTask(self.persistence.run())
        return self._tasks[_PERSISTENCE_PANEL].run_slice(_SLICE_SECONDS)

    def _run_mixing_slice(self, state: BoltzmannState) -> bool:
        if self._update_key(_MIXING_PANEL, state, state.config):
            self.mixing = MixingExperiment(state.network, state.task, state.config, state.seed)
            self._tasks[_MIXING_PANEL] = BackgroundTask(self.mixing.run())
        return self._tasks[_MIXING_PANEL].run_slice(_SLICE_SECONDS)

    def _run_baseline_slice(self, state: BoltzmannState) -> bool:
        from engine.models.boltzmann.rbm_baseline import RBMBaseline  # late, because it imports the whole RBM

        network = state.network
        hidden_count = network.spin_count - state.task.visible_count
        if hidden_count == 0 or network.spin_count > MAX_EXACT_UNIT_COUNT:
            self.baseline = None
            return False
        # The RBM's units are 0/1, whose weights are 4 times those of equivalent ±1 units.
        learning_rate = state.config.learning_rate * (1 - network.vartype.low_value) ** 2
        if self._update_key(_BASELINE_PANEL, state, learning_rate):
            self.baseline = None
        # After an undo or a reset, the baseline may have spent more than the machine.
        if self.baseline is None or self.baseline.curve[:, 0].max(initial=0) > state.training_cost:
            self.baseline = RBMBaseline(state.task, hidden_count, learning_rate, state.seed)
        return self.baseline.train_slice(state.training_cost)

    def _update_key(self, panel: str, state: BoltzmannState, parameters: Hashable) -> bool:
        """Record the architecture, patterns, seed and `parameters` for `panel`. Return whether any has changed."""
        network = state.network
        _, edges = network.layout.list_bonds()
        architecture = (edges.tobytes(), network.spin_count, network.vartype)
        key = (architecture, state.task.patterns.tobytes(), state.task.shape, state.seed, parameters)
        has_changed = key != self._keys.get(panel)
        self._keys[panel] = key
        return has_changed
