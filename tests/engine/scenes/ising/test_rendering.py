"""Where spins are drawn, which ones a brush selects, and how a large lattice is subsampled."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.masks import Stroke
from engine.models.ising.layouts import LatticeLayout, LatticeShape
from engine.scenes.ising.display_grid import DisplayGrid
from engine.scenes.ising.simulation import IsingSimulation
from engine.scenes.ising.view import IsingView
from tests.support.reference_models import create_lattice_network

COORDINATES = st.integers(-40, 160).map(lambda eighths: eighths / 8)
POINTS = st.tuples(COORDINATES, COORDINATES)


@pytest.mark.parametrize("shape", [shape for shape in LatticeShape if shape.dimension_count < 3])
def test_neighbors_are_drawn_at_unit_distance_and_positions_map_back_to_spins(shape):
    layout = LatticeLayout.from_size(shape, (6, 4)[: shape.dimension_count], periodic=False)
    grid = DisplayGrid.from_layout(layout)
    spin_indices = np.arange(layout.spin_count)

    positions = grid.to_positions(grid.to_cells(spin_indices))

    _, edges = layout.list_bonds()
    bond_lengths = np.linalg.norm(positions[edges[:, 0]] - positions[edges[:, 1]], axis=1)
    assert bond_lengths == pytest.approx(1)
    assert [grid.find_spin_at(position) for position in positions] == spin_indices.tolist()


@given(
    start=POINTS,
    end=POINTS,
    radius=st.sampled_from([0.45, 0.5, 1, 2.5, 5, 100]),
    column_offset=st.sampled_from([0, 0.5]),
)
def test_stroke_covers_exactly_the_cells_within_its_radius(start, end, radius, column_offset):
    width = 14
    height = 11
    rows, columns = np.indices((height, width))

    def find_cells_within(distance):
        return set(
            np.flatnonzero(Stroke(start, end, distance).contains_points(columns + column_offset, rows))
        )

    cell_indices = Stroke(start, end, radius).find_covered_cells(width, height, (column_offset, 0)).tolist()

    # A cell exactly on the stroke's boundary may be on either side of it.
    assert set(cell_indices) >= find_cells_within(radius - 1e-6)
    assert set(cell_indices) <= find_cells_within(radius + 1e-6)
    assert cell_indices == sorted(set(cell_indices))


def test_zoomed_out_raster_has_screen_resolution_and_shows_antiferromagnet_as_gray():
    network = create_lattice_network(1000, 600)
    rows, columns = np.indices((600, 1000))
    network.state[:] = np.where((rows + columns) % 2, -1, 1).ravel()
    simulation = IsingSimulation(network, temperature=1, seed=0)
    simulation.set_view(IsingView(region=(-50, -50, 1050, 650), scale=0.24))

    shades = simulation.create_snapshot().rendering.shades

    assert shades.shape == (150, 250)
    assert (shades == 2).all()  # two of each four spins are up
