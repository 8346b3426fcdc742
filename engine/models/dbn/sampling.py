"""Generates images from a belief net: Gibbs sampling in the top RBM, then one pass down the decoder."""

import numpy as np
from numpy.typing import NDArray

from engine.core.batches import map_chunks
from engine.core.tasks import Task
from engine.models.dbn.belief_net import BeliefNet
from engine.models.dbn.propagation import Clamps, propagate_down
from engine.models.rbm.chains import UNCLAMPED
from engine.models.rbm.sampler import RBMSampler

NO_LABEL = -1
_ANNEALING_TEMPERATURES = np.geomspace(4, 1, 12)
_STEPS_PER_TEMPERATURE = 10
_RELAXATION_STEPS = 10


class BeliefNetSampler:
    """Call `set_clamps` first, even with nothing to clamp: it also burns in the chains."""

    def __init__(self, belief_net: BeliefNet, seed: int, chain_count: int = 1) -> None:
        self.belief_net = belief_net
        self.top_sampler = RBMSampler(belief_net.top_rbm, seed, chain_count)
        self._clamps: Clamps = {}
        self._label_index: int | None = None

    def set_clamps(self, label_index: int, clamps: Clamps) -> None:
        """Clamp the label units to `label_index`, or free them with NO_LABEL. A new label restarts the chains."""
        top_rbm = self.belief_net.top_rbm
        code_layer = self.belief_net.lower_layers.depth
        visible_clamps = np.full(top_rbm.visible_count, UNCLAMPED, np.int8)
        hidden_clamps = np.full(top_rbm.hidden_count, UNCLAMPED, np.int8)
        if label_index != NO_LABEL:
            visible_clamps[: top_rbm.label_count] = np.arange(top_rbm.label_count) == label_index
        for (layer, unit_index), value in clamps.items():
            if layer == code_layer:
                visible_clamps[top_rbm.label_count + unit_index] = value
            elif layer == code_layer + 1:
                hidden_clamps[unit_index] = value
        self.top_sampler.clamp_hidden(hidden_clamps)
        self.top_sampler.clamp_visible(visible_clamps)
        self._clamps = clamps
        if label_index != self._label_index:
            self._label_index = label_index
            self._restart_chains(label_index)

    def advance(self, sample_independently: bool = False) -> None:
        """Produce the next frame.

        Args:
            sample_independently: Sample each top-level unit from its marginal, as in a fully directed net.
        """
        if sample_independently:
            self._sample_from_marginals()
        else:
            self.top_sampler.advance()

    def get_label_probabilities(self) -> NDArray[np.float32]:
        """Return the means of the first chain's label units, shape (label_count,)."""
        return self.top_sampler.display_chains.visible.means[0, : self.belief_net.top_rbm.label_count].copy()

    def compute_activations(self) -> list[NDArray[np.float32]]:
        """Return every layer from the image to the top, each of shape (chain_count, unit_count)."""
        top_rbm = self.belief_net.top_rbm
        lower_layers = self.belief_net.lower_layers
        chains = self.top_sampler.display_chains
        code_units = slice(top_rbm.label_count, top_rbm.visible_count)
        codes = chains.visible.means[:, code_units] * np.float32(top_rbm.visible_scale)
        lower_activations = propagate_down(lower_layers, codes, lower_layers.depth, self._clamps)
        return [*lower_activations, chains.hidden.means[:, : top_rbm.hidden_count].copy()]

    def generate_frames(
        self, frame_count: int, shape: tuple[int, int], sample_independently: bool = False
    ) -> Task[NDArray[np.float32]]:
        """Return the next images of the first chain, shape (frame_count, *shape)."""

        def generate_frame(_rows: slice) -> NDArray[np.float32]:
            self.advance(sample_independently)
            images = self.compute_activations()[0]
            return images[0].reshape(1, *shape)

        return map_chunks(generate_frame, frame_count, chunk_size=1)

    def _restart_chains(self, label_index: int) -> None:
        """Anneal: the few label units cannot move a chain out of a mode, but they can select one as it cools."""
        exploration_chains = self.top_sampler.exploration_chains
        display_chains = self.top_sampler.display_chains
        class_activations = self.belief_net.class_activations
        if class_activations is None or label_index == NO_LABEL:
            exploration_chains.target_activations = None
        else:
            # Adapting towards the mean over all classes would drive the chains away from the clamped class.
            exploration_chains.target_activations = class_activations[label_index]
        exploration_chains.hidden_bias_offsets[:] = 0
        for temperature in _ANNEALING_TEMPERATURES:
            exploration_chains.run(_STEPS_PER_TEMPERATURE, temperature)
        display_chains.copy_visible_from(exploration_chains)
        display_chains.run(_RELAXATION_STEPS)

    def _sample_from_marginals(self) -> None:
        top_rbm = self.belief_net.top_rbm
        chains = self.top_sampler.display_chains
        rng = np.random.default_rng([chains.seed, chains.step_count])
        marginals = top_rbm.statistics.mean_activations if top_rbm.statistics else 0.5
        uniforms = rng.random((len(chains.hidden.states), top_rbm.hidden_count))
        hidden_states = (uniforms < marginals).astype(np.float32)
        visible_means = top_rbm.compute_visible_means(hidden_states) / top_rbm.visible_scale
        chains.hidden.states[:, : top_rbm.hidden_count] = hidden_states
        chains.hidden.means[:, : top_rbm.hidden_count] = hidden_states
        chains.visible.means[:, : top_rbm.visible_count] = visible_means
        chains.step_count += 1
