from engine.scenes.presets import PRESET_DIRECTORY, list_presets


def test_index_lists_every_scene_file(command):
    rows = command("presets")["presets"]
    assert {row["name"] for row in rows} == {path.stem for path in PRESET_DIRECTORY.glob("*.toml")} - {
        "index"
    }
    assert {"name": "star", "title": "A star of five atoms", "kind": "network"} in rows


def test_every_preset_has_thumbnail():
    assert [preset.name for preset in list_presets() if not preset.thumbnail_path.exists()] == []
