import pytest

from engine.core.errors import InputError
from engine.models.ising.layouts import LatticeLayout, LatticeShape
from tests.support.reference_models import create_lattice_network


@pytest.mark.parametrize(("shape", "size"), [("honeycomb", (5, 4)), ("cubic", (4, 4)), ("chain", (4, 4))])
def test_invalid_size_for_shape_is_rejected(shape, size):
    with pytest.raises(InputError, match=shape):
        LatticeLayout.from_size(LatticeShape(shape), size, periodic=True)


def test_periodic_side_of_length_two_joins_each_pair_twice():
    assert create_lattice_network(2, 2, periodic=False).compute_energy() == -4
    assert create_lattice_network(2, 2, periodic=True).compute_energy() == -8
