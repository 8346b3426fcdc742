import numpy as np

from engine.models.landscape.restarts import RandomRestartSearch
from engine.models.landscape.settings import LandscapeSettings
from engine.models.landscape.surfaces import get_surface


def test_second_round_starts_from_best_point_of_first():
    settings = LandscapeSettings(surface="hills", learning_rate=0.05)
    surface = get_surface(settings.surface)
    search = RandomRestartSearch.start(surface, settings, seed=0, drop_index=0)
    while search.round_count == 1:
        best_point = search.best_point
        search.step(surface, settings, seed=0)

    np.testing.assert_array_equal(search.batch.start_positions[0], best_point[:2])
    best_losses = search.curve.points[:, 1]
    assert (np.diff(best_losses) <= 0).all()
