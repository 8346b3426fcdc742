"""Edge lists and matrices in text files, as typed by hand or saved by spreadsheets, pandas and R."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.io.graphs.options import AmbiguousGraphError, GraphOptions, NotAGraphError
from engine.io.graphs.reader import is_graph_file, read_graph


@pytest.fixture(scope="module")  # Hypothesis does not support function-scoped fixtures
def read_text(tmp_path_factory):
    """A function that writes text to a file, and reads that file as a graph."""
    directory = tmp_path_factory.mktemp("graphs")

    def read(text, file_name="edges.txt", **options):
        path = directory / file_name
        path.write_bytes(text.encode())
        return read_graph(path, GraphOptions(**options))

    return read


def get_edge_weights(graph):
    """Return the weight of each edge, keyed by (i, j) with i < j."""
    pairs = [tuple(sorted(edge)) for edge in graph.edges.tolist()]
    return dict(zip(pairs, graph.weights, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "0 1 0.5\n1 2 -2\n",
        "1 2 0.5\n2 3 -2\n",
        "0 1 0,5\n1\t2  -2\n",
        "0 1 0.5\n1 2 -2\n1 0 0.5\n",
        "0 0 0\n0 1 0.5\n1 1 0\n1 2 -2\n",
        "# a chain\n0 1 0.5  # the weak bond\n\n1 2 −2#strong",
        "% sym weighted\n1 2 0.5\n2 3 -2\n",
        "# weight source target\n5.0e-01 0.0e+00 1.0e+00\n-2.0e+00 1.0e+00 2.0e+00\n",
        "\ufeffMy graph;;\r\nfrom;to;weight\r\n0;1;0,5\r\n1;2;-2\r\n;;\r\n",
        "Target,Source,Type,Id,Weight\n1,0,Undirected,7,0.5\n2,1,Undirected,8,-2\n",
        "Zoë,Bob,0.5\nBob,Cy,-2\n",
        "Room #1,C#,0.5\nC#,C,-2 # strong\n",
        "person,friend,closeness\nZoë,Bob,0.5\nBob,Cy,-2\n",
        "Weight,To,From,Remark\n0.5,Zoë,Bob,strong\n-2,Cy,Zoe\u0308,\n",
        "weight,source,target\n0.5,0,1\n-2,1,2\n",
        "source,target,weight\n-,-,eV\n0,1,0.5\n1,2,-2\n",
        ", a, b, c\na, , 0.5, \nb, , , -2\nc, , , \n",
        "id,FromNodeId,ToNodeId,J\n7,0,1,0.5\n8,1,2,-2\n",
        "weight,Spin B,Spin A\n0.5,1,0\n-2,2,1\n",
        "# J i j\n0.5 0 1\n-2 1 2\n",
        ",0,2,1\n0,0,0.5,0\n2,0.5,0,-2\n1,0,-2,0\n",
        "Id,10,20,30\n10,0,0.5,0\n20,0.5,0,-2\n30,0,-2,0\n",
        "10 20 30\n10 0 0.5 0\n20 0.5 0 -2\n30 0 -2 0\n",
        "J,i,j\n0.5,0,1\n-2,1,2\n",
        "id,source,target,strength\n7,1,2,0.5\n8,2,3,-2\n",
        "\tsource\ttarget\tweight\n0\t0\t1\t0.5\n1\t1\t2\t-2\n",
        ",0,1,2\n0,0,1,0.5\n1,1,2,-2\n",
        '"from" "to" "weight"\n"1" 1 2 0.5\n"2" 2 3 -2\n',
        '"","V1","V2","V3"\n"1",1,2,0.5\n"2",2,3,-2\n',
        "type: gauss\nsize: 3\nname: 3 spins\n\n1 2 0.5\n2 3 -2\n",
        "p sp 3 4\na 1 2 0.5\na 2 1 0.5\na 2 3 -2\na 3 2 -2\n",
        "(0, 0) (0, 1) {'weight': np.float64(0.5)}\n(0, 1) (1, 1) {'weight': -2, 'color': 'red'}\n",
        "0,0.5,0\n0.5,0,-2\n0,-2,0\n",
        "0,1,2\n0,0.5,0\n0.5,0,-2\n0,-2,0\n",
        ",0,1,2\n0,0,0.5,0\n1,0.5,0,-2\n2,0,-2,0\n",
        "0\n0.5 0\n0 -2 0\n",
        "3\n0 0.5 0\n0.5 0 -2\n0 -2 0\n",
        ";a;b;c\na;0;0,5;0\nb;0;0;-2\nc;0;0;0\n",
        ",a,b,c\na,,,\nb,0.5,,\nc,,-2,\n",
        ",c,a,b\na,0,0,0.5\nb,-2,0.5,0\nc,0,0,-2\n",
        '"V1" "V2" "V3"\n"1" 0 0.5 0\n"2" 0.5 0 -2\n"3" 0 -2 0\n',
    ],
)
def test_chain_reads_the_same_in_every_layout(read_text, text):
    graph = read_text(text)
    assert graph.spin_count == 3
    assert get_edge_weights(graph) == {(0, 1): 0.5, (1, 2): -2}
    assert not graph.fields.any()
    assert not graph.max_cut


@pytest.mark.parametrize("text", ["4 2 \n1 2 1\n2 3 -1\n", "4,2,\r\n1,2,1\r\n2,3,-1\r\n"])
def test_gset_counts_from_1_and_is_negated(read_text, text):
    graph = read_text(text)
    assert graph.format == "gset"
    assert graph.spin_count == 4
    assert graph.index_base == 1
    assert graph.max_cut
    assert get_edge_weights(graph) == {(0, 1): -1, (1, 2): 1}


def test_sg_suffix_keeps_the_signs_under_a_gset_header(read_text):
    assert get_edge_weights(read_text("4 2\n1 2 1\n2 3 -1\n", "sample.sg")) == {(0, 1): 1, (1, 2): -1}


@pytest.mark.parametrize("text", ["0 1\n1 2\n2 0\n", "0,1\n1,2\n2,0\n", "1 2\n2 3\n3 1\n", "a b\nb c\nc a\n"])
def test_missing_weights_are_1(read_text, text):
    assert get_edge_weights(read_text(text)) == {(0, 1): 1, (1, 2): 1, (0, 2): 1}


@pytest.mark.parametrize(
    ("text", "options", "expected_weights", "expected_fields"),
    [
        ("0 1 1\n1 0 3\n", {"duplicates": "mean"}, {(0, 1): 2}, [0, 0]),
        ("0 1 1\n0 1 1\n", {"duplicates": "sum"}, {(0, 1): 2}, [0, 0]),
        ("0,1,0,0\n0,0,0,0\n3,0,0,0\n0,0,0,0\n", {"duplicates": "mean"}, {(0, 1): 0.5, (0, 2): 1.5}, [0] * 4),
        ("0 1 1\n1 1 3\n", {"diagonal": "fields"}, {(0, 1): 1}, [0, 3]),
        ("0 1 1\n1 1 3\n", {"diagonal": "ignore"}, {(0, 1): 1}, [0, 0]),
        ("0 1 1\n1 1 3\n", {"format": "dimod", "values": "plus-minus"}, {(0, 1): -1}, [0, -3]),
        ("2,1,0,0\n1,0,0,0\n0,0,0,0\n0,0,0,0\n", {"diagonal": "fields"}, {(0, 1): 1}, [2, 0, 0, 0]),
        ("0 1 2\n1 2 3\n2 3 4\n", {"format": "edge-list"}, {(0, 1): 2, (1, 2): 3, (2, 3): 4}, [0] * 4),
        ("source,target,year,cost\n0,1,1999,4\n", {"weights": "cost"}, {(0, 1): 4}, [0, 0]),
        ("source,target,year\n0,1,1999\n", {"weights": "none"}, {(0, 1): 1}, [0, 0]),
        (",5,7\n5,,3\n7,3,\n", {"header": "yes"}, {(0, 1): 3}, [0, 0]),
        (",5,7\n5,,3\n7,3,\n", {"header": "no"}, {(0, 1): 5, (0, 2): 7, (1, 2): 3}, [0, 0, 0]),
        ("1001 2002\n", {"index_base": "none"}, {(0, 1): 1}, [0, 0]),
        ("left right\na b\nb a\n", {"header": "yes"}, {(0, 1): 1}, [0, 0]),
        ("0,1\n1,2\n", {"header": "yes"}, {(0, 1): 1}, [0, 0]),
        ("2 1\n0 1 5\n", {"header": "yes"}, {(0, 1): 5}, [0, 0]),
        ("2 1\n0 1 5\n", {"format": "gset"}, {(0, 1): -5}, [0, 0]),
        ("p edge 2 1\nn 2 7\ne 1 2\n", {"fields": "n"}, {(0, 1): 1}, [0, 7]),
    ],
)
def test_ambiguous_file_offers_the_option_that_resolves_it(
    read_text, text, options, expected_weights, expected_fields
):
    with pytest.raises(AmbiguousGraphError) as error_info:
        read_text(text)
    assert options in [choice.options for choice in error_info.value.interpretations]
    graph = read_text(text, **options)
    assert get_edge_weights(graph) == expected_weights
    assert graph.fields.tolist() == expected_fields


def test_fields_are_read_from_column_beside_matrix(read_text):
    assert read_text(",a,b,field\na,0,1,0.5\nb,1,0,-1\n").fields.tolist() == [0.5, -1]


@pytest.mark.parametrize(
    ("edge_text", "field_text"),
    [("0 1 1\n", "0.5\n-1\n"), ("a b 1\n", "node,h\nb,-1\na,0.5\n")],
    ids=["by position", "by name"],
)
def test_fields_are_read_from_separate_file(read_text, tmp_path, edge_text, field_text):
    field_path = tmp_path / "fields.txt"
    field_path.write_text(field_text)

    assert read_text(edge_text, fields=str(field_path)).fields.tolist() == [0.5, -1]


def test_field_file_of_wrong_length_is_rejected(read_text, tmp_path):
    field_path = tmp_path / "fields.txt"
    field_path.write_text("0.5\n-1\n")

    with pytest.raises(InputError, match="expected one row or column of 3 fields"):
        read_text("0 1 1\n1 2 1\n", fields=str(field_path))


@pytest.mark.parametrize(
    ("text", "index_base"),
    [
        ("p edge 3 2\nn 3 7\ne 1 2\ne 2 3\n", None),
        ("p edge 3 2\nn 3 7\ne 1 2\ne 2 3\n", "none"),
        ("p edge 3 2\nn 30 7\ne 10 20\ne 20 30\n", "none"),
    ],
)
def test_dimacs_node_value_becomes_field_of_same_node(read_text, text, index_base):
    assert read_text(text, fields="n", index_base=index_base).fields.tolist() == [0, 0, 7]


@pytest.mark.parametrize("index_base", [None, "none"])
def test_dimacs_value_for_unknown_node_is_rejected(read_text, index_base):
    with pytest.raises(InputError, match="line 2: the graph has no atom 3"):
        read_text("p edge 2 1\nn 3 7\ne 1 2\n", fields="n", index_base=index_base)


def test_unused_columns_and_unlisted_spins_are_reported(read_text):
    assert read_text("source,target,weight,year\n0,3,1,1999\n").notes == [
        "unused columns: 'year'",
        "2 of the numbered atoms are in no row, and have no bonds",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 1 1\n2 2 1\n", "line 2: atom 2 is bonded to itself"),
        ("0 1 nan\n", "line 1, column 3: nan is not a finite"),
        ("0 1 1\n1 2 1e999\n", "line 2, column 3: 1e999 is not a finite"),
        ("0 1 1e13\n", "larger than 1e.12"),
        ("0 -1 1\n", "line 1: atom -1 is not"),
        ("0 1.5 1\n", "line 1: atom 1.5 is not"),
        ("0 1000000 1\n", "from 0 to 999,999"),
        ("3 1\n1 4 1\n", "line 2: atom 4 is not an integer from 1 to 3"),
        ("3 5\n1 2 1\n", "line 1: .* declares 5 bonds, but 1 follow"),
        ("3 5\n1 2\n2 3\n", "declares 5 bonds, but 2 follow"),
        ("2000000 1\n1 2 1\n", "2,000,000 atoms"),
        ("0 1 1\n1 2\n", "line 2: expected 3 values, as on line 1, not 2"),
        ("0 1 1 1\n", "4 values are neither a square matrix nor bonds"),
        ("0;1;1,500\n1;2;3\n", "line 1, column 3: 1,500 may be thousands"),
        ("source,target,weight\n0,1,\n1,2,\n", "line 2, column 3: the cell is empty"),
        ("0,1,#DIV/0!\n1,2,1\n", "line 1, column 3: '#DIV/0!' is not a number"),
        ("Ann,Bob,1\nBOB,Cy,2\n", "'Bob' and 'BOB' may be one atom or two"),
        ("Ann,Bob,?\nBob,Cy,2\nCy,Ann,1\n", "line 1: .* neither a header nor a bond"),
        ("source,target\nC,#python\n#python,Go\n", "line 3: .* quotation marks"),
        ("0,1,0,0\n2,0,0,0\n0,0,0,0\n0,0,0,0\n", "not symmetric: atoms 0 and 1 have the weights 1 and 2"),
        ("from,to,weight\nn/a,1,?\n1,2,3\n2,3,4\n", "line 2, column 1: 'n/a' is not a number"),
        ("p edge 4 4\ne 1 2\ne 2 3\ne 3 4\n", "declares 4 edges, but 3 follow"),
        ("p qubo 0 2 2 1\n0 0 1\n0 1 1\n", r"declares 2 \+ 1 entries, but 2 follow"),
        (
            "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 1,5\n",
            "line 3: '1 2 1,5' is not an entry",
        ),
        ("%%MatrixMarket matrix coordinate real general\n2 3 1\n1 2 1\n", "expected a square"),
        ("a b {}\nc\n", "line 2: expected two nodes"),
        ("id,source,target\n0,1,2\n1,2,3\nTotal,3,5\n", "line 4: looks like a row of totals"),
        ('{"nodes": [], "links": []}', "is a JSON file"),
        ("*Vertices 4\n*Arcs\n1 2 1\n", "is a Pajek file"),
        ("1 -> 2\n2 -> 3\n", "line 1: expected two atoms and perhaps a weight"),
        ("bond,J\n1-2,2\n2-3,-3\n", "line 2: expected two atoms and perhaps a weight"),
        ("(a, b)\n(b, c)\n", r"line 1: '\(a' does not look like an atom"),
        ("# nothing\n", "no rows"),
    ],
)
def test_error_names_location_and_cause(read_text, text, message):
    with pytest.raises(InputError, match=f"edges.txt.*{message}"):
        read_text(text)


def test_table_of_pixels_is_not_a_graph(read_text):
    with pytest.raises(NotAGraphError):
        read_text("0,0,0,1,1,1,0,0,0\n1,1,1,0,0,0,1,1,1\n")


@given(
    edge_weights=st.dictionaries(
        keys=st.tuples(st.integers(0, 19), st.integers(20, 39)),
        values=st.floats(-1e9, 1e9),
        min_size=1,
        max_size=9,
    ),
    separator=st.sampled_from([" ", "\t", ",", ";", ", "]),
)
def test_random_edge_list_round_trips(read_text, edge_weights, separator):
    text = "\n".join(separator.join(map(str, (*edge, weight))) for edge, weight in edge_weights.items())

    assert get_edge_weights(read_text(text, index_base="0")) == edge_weights


@given(
    seed=st.integers(0, 999),
    spin_count=st.integers(2, 9),
    triangles=st.sampled_from(["both", "upper", "lower"]),
    separator=st.sampled_from([",", ";", "\t", " "]),
)
def test_random_matrix_round_trips(read_text, seed, spin_count, triangles, separator):
    upper = np.triu(np.random.default_rng(seed).integers(-8, 9, (spin_count, spin_count)) / 4, 1)
    matrix = {"both": upper + upper.T, "upper": upper, "lower": upper.T}[triangles]

    graph = read_text("\n".join(separator.join(f"{value:g}" for value in row) for row in matrix))

    assert graph.spin_count == spin_count
    assert get_edge_weights(graph) == {
        (row, column): upper[row, column] for row, column in np.argwhere(upper)
    }


@given(offset=st.integers(0, 999), patch=st.binary(max_size=3), truncate=st.booleans())
def test_corrupted_file_gives_valid_graph_or_input_error(tmp_path_factory, offset, patch, truncate):
    data = b"3 2\n1 2 1\n2 3 -1\n"
    offset %= len(data)
    remainder = b"" if truncate else data[offset + len(patch) :]
    path = tmp_path_factory.getbasetemp() / "graph.edges"
    path.write_bytes(data[:offset] + patch + remainder)

    try:
        graph = read_graph(path)
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert 0 <= graph.edges.min() < graph.edges.max() < graph.spin_count


def test_published_gset_graph_is_read(shared_data):
    graph = read_graph(shared_data / "gset/G11.txt")
    assert graph.spin_count == 800
    assert graph.edges.shape == (1600, 2)
    assert graph.weights.sum() == -34
    assert graph.edges[:2].tolist() == [[0, 792], [0, 8]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0 1 0.5\n1 2 -1\n", True),
        ("source,target\nann,bob\n", True),
        ("3 2\n1 2 1\n2 3 1\n", True),
        ("c towns\np edge 2 1\ne 1 2\n", True),
        ("a,b,c\n0,1,0.5\n1,1,0\n", False),
        ("0,3,2,7\n1,9,0,4\n", False),
        ("", False),
    ],
)
def test_is_graph_file_distinguishes_graph_from_table_of_pixels(tmp_path, text, expected):
    (tmp_path / "table.txt").write_text(text)
    assert is_graph_file(tmp_path / "table.txt") is expected


def test_directory_and_missing_file_are_not_graph_files(tmp_path):
    assert not is_graph_file(tmp_path)
    assert not is_graph_file(tmp_path / "missing")
