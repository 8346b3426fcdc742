"""Random models that SciPy, networkx and dimod write, checked against those libraries or by enumeration."""

import itertools

import dimod
import networkx
import numpy as np
import pytest
import scipy.io
from dimod.serialization import coo
from scipy import sparse

from engine.core.errors import InputError
from engine.io.graphs.options import AmbiguousGraphError, GraphOptions, NotAGraphError
from engine.io.graphs.reader import read_graph

SPIN_COUNT = 7


@pytest.fixture(params=range(2))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def couplings(rng):
    """A random symmetric weight matrix. It includes a chain through all spins, so that none is isolated."""
    mask = np.triu(rng.random((SPIN_COUNT, SPIN_COUNT)) < 0.4, 1) | np.eye(SPIN_COUNT, k=1, dtype=bool)
    upper = rng.normal(size=mask.shape).round(4) * mask
    return upper + upper.T


@pytest.fixture
def fields(rng):
    return rng.normal(size=SPIN_COUNT).round(4)


def to_matrix(graph):
    """Return the symmetric weight matrix."""
    matrix = np.zeros((graph.spin_count, graph.spin_count))
    np.add.at(matrix, tuple(graph.edges.T), graph.weights)
    return matrix + matrix.T


def enumerate_energies(graph):
    """Return all states (state_count, spin_count) and their energies (state_count,)."""
    states = np.array(list(itertools.product((graph.vartype.low_value, 1), repeat=graph.spin_count)))
    pair_terms = (states @ to_matrix(graph) * states).sum(axis=1) / 2
    return states, -pair_terms - states @ graph.fields


def to_edge_array(matrix):
    """Return a row (i, j, weight) for each nonzero entry."""
    return np.column_stack([np.argwhere(matrix), matrix[matrix != 0]])


MATRIX_WRITERS = {
    "dense.npy": np.save,
    "edges.npy": lambda path, matrix: np.save(path, to_edge_array(matrix)),
    "unnamed.npz": np.savez,
    "csr.npz": lambda path, matrix: sparse.save_npz(path, sparse.csr_array(matrix)),
    "coo.npz": lambda path, matrix: sparse.save_npz(path, sparse.coo_matrix(np.tril(matrix))),
    "dia.npz": lambda path, matrix: sparse.save_npz(path, sparse.dia_array(matrix)),
    "dense.mtx": scipy.io.mmwrite,
    "symmetric.mtx": lambda path, matrix: scipy.io.mmwrite(path, sparse.coo_array(matrix)),
    "general.mtx": lambda path, matrix: scipy.io.mmwrite(path, sparse.coo_array(matrix), symmetry="general"),
    "dense.txt.gz": np.savetxt,
    "edges.txt": lambda path, matrix: np.savetxt(path, to_edge_array(matrix)),
    "dict.edgelist": lambda path, matrix: networkx.write_edgelist(networkx.Graph(matrix), path),
    "comma.edgelist": lambda path, matrix: networkx.write_edgelist(
        networkx.DiGraph(matrix), path, delimiter=","
    ),
    "weighted.edgelist": lambda path, matrix: networkx.write_weighted_edgelist(networkx.Graph(matrix), path),
    "directed.graphml": lambda path, matrix: networkx.write_graphml(networkx.DiGraph(matrix), path),
}


@pytest.mark.parametrize("file_name", MATRIX_WRITERS)
def test_couplings_round_trip(tmp_path, couplings, file_name):
    MATRIX_WRITERS[file_name](tmp_path / file_name, couplings)
    graph = read_graph(tmp_path / file_name)
    np.testing.assert_array_equal(to_matrix(graph), couplings)
    assert len(graph.edges) == np.count_nonzero(couplings) // 2


def make_networkx_writer(write_graph):
    """Return a model writer that adds the nodes in reverse order, which the reader must sort."""

    def write_model(path, couplings, fields):
        graph = networkx.Graph()
        graph.add_nodes_from((node, {"h": float(fields[node])}) for node in reversed(range(SPIN_COUNT)))
        graph.add_edges_from(networkx.Graph(couplings).edges(data=True))
        write_graph(graph, path)

    return write_model


