"""Text tables with one image per row."""

import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.io.datasets.loading import load_dataset
from engine.io.datasets.options import ReadOptions

IMAGES = [[[0, 0.5], [1, 0.25]], [[1, 0], [0.75, 0]]]
PIXEL_ROWS = np.random.default_rng(0).integers(0, 256, (8, 64))
PIXEL_HEADINGS = [f"p{index}" for index in range(64)]


@pytest.fixture(scope="module")  # Hypothesis does not support function-scoped fixtures
def load_table(tmp_path_factory):
    """A function that writes text or bytes to `table.csv`, and loads that file as a dataset."""
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def load(contents, **options):
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return load_dataset(path, ReadOptions(**options))

    return load


def format_csv(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    "contents",
    [
        "label,a,b,c,d\n3,0,0.5,1,0.25\n7,1,0,0.75,0\n",
        "\ufeffLabel;a;b;c;d\r\n3;0;0,5;1;0,25\r\n7;1;0;0,75;0\r\n",
        "My digits, 2024\n\na\tb\tc\td\tclass\n0\t0,5\t1\t0,25\t3\n\t\t\t\t\n1\t0\t0,75\t0\t7",
        '"3","0","0,5","1","0,25"\r"7","1","0","0,75","0"\r',
        "  3   0  0.5     1  0.25\n  7   1    0  0.75     0\n",
        "3 0 0,5 1 0,25\n7 1 0 0,75 0\n",
        "3, 0, 0.5, 1, 0.25\n# a remark\n7, 1, 0, 0.75, 0\n",
        "0|0.5|1|0.25|3.0e+00|\n1|0|0.75|0|7.0e+00|\n",
        ",,,,,,,\n,3,0,0.5,1,0.25,,\n,7,1,0,0.75,0,,\n",
        ",0,1,2,3,label\n0,0,0.5,1,0.25,3\n1,1,0,0.75,0,7\n",
        "id,a,b,label,c,d\n10,0,0.5,3,1,0.25\n11,1,0,7,0.75,0\n",
        "label,a,b,c,d\n3,0,8,16,4\n7,16,0,12,0\n",
        "3,-1,0,1,-0.5\n7,1,-1,0.5,-1\n",
        "label,a,b,c,d\n,-,-,-,-\n3,0,0.5,1,0.25\n7,1,0,0.75,0\n",
        "p4,p3,p2,p1,label,remark\n0.25,1,0.5,0,3,good\n0,0.75,0,1,7,faint\n",
        "Écriture\r\nlabel\ta\tb\tc\td\r\n3\t0\t0,5\t1\t0,25\r\n7\t1\t0\t0,75\t0\r\n".encode("utf-16"),
        "Écriture\r\nlabel;a;b;c;d\r\n3;0;0,5;1;0,25\r\n7;1;0;0,75;0\r\n".encode("cp1252"),
        gzip.compress(b"3,0,0.5,1,0.25\n7,1,0,0.75,0\n"),
    ],
)
def test_every_dialect_and_encoding_gives_the_same_dataset(load_table, contents):
    dataset = load_table(contents)

    assert dataset.images.tolist() == IMAGES
    assert dataset.labels.tolist() == ["3", "7"]


@given(
    seed=st.integers(0, 999),
    separator=st.sampled_from(",;\t| "),
    newline=st.sampled_from(["\n", "\r\n"]),
    is_label_first=st.booleans(),
)
def test_random_table_round_trips(load_table, seed, separator, newline, is_label_first):
    pixels = np.random.default_rng(seed).integers(0, 101, (5, 9)) / 100
    labels = ["10", "11", "12", "13", "14"]
    columns = [labels, pixels.astype(str)] if is_label_first else [pixels.astype(str), labels]
    text = newline.join(separator.join(row) for row in np.column_stack(columns))
    use_decimal_commas = separator != "," and seed % 2 == 1
    if use_decimal_commas:
        text = text.replace(".", ",")

    dataset = load_table(text)

    np.testing.assert_allclose(dataset.images.reshape(5, 9), pixels, atol=1e-7)
    assert dataset.labels.tolist() == labels


def test_decimal_commas_and_commas_in_labels_are_preserved_across_chunks(load_table):
    dataset = load_table("a,b;0;0,5;1;0,25\n" * 1500)

    assert dataset.images[-1].tolist() == IMAGES[0]
    assert dataset.labels[-1] == "a,b"


def test_value_range_does_not_depend_on_count(load_table):
    assert load_table("0,1,0,1\n255,0,0,0\n", count=1).images.max() == np.float32(1 / 255)


def test_text_column_is_used_as_labels(load_table):
    dataset = load_table('0,0.5,1,0.25,"boot, ankle"\n1,0,0.75,0,café\n')

    assert dataset.images.tolist() == IMAGES
    assert dataset.labels.tolist() == ["boot, ankle", "café"]


@pytest.mark.parametrize(
    ("is_label_first", "options"),
    [(False, {"shape": (16, 16)}), (False, {}), (True, {}), (False, {"label_column": "last"})],
)
def test_one_hot_columns_are_used_as_labels(tmp_path, is_label_first, options):
    pixels = np.random.default_rng(0).integers(0, 2, (20, 256))
    one_hot_labels = np.eye(10)[np.arange(20) % 10]
    blocks = [one_hot_labels, pixels] if is_label_first else [pixels, one_hot_labels]
    path = tmp_path / "semeion.data"
    np.savetxt(path, np.hstack(blocks), fmt="%.4f", newline=" \n")

    dataset = load_dataset(path, ReadOptions(**options))

    np.testing.assert_array_equal(dataset.images, pixels.reshape(20, 16, 16))
    assert "".join(dataset.labels) == "0123456789" * 2


