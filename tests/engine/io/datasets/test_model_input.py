"""Matching of a table's columns to the inputs of an existing model."""

import numpy as np
import pytest

from engine.core.errors import InputError
from engine.io.datasets.loading import load_dataset
from engine.io.datasets.model_input import ModelInput
from engine.io.datasets.options import ReadOptions
from engine.scenes.files import load_scene
from main import main

HEADINGS = [f"movie_{letter}" for letter in "abcdefghijkl"]
RATINGS = np.random.default_rng(0).integers(0, 2, (40, 12))
NAMED_MODEL = ModelInput((12, 1), tuple(HEADINGS))


def write_table(path, values, headings=()):
    np.savetxt(path, values, fmt="%s", delimiter=",", header=",".join(headings), comments="")


@pytest.fixture
def load_table(tmp_path):
    """A function that writes a CSV file and loads it, by default at the size of `model`."""

    def load(values, headings=(), model=None, **options):
        path = tmp_path / "table.csv"
        write_table(path, values, headings)
        if model is not None:
            options.setdefault("size", model.size)
        return load_dataset(path, ReadOptions(**options), model=model)

    return load


@pytest.fixture
def _rating_tables(tmp_path):
    """Write the same ratings with the columns in order, reversed, and with three of them missing."""
    write_table(tmp_path / "ratings.csv", RATINGS, HEADINGS)
    write_table(tmp_path / "reversed.csv", RATINGS[:, ::-1], HEADINGS[::-1])
    write_table(tmp_path / "incomplete.csv", RATINGS[:, :9], HEADINGS[:9])