MODEL_WRITERS = {
    "physics.npz": lambda path, couplings, fields: np.savez(path, J=couplings, h=fields, beta=2.0),
    "edges.npz": lambda path, couplings, fields: np.savez(path, edges=to_edge_array(couplings), bias=fields),
    "struct.mat": lambda path, couplings, fields: scipy.io.savemat(
        path, {"model": {"J": sparse.csc_array(couplings), "h": fields[:, None]}}
    ),
    "model.graphml": make_networkx_writer(networkx.write_graphml),
    "model.gml": make_networkx_writer(networkx.write_gml),
}


@pytest.mark.parametrize("file_name", MODEL_WRITERS)
def test_fields_round_trip(tmp_path, couplings, fields, file_name):
    MODEL_WRITERS[file_name](tmp_path / file_name, couplings, fields)
    graph = read_graph(tmp_path / file_name)
    np.testing.assert_array_equal(to_matrix(graph), couplings)
    np.testing.assert_array_equal(graph.fields, fields)


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_dimod_energies_match_dimod(tmp_path, couplings, fields, vartype):
    # Like the qubits of an annealer, the labels are not consecutive.
    labels = [3 * index + 128 for index in range(SPIN_COUNT)]
    model = dimod.BQM(fields, np.triu(couplings), 0, vartype).relabel_variables(dict(enumerate(labels)))
    (tmp_path / "model.coo").write_text(coo.dumps(model, vartype_header=True))
    states, energies = enumerate_energies(read_graph(tmp_path / "model.coo"))
    np.testing.assert_allclose(energies, model.energies((states, labels)), atol=1e-12)


@pytest.mark.parametrize("file_name", ["dense.npy", "csr.npz", "general.mtx", "dense.txt.gz", "edges.txt"])
def test_asymmetric_qubo_is_minimized(tmp_path, rng, file_name):
    qubo = rng.normal(size=(SPIN_COUNT, SPIN_COUNT))
    MATRIX_WRITERS[file_name](tmp_path / file_name, qubo)
    states, energies = enumerate_energies(read_graph(tmp_path / file_name, GraphOptions(format="qubo")))
    np.testing.assert_allclose(energies, (states @ qubo * states).sum(axis=1), atol=1e-12)


def test_vector_with_unknown_name_is_not_dropped(tmp_path, couplings, fields):
    path = tmp_path / "model.npz"
    np.savez(path, W=couplings, theta=fields)
    with pytest.raises(AmbiguousGraphError, match="--fields theta"):
        read_graph(path)
    np.testing.assert_array_equal(read_graph(path, GraphOptions(fields="theta")).fields, fields)
    assert read_graph(path, GraphOptions(fields="none")).notes == ["unused arrays: 'theta'"]


def test_sparse_matrix_with_index_out_of_range_is_rejected(tmp_path):
    arrays = {"format": b"csr", "shape": (2, 2), "data": [1.0], "indices": [10**8], "indptr": [0, 1, 1]}
    np.savez(tmp_path / "model.npz", **arrays)
    with pytest.raises(InputError, match="cannot be read as a SciPy sparse matrix"):
        read_graph(tmp_path / "model.npz")


@pytest.mark.parametrize("shape", [(5, 8, 8), (10, 64)])
def test_array_of_images_is_not_a_graph(tmp_path, shape):
    np.save(tmp_path / "images.npy", np.zeros(shape))
    with pytest.raises(NotAGraphError):
        read_graph(tmp_path / "images.npy")


def test_scalar_coupling_and_field_apply_to_whole_graph(tmp_path):
    np.savez(tmp_path / "model.npz", A=1 - np.eye(3), J=-2.0, B=0.5)
    graph = read_graph(tmp_path / "model.npz", GraphOptions(fields="B"))
    assert graph.weights.tolist() == [-2] * 3
    assert graph.fields.tolist() == [0.5] * 3