@pytest.mark.parametrize(
    "text",
    [
        '"V1","V2","V3","V4","label"\n"1",0,1,1,0,"x"\n"2",1,0,0,1,"z"\n',
        ",Unnamed: 0,0,1,2,3,label\n0,0,0,1,1,0,x\n1,1,1,0,0,1,z\n",
        "file,a,b,c,d,kind\n1.png,0,1,1,0,x\n2.png,1,0,0,1,z\n",
        "1.png,0,1,1,0,x\n2.png,1,0,0,1,z\n",
        "a,b,c,d\nx,0,1,1,0\nz,1,0,0,1\n",
        "# a,b,label,c,d\n0,1,x,1,0\n1,0,z,0,1\n",
        "a,b,c,d,kind,notes\n0,1,1,0,x,\n1,0,0,1,z,faint\n",
        "label,a,b,c,d\nx,0,1,1,0\nz,1,0,0,1\nTotal,1,1,1,1\n",
        "```csv\nx,0,1,1,0\nz,1,0,0,1\n```\n",
    ],
)
def test_identifiers_remarks_comments_and_totals_are_not_pixels(load_table, text):
    dataset = load_table(text)

    assert dataset.images.reshape(2, 4).tolist() == [[0, 1, 1, 0], [1, 0, 0, 1]]
    assert dataset.labels.tolist() == ["x", "z"]


@pytest.mark.parametrize("is_id_first", [True, False])
def test_id_column_is_not_used_as_labels(load_table, is_id_first):
    id_column = ["ImageId", *range(1, len(PIXEL_ROWS) + 1)]
    pixel_columns = np.vstack([PIXEL_HEADINGS, PIXEL_ROWS])
    columns = [id_column, pixel_columns] if is_id_first else [pixel_columns, id_column]

    dataset = load_table(format_csv(np.column_stack(columns)))

    assert dataset.labels is None
    np.testing.assert_allclose(dataset.images.reshape(PIXEL_ROWS.shape), PIXEL_ROWS / 255, atol=1e-6)


def test_pandas_header_with_concatenated_label_column_is_not_an_image(load_table):
    header = [*range(64), 0]
    rows = [[*pixels, 1] for pixels in PIXEL_ROWS]

    assert len(load_table(format_csv([header, *rows]), label_column="last").images) == len(rows)


def test_two_possible_label_columns_require_label_name_option(load_table):
    header = ["emotion", *PIXEL_HEADINGS, "Usage"]
    rows = [[3, *pixels, "Training"] for pixels in PIXEL_ROWS]
    text = format_csv([header, *rows])

    with pytest.raises(InputError, match="--label-name"):
        load_table(text)
    assert set(load_table(text, label_name="emotion").labels) == {"3"}


@pytest.mark.parametrize(
    ("contents", "flag", "options", "expected_image"),
    [
        ("1,0,0,1,0\n0,1,1,0,1\n", "--label-column", {"label_column": "last"}, [[1, 0], [0, 1]]),
        ("0,50,100,25\n0,0,0,0\n", "--white", {"white": 100}, IMAGES[0]),
        ("0,1,1,0,0,1\n1,1,1,0,0,0\n", "--shape", {"shape": (3, 2)}, [[0, 1, 1], [0, 0, 1]]),
        ("0,1,2,3\n0,255,255,0\n", "--header", {"header": "yes"}, [[0, 1], [1, 0]]),
        ("1,0,0,0\n" * 4, "--shape 4x4", {"shape": (4, 4)}, [[1, 0, 0, 0]] * 4),
    ],
)
def test_ambiguous_table_names_the_option_that_resolves_it(
    load_table, contents, flag, options, expected_image
):
    with pytest.raises(InputError, match=flag):
        load_table(contents)
    assert load_table(contents, **options).images[0].tolist() == expected_image


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("a,b,c,d\n0,1,0,1\n\n0,1,0\n", "line 4: expected 4 values, as on line 2, not 3"),
        ("0,1,x,1\n0,1,0,1\n", "line 1, column 3: 'x' is not a number"),
        ("0,1,0,1\n0,,0,1\n", "line 2, column 2: the cell is empty"),
        ("0,1,0,1\n0,1,nan,1\n", "line 2, column 3: nan is not a finite"),
        ("0;1;0;1\n0,1,0,1\n0,1,0,1\n0,1,0,1\n", "line 1: a single value"),
        ('"two\nlines",0,1,0,1\none,1,0,0,1\n', "line 1: a quotation mark is not closed"),
        ("Dear reader,\nthis is a letter.\n", "line 1: expected rows of numbers"),
        (b"\1\0\2\0", "is not text"),
        ("", "empty"),
    ],
)
def test_error_names_location_and_cause(load_table, contents, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        load_table(contents)


def test_mnist_csv_matches_idx_original(shared_data):
    actual = load_dataset(shared_data / "mnist-csv/mnist_test_10.csv")
    expected = load_dataset(shared_data / "mnist/t10k-images-idx3-ubyte.gz", ReadOptions(count=10))

    np.testing.assert_array_equal(actual.images, expected.images)
    assert "".join(actual.labels) == "7210414959"
    assert "".join(expected.labels) == "7210414959"


def test_label_in_last_column_of_mnist_csv_is_detected(shared_data):
    dataset = load_dataset(shared_data / "mnist-csv/mnist_5k.csv.gz")

    assert dataset.labels.tolist() == [str(digit) for digit in range(10) for _ in range(500)]


def test_optdigits_file_matches_builtin_digits(shared_data):
    actual = load_dataset(shared_data / "optdigits/optdigits.tes")
    expected = load_dataset("digits")

    np.testing.assert_array_equal(actual.images, expected.images)
    np.testing.assert_array_equal(actual.labels, expected.labels)
