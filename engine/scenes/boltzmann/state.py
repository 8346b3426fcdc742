"""The data of a Boltzmann machine scene."""

from dataclasses import dataclass, replace
from typing import NamedTuple, override

import numpy as np

from engine.models.boltzmann.config import BoltzmannConfig
from engine.models.boltzmann.encoder import EncoderCodes, compute_encoder_codes
from engine.models.boltzmann.exact import MAX_EXACT_UNIT_COUNT, ExactFit, compute_exact_fit
from engine.models.boltzmann.inputs import InputMode, InputPattern
from engine.models.boltzmann.machine import check_unit_count
from engine.models.boltzmann.task import TrainingTask
from engine.models.boltzmann.trainer import BoltzmannTrainer
from engine.models.ising.model import SpinNetwork
from engine.models.ising.samplers import SamplerKind
from engine.runtime.edits import Setting
from engine.scenes.ising.delegated_setting import DelegatedSetting
from engine.scenes.ising.state import IsingState

LEARNING_CURVE_COLUMN_COUNT = 4


class AppliedInput(NamedTuple):
    pattern: InputPattern
    mode: InputMode


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The quality of the current weights.

    Attributes:
        fit: None if the machine is too large to enumerate.
        codes: None unless the goal is "encoder".
    """

    fit: ExactFit | None
    codes: EncoderCodes | None


class BoltzmannState(IsingState):
    """An Ising state whose leading spins are visible units, with a training set and a trainer.

    Attributes:
        temperature: The temperature of free running. Training anneals to T = 1 regardless.
        task: Assigning it restarts the current weight update and clears `goal_reached`.
        config: Assigning it restarts the current weight update.
        input_pattern: The input that the user is editing.
        applied_input: The input that the network is running with. The network's fields include its biases.
        is_training: Whether sweeps train the weights, rather than sample with fixed weights.
        training_cost: The number of single-unit updates in all weight updates so far.
        goal_reached: Whether the goal has been met at any checkpoint.
        learning_curve: Rows of (weight updates, training cost, KL divergence, root mean square of the weights).
            It is replaced, never modified.
        last_evaluation: The most recently computed `evaluation`, which may describe earlier weights.
        is_evaluation_current: Whether `last_evaluation` describes the current weights.
    """

    trainer: BoltzmannTrainer

    task: Setting[BoltzmannState, TrainingTask] = Setting(on_change=lambda state: state._on_task_changed())
    config: Setting[BoltzmannState, BoltzmannConfig] = DelegatedSetting(
        getter=lambda state: state.trainer.config,
        setter=lambda state, config: state._restart_trainer(state.network, config),
    )
    input_pattern: Setting[BoltzmannState, InputPattern] = Setting()

    def __init__(
        self,
        network: SpinNetwork,
        temperature: float,
        seed: int,
        sampler_kind: SamplerKind = SamplerKind.GIBBS,
    ) -> None:
        check_unit_count(network.spin_count)
        super().__init__(network, temperature, seed, sampler_kind)
        self.task = TrainingTask(np.zeros((1, 1), bool), shape=(1, 1))  # a placeholder that fits any network
        self.config = BoltzmannConfig()
        self.input_pattern = InputPattern((0,))
        self.applied_input: AppliedInput | None = None
        self.is_training = False
        self.weight_update_count = 0
        self.training_cost = 0
        self.goal_reached = False
        self.learning_curve = np.zeros((0, LEARNING_CURVE_COLUMN_COUNT))
        self.last_evaluation = Evaluation(fit=None, codes=None)
        self.is_evaluation_current = False

    @property
    def input_mode(self) -> InputMode | None:
        return self.applied_input.mode if self.applied_input else None

    @property
    def free_network(self) -> SpinNetwork:
        """The network without clamps and input biases, and with the uniform field folded into its biases.

        It shares the weights and the spin values.
        """
        network = self.network
        biases = network.compute_total_fields()
        if self.applied_input and self.applied_input.mode is InputMode.BIAS:
            biases[: self.task.visible_count] -= self.applied_input.pattern.compute_biases(network)
        return replace(network, fields=biases, uniform_field=0.0, clamped=np.zeros(network.spin_count, bool))

    @property
    def evaluation(self) -> Evaluation:
        """The evaluation of the current weights, computed on demand."""
        if not self.is_evaluation_current:
            self.update_evaluation()
        return self.last_evaluation

    @property
    def is_goal_met(self) -> bool:
        evaluation = self.evaluation
        goal = self.task.goal
        if evaluation.codes:
            return evaluation.codes.is_solved
        if evaluation.fit and isinstance(goal, float):
            return evaluation.fit.total_probability >= goal
        return False

    def update_evaluation(self) -> None:
        network = self.free_network
        patterns = self.task.patterns
        fit = compute_exact_fit(network, patterns) if network.spin_count <= MAX_EXACT_UNIT_COUNT else None
        codes = compute_encoder_codes(network, patterns, self.seed) if self.task.goal == "encoder" else None
        self.last_evaluation = Evaluation(fit, codes)
        self.is_evaluation_current = True

    @override
    def replace_network(self, network: SpinNetwork) -> None:
        check_unit_count(network.spin_count)
        self._restart_trainer(network, self.config)
        super().replace_network(network)

    @property
    @override
    def _updates_per_sweep(self) -> int:
        return 1 if self.is_training else super()._updates_per_sweep

    def _restart_trainer(self, network: SpinNetwork, config: BoltzmannConfig) -> None:
        self.trainer = BoltzmannTrainer(network, self.task.patterns, config)

    def _on_task_changed(self) -> None:
        visible_count = self.task.visible_count
        self._restart_trainer(self.network, self.config)
        self.protected_spin_count = visible_count
        self.goal_reached = False
        self.is_evaluation_current = False
        if len(self.input_pattern.values) != visible_count:
            self.input_pattern = InputPattern((0,) * visible_count)

    @override
    def _on_energy_changed(self) -> None:
        super()._on_energy_changed()
        self.is_evaluation_current = False