@pytest.mark.usefixtures("_rating_tables")
@pytest.mark.parametrize(
    ("model", "flags"), [("rbm", ""), ("rbm", "--without-images"), ("dbn", "--without-images")]
)
def test_saved_model_selects_columns_by_name(command, tmp_path, capsys, model, flags):
    command(
        f"train ratings.csv --model {model} --shape 12x1 --hidden 4 --epochs 2 --out model.spindream {flags}"
    )

    command("encode model.spindream ratings.csv --out expected.npy")
    command("encode model.spindream reversed.csv --out actual.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "actual.npy"), np.load(tmp_path / "expected.npy"))

    subcommands = ["encode", "reconstruct", "anomalies", "complete --hide left"]
    command_lines = [f"{subcommand} --out output.npy" for subcommand in subcommands]
    if model == "rbm":
        assert command("likelihood model.spindream reversed.csv") == command(
            "likelihood model.spindream ratings.csv"
        )
        command_lines.append("likelihood")
    for command_line in command_lines:
        assert main([*command_line.split(), "model.spindream", "incomplete.csv"]) == 2
        assert "has 9 columns, and the model expects 12" in capsys.readouterr().err


@pytest.mark.usefixtures("_rating_tables")
@pytest.mark.parametrize(
    ("model", "scene_kind", "resumed_layers"), [("rbm", "rbm", "4"), ("dbn", "deep", "4,3")]
)
def test_resumed_training_and_toml_scene_select_columns_by_name(
    command, tmp_path, model, scene_kind, resumed_layers
):
    command(f"train ratings.csv --model {model} --shape 12x1 --hidden 4 --epochs 1 --out model.spindream")

    command(f"train reversed.csv --resume --hidden {resumed_layers} --epochs 1 --out model.spindream")
    (tmp_path / "scene.toml").write_text(
        f'[model]\nkind = "{scene_kind}"\nmachine = "model.spindream"\ndata = "reversed.csv"'
    )

    for file_name in ("model.spindream", "scene.toml"):
        training_set = load_scene(tmp_path / file_name).simulation.training_set
        np.testing.assert_array_equal(training_set.images[:, 0], RATINGS)


def test_numbered_pixel_headings_are_not_saved_as_column_names(command, tmp_path):
    write_table(tmp_path / "pixels.csv", RATINGS[:, :9], [f"p{index}" for index in range(9)])

    command("train pixels.csv --hidden 2 --epochs 1 --out model.spindream")

    archive = load_scene(tmp_path / "model.spindream").simulation.to_archive()
    assert [name for name in archive.arrays if "column" in name] == []


def test_names_match_loosely_and_extra_column_produces_warning(load_table):
    r_style_headings = [heading.replace("_", ".").upper() for heading in HEADINGS[::-1]]
    headings = ["", *r_style_headings, "movie_z", "class"]
    labels = RATINGS[:, 1]
    values = np.column_stack([np.arange(40), RATINGS[:, ::-1], RATINGS[:, 0], labels])

    dataset = load_table(values, headings, NAMED_MODEL)

    np.testing.assert_array_equal(dataset.images[:, 0], RATINGS)
    np.testing.assert_array_equal(dataset.labels.astype(int), labels)
    assert dataset.warnings[0].endswith("no input for column movie_z")


@pytest.mark.parametrize("size", [(16, 1), (1, 16)])
def test_row_of_square_length_is_not_reshaped_for_one_dimensional_model(load_table, size):
    values = RATINGS.reshape(30, 16)

    images = load_table(values, model=ModelInput(size)).images

    np.testing.assert_array_equal(images.reshape(30, 16), values)


@pytest.mark.parametrize(
    ("column_count", "headings", "model", "options", "message"),
    [
        (9, (), NAMED_MODEL, {}, "has 9 columns, and 12 are expected$"),
        (9, (), ModelInput((12, 1)), {"shape": (9, 1)}, "has 9 columns, and 12 are expected$"),
        (9, (), ModelInput((4, 3)), {}, "has 9 columns, and 12 are expected; .* --shape"),
        (11, (), ModelInput((4, 3)), {}, "has 11 columns, and 12 are expected; .* --shape"),
        (9, HEADINGS[:9], None, {"size": (4, 3)}, "has 9 columns, and 12 are expected"),
        (9, (), None, {"size": (12, 1)}, "has 9 columns, and 12 are expected"),
        (12, list("abcdefghijkl"), NAMED_MODEL, {}, "missing: movie_a"),
        (12, [*HEADINGS[:11], "movie_a"], NAMED_MODEL, {}, "missing: movie_l"),
    ],
)
def test_mismatched_columns_are_rejected(load_table, column_count, headings, model, options, message):
    with pytest.raises(InputError, match=message):
        load_table(RATINGS[:, :column_count], headings, model, **options)


def test_image_array_is_not_resized_for_tabular_model(tmp_path):
    path = tmp_path / "images.npy"
    np.save(path, RATINGS[:, :9].reshape(40, 3, 3))

    with pytest.raises(InputError, match="has 9 columns, and 12 are expected"):
        load_dataset(path, ReadOptions(size=(12, 1)), model=NAMED_MODEL)


def test_table_with_pixel_headings_is_resized_to_model(load_table):
    images = load_dataset("digits", ReadOptions(count=5)).images
    expected = images.reshape(5, 4, 2, 4, 2).mean(axis=(2, 4))
    pixel_headings = [f"{row}x{column}" for row in range(1, 9) for column in range(1, 9)]
    pixel_rows = images.reshape(5, 64)
    labeled_rows = np.column_stack([np.eye(2)[[0, 1, 1, 0, 1]], pixel_rows])

    unlabeled_dataset = load_table(pixel_rows, pixel_headings, ModelInput((4, 4)))
    labeled_dataset = load_table(labeled_rows, ["odd", "even", *pixel_headings], ModelInput((4, 4)))

    np.testing.assert_allclose(unlabeled_dataset.images, expected, atol=1e-5)
    np.testing.assert_allclose(labeled_dataset.images, expected, atol=1e-5)
    assert labeled_dataset.labels[:2].tolist() == ["odd", "even"]


def test_shape_option_allows_resizing_named_columns(load_table):
    assert load_table(RATINGS, HEADINGS, ModelInput((8, 6)), shape=(4, 3)).images.shape == (40, 6, 8)
