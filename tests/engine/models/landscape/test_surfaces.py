from typing import get_args

import numpy as np
import pytest

from engine.models.landscape.surfaces import DOMAIN, SurfaceName, get_surface

DIFFERENCE_STEP = 2e-3


@pytest.mark.parametrize("surface_name", get_args(SurfaceName))
def test_gradients_match_finite_differences(surface_name):
    surface = get_surface(surface_name)
    points = DOMAIN.create_grid(3, 2).reshape(-1, 2)
    offsets = DIFFERENCE_STEP * np.eye(2)
    upper = surface.compute_losses(points[:, None] + offsets)
    lower = surface.compute_losses(points[:, None] - offsets)
    expected = (upper - lower) / (2 * DIFFERENCE_STEP)
    np.testing.assert_allclose(surface.compute_gradients(points), expected, atol=1e-3)
