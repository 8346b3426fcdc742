import pytest

from engine.models.ising.samplers import SamplerKind
from engine.scenes.ising.simulation import IsingSimulation
from engine.scenes.ising.view import IsingView
from tests.support.reference_models import create_graph_network, create_lattice_network, randomize_network


@pytest.fixture(scope="session")
def create_simulation():
    """A factory of simulations with random parameters: a 5x3 "lattice", or a "graph" that is a ring of 7 spins."""

    def create(layout_name, sampler_kind=SamplerKind.GIBBS, slow_motion=False):
        if layout_name == "lattice":
            network = create_lattice_network(5, 3)
        else:
            network = create_graph_network(7, [(index, (index + 1) % 7, 0) for index in range(7)])
        randomize_network(network, seed=0)
        simulation = IsingSimulation.from_network(network, temperature=1.3, seed=5, sampler_kind=sampler_kind)
        simulation.set_view(IsingView(slow_motion=slow_motion))
        return simulation

    return create
