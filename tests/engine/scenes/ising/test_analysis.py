"""The statistics that an Ising scene computes in the background."""

import numpy as np
import pytest

from engine.models.ising.samplers import SamplerKind
from engine.scenes.ising.edits import SetWeight
from engine.scenes.ising.simulation import IsingSimulation
from engine.scenes.ising.view import IsingView
from tests.support.reference_models import create_barrier_network, create_graph_network

ALIGNED_PAIR_CODES = (0b00, 0b11)


def finish_background_work(simulation):
    while simulation.run_background_slice(False):
        pass


def test_edit_restarts_state_histogram():
    sweep_count = 100_000
    simulation = IsingSimulation.from_network(create_graph_network(2, [(0, 1, 1)]), temperature=1, seed=0)
    simulation.set_view(IsingView(show_exact=True))
    for weight, aligned_probability in ((1, 0.880797), (-1, 0.119203)):
        SetWeight(0, weight).apply(simulation)
        finish_background_work(simulation)
        simulation.advance(sweep_count)

        comparison = simulation.create_snapshot().comparison
        is_aligned = np.isin(comparison.exact.state_codes, ALIGNED_PAIR_CODES)
        aligned_frequency = comparison.state_counts[is_aligned].sum() / sweep_count
        assert comparison.sample_count == sweep_count
        assert aligned_frequency == pytest.approx(aligned_probability, abs=0.005)
        assert comparison.total_variation < 0.01


@pytest.mark.parametrize(
    ("temperature", "sampler_kind", "expected"),
    [
        (1, SamplerKind.GIBBS, True),
        (1, SamplerKind.METROPOLIS, True),
        (1, SamplerKind.TEMPERING, False),
        (100, SamplerKind.GIBBS, False),
    ],
)
def test_chains_disagree_only_if_they_cannot_cross_barrier(temperature, sampler_kind, expected):
    simulation = IsingSimulation.from_network(create_barrier_network(), temperature, 0, sampler_kind)
    finish_background_work(simulation)
    assert simulation.create_snapshot().chains_disagree == expected
