import pytest

from engine.io.array_export import write_arrays
from engine.scenes.files import load_scene


@pytest.mark.parametrize("flag_name", ["max_cut", "maximize"])
@pytest.mark.parametrize("layout_name", ["lattice", "graph"])
def test_exported_arrays_preserve_objective_flag(create_simulation, layout_name, flag_name, tmp_path):
    original = create_simulation(layout_name)
    setattr(original, flag_name, True)
    path = tmp_path / "arrays.npz"
    write_arrays(path, original.export_arrays())

    restored = load_scene(path).simulation

    assert type(restored.network.layout) is type(original.network.layout)
    assert restored.get_objective_flags() == {flag_name: True}
