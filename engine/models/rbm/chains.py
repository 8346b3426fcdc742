"""Parallel block Gibbs chains of an RBM, with clamped units and adaptive hidden biases."""

import numpy as np
from numpy.typing import NDArray

from engine.kernels.buffers import allocate_aligned, allocate_layer_buffers, pad_vector
from engine.kernels.rbm_gibbs import LayerBuffers, LayerParameters, run_chains
from engine.models.rbm.model import EMPTY_BUFFER, RBMModel

UNCLAMPED = -1


class GibbsChains:
    """Independent chains that alternate between sampling h given v and v given h.

    The chains read the weights of `rbm` in place, so they follow its training. A clamped unit keeps the state
    that it has in each chain, and conditions the other layer at every step. Every buffer has one row per chain
    and is padded to whole tiles.

    Attributes:
        step_count: The number of steps so far, which is the position in the stream of random numbers.
        hidden_bias_offsets: Each chain's addition to the hidden biases, set by the caller or by adaptation.
        target_activations: The mean activations that adaptation aims for; None for those of `rbm.statistics`.
        visible_mean_sums: The sum of E[v | h] over the steps that were run with `accumulate_means`.
    """

    def __init__(self, rbm: RBMModel, chain_count: int, seed: int) -> None:
        self.rbm = rbm
        self.seed = seed
        self.step_count = 0
        self.visible = allocate_layer_buffers(chain_count, rbm.visible_count)
        self.hidden = allocate_layer_buffers(chain_count, rbm.hidden_count)
        self.hidden_bias_offsets = allocate_aligned(*self.hidden.states.shape)
        self.target_activations: NDArray[np.floating] | None = None
        self.visible_mean_sums = allocate_aligned(*self.visible.states.shape)
        self._has_fixed_offsets = False
        self._state_changes = (
            allocate_layer_buffers(chain_count, rbm.visible_count),
            allocate_layer_buffers(chain_count, rbm.hidden_count),
        )
        self._to_visible = rbm.to_visible._replace(free_mask=rbm.to_visible.free_mask.copy())
        self._to_hidden = rbm.to_hidden._replace(free_mask=rbm.to_hidden.free_mask.copy())

    def initialize_visible(
        self, images: NDArray[np.floating], clamped: NDArray[np.bool_] | bool = False
    ) -> None:
        """Set the visible states, and discard the accumulated means.

        Args:
            images: Pixel intensities, shape (visible_count,) or (chain_count, visible_count).
            clamped: Which pixels keep these values, shape (visible_count,), or one value for all.
        """
        visible_count = self.rbm.visible_count
        states = images / self.rbm.visible_scale
        self.visible.states[:, :visible_count] = states
        self.visible.means[:, :visible_count] = states
        self._to_visible.free_mask[:visible_count] = np.logical_not(clamped)
        self.visible_mean_sums[:] = 0

    def copy_visible_from(self, source: GibbsChains) -> None:
        self.visible.states[:] = source.visible.states
        self.visible.means[:] = source.visible.means

    def set_visible_bias_offsets(self, offsets: NDArray[np.floating]) -> None:
        """Add `offsets`, shape (visible_count,), to the visible biases that these chains use."""
        self._to_visible = self._to_visible._replace(bias=pad_vector(self.rbm.visible_bias + offsets))

    def set_hidden_bias_offsets(self, offsets: NDArray[np.floating]) -> None:
        """Add `offsets`, shape (chain_count, hidden_count), to the hidden biases. Do not also use adaptation."""
        self.hidden_bias_offsets[:, : self.rbm.hidden_count] = offsets
        self._has_fixed_offsets = True

    def clamp_hidden(self, clamps: NDArray[np.int8]) -> None:
        """Set each hidden unit's clamp, in every chain, to 0, 1 or UNCLAMPED."""
        _apply_clamps(self._to_hidden, self.hidden, clamps)

    def clamp_visible(self, clamps: NDArray[np.int8]) -> None:
        """Set each visible unit's clamp, in every chain, to 0, 1 or UNCLAMPED."""
        _apply_clamps(self._to_visible, self.visible, clamps)

    def run(
        self,
        step_count: int,
        temperature: float = 1.0,
        adaptation_rate: float = 0.0,
        adaptation_decay: float = 0.0,
        accumulate_means: bool = False,
    ) -> None:
        """Advance every chain by `step_count` Gibbs steps.

        Args:
            adaptation_rate: At each step, a hidden unit's bias offset falls by
                adaptation_rate * preactivation_std * (activation - target_activation).
                It has no effect on a model without `statistics`.
            adaptation_decay: The fraction by which the offsets decay towards zero at each step.
            accumulate_means: Whether to add each step's visible means to `visible_mean_sums`.
        """
        statistics = self.rbm.statistics
        if adaptation_rate and statistics:
            offsets = self.hidden_bias_offsets
            unit_rates = pad_vector(adaptation_rate * statistics.preactivation_std)
            targets = pad_vector(
                statistics.mean_activations if self.target_activations is None else self.target_activations
            )
        else:
            offsets = self.hidden_bias_offsets if self._has_fixed_offsets else EMPTY_BUFFER
            unit_rates = allocate_aligned(self.hidden_bias_offsets.shape[1])
            targets = unit_rates  # irrelevant at a rate of zero
        run_chains(
            self._to_hidden,
            self._to_visible,
            self.visible,
            self.hidden,
            self._state_changes,
            1 / temperature,
            offsets,
            unit_rates,
            targets,
            adaptation_decay,
            self.visible_mean_sums if accumulate_means else EMPTY_BUFFER,
            self.seed,
            self.step_count,
            step_count,
        )
        self.step_count += step_count


def _apply_clamps(parameters: LayerParameters, layer: LayerBuffers, clamps: NDArray[np.int8]) -> None:
    clamped_indices = np.flatnonzero(clamps != UNCLAMPED)
    parameters.free_mask[: len(clamps)] = clamps == UNCLAMPED
    layer.states[:, clamped_indices] = clamps[clamped_indices]
