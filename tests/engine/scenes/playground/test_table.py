import pickle

import numpy as np
import pytest
from sklearn.datasets import load_wine

from engine.core.errors import InputError
from engine.scenes.files import load_scene
from engine.scenes.playground.edits import UseTable
from engine.scenes.playground.table import read_tabular_dataset
from engine.scenes.playground.table_options import AmbiguousTableError
from tests.support.reference_models import load_preset

ROW_COUNT = 20


def format_table(header, row_template, classes=(0, 1)):
    """Return CSV text whose rows fill in these fields of `row_template`.

    `index` is the row index, `a` and `b` are small integers, `real` is a distinct non-integer, and `label`
    alternates between the two `classes`.
    """
    rows = [
        row_template.format(
            index=index, a=index % 5, b=index % 3, real=index / 7 + 0.1, label=classes[index % 2]
        )
        for index in range(ROW_COUNT)
    ]
    return "\n".join([header, *rows])


@pytest.fixture
def load_table(tmp_path):
    """Return a function that loads CSV text through a scene file, to which `option` adds a line."""

    def load_dataset(text, option=""):
        (tmp_path / "table.csv").write_text(text)
        (tmp_path / "scene.toml").write_text(f'[model]\nkind = "feedforward"\ntable = "table.csv"\n{option}')
        return load_scene(tmp_path / "scene.toml").simulation.dataset

    return load_dataset


@pytest.mark.parametrize(
    ("header", "row_template", "input_names"),
    [
        ("y,x1,x2", "{label},{a},{b}", ("x1", "x2")),
        ("x,y,z", "{a},{b},{label}", ("x", "y")),
        ("0,1,2", "{real},{real},{label}", ("0", "1")),
        ("0,1,2", "{a},{b},{label}", ("0", "1")),
        (",0,1,2", "{index},{real},{b},{label}", ("0", "1")),
        ("0,1,target", "{a},{b},{label}", ("0", "1")),
        ("2019,2020,class", "{a},{b},{label}", ("2019", "2020")),
        ('"a","b","kind"', '"{index}",{a},{b},{label}', ("a", "b")),
        ("name,a,b,kind", "person{index},{a},{b},{label}", ("a", "b")),
        ("a,b,kind,notes", "{a},{b},{label},", ("a", "b")),
        ("y,a,b,Remarks", "{label},{a},{b},checked", ("a", "b")),
        ("", "{label},{a},{real}", ("column 2", "column 3")),
    ],
)
def test_header_and_class_column_are_inferred(load_table, header, row_template, input_names):
    dataset = load_table(format_table(header, row_template))
    assert dataset.input_names == input_names
    assert dataset.class_names == ("0", "1")
    assert dataset.labels.tolist() == [0, 1] * (ROW_COUNT // 2)


def test_case_variants_of_word_are_merged_by_default(load_table):
    text = format_table("height,width,class", "{a},{b},{label}", ("apple", "pear")).replace(
        "apple", "APPLE", 1
    )
    assert load_table(text).class_names == ("apple", "pear")
    assert load_table(text, "ignore_case = false").class_names == ("APPLE", "apple", "pear")


@pytest.mark.parametrize(
    ("text", "option", "class_names", "example_count"),
    [
        (format_table("0,1,2", "{a},{b},{label}", (1, 2)), "header = true", ("1", "2"), 20),
        (format_table("0,1,2", "{a},{b},{label}", (1, 2)), "header = false", ("1", "2"), 21),
        (format_table("a,b,class", "{a},{b},{label}", ("Aa", "AA")), "ignore_case = false", ("AA", "Aa"), 20),
        (format_table("a,b,class\n1,1,Y", "{a},{b},{label}", "yn"), "ignore_case = true", ("n", "y"), 21),
        (format_table("y,x,z", "{label},{a},{b}"), 'class_column = "y"', ("0", "1"), 20),
        (format_table("y,a,kind", "{b},{a},{label}", "pq"), 'class_column = "kind"', ("p", "q"), 20),
        (format_table("a,dose", "{real},{label}", (0.5, 1)), "class_column = 2", ("0.5", "1"), 20),
    ],
    ids=["header", "no header", "match case", "ignore case", "y column", "text column", "fractions"],
)
def test_ambiguity_error_names_option_that_resolves_it(load_table, text, option, class_names, example_count):
    with pytest.raises(InputError, match=option):
        load_table(text)
    dataset = load_table(text, option)
    assert dataset.class_names == class_names
    assert len(dataset) == example_count


def test_ambiguity_error_retains_choices_when_pickled(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(format_table("kind,a,b", "{label},{real},{real}"))
    with pytest.raises(AmbiguousTableError) as error_info:
        read_tabular_dataset(path)

    # A large file is parsed in a subprocess, which pickles the error.
    [options] = pickle.loads(pickle.dumps(error_info.value)).choices.values()
    assert read_tabular_dataset(path, options).input_names == ("a", "b")


def test_empty_class_column_is_not_replaced_by_input_column(load_table):
    with pytest.raises(InputError, match="line 2, column 3: the class is missing"):
        load_table(format_table("a,b,species", "{a},{b},"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,class\n1,2,a\n3,oops,b\n4,5,a\n", "oops"),
        ("x,y,class\n1,2,a\n3,4,a\n", "cannot be the classes"),
        ("x,y,class\n1,2,a\n3,4,\n5,6,b\n", "line 3"),
        ("x,y,class\n1,2,a\n3,nan,b\n", "line 3"),
    ],
    ids=["text input", "one class", "missing class", "NaN input"],
)
def test_malformed_table_error_identifies_cause(tmp_path, text, message):
    path = tmp_path / "table.csv"
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        read_tabular_dataset(path)


@pytest.mark.parametrize(
    ("separator", "column_step"), [(",", 1), (";", -1)], ids=["class last", "class first"]
)
def test_wine_table_is_read_and_learned(tmp_path, separator, column_step):
    wine = load_wine()
    class_names = ("a", "b", "c")
    rows = [[*wine.feature_names, "grape"]]
    for inputs, label in zip(wine.data, wine.target, strict=True):
        rows.append([*map(str, inputs), class_names[label]])
    path = tmp_path / "wine.csv"
    path.write_text("\n".join(separator.join(row[::column_step]) for row in rows))

    simulation = load_preset("circles")
    UseTable(read_tabular_dataset(path)).apply(simulation)
    np.testing.assert_array_equal(simulation.dataset.inputs, wine.data[:, ::column_step])
    assert simulation.dataset.class_names == class_names
    simulation.advance(60)
    assert simulation.accuracy > 0.92
