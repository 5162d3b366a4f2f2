"""Each source gives exactly the graph that its user means, or an error that names the doubt."""

import pickle
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

import advgpu


def dense(graph: advgpu.Graph) -> list[list[float]]:
    offsets, neighbors, weights = graph.csr()
    values = np.ones(len(neighbors)) if weights is None else weights
    shape = (graph.num_nodes, graph.num_nodes)
    return list(sp.csr_array((values, neighbors, offsets), shape).toarray().tolist())


PATH = [[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 1, 0]]
PATH_EDGES = np.array([[0, 1], [2, 1], [2, 3]])
PATH_INDEX = np.array([[0, 1, 1, 2, 2, 3], [1, 0, 2, 1, 3, 2]])


@pytest.mark.parametrize(
    "source",
    [
        PATH_EDGES,
        PATH_EDGES.tolist(),
        PATH_EDGES.astype(float),
        PATH_EDGES.astype(object),
        set(map(tuple, PATH_EDGES)),
        zip(*PATH_EDGES.T, strict=True),
        PATH_EDGES.astype(">u2"),
        np.asfortranarray(PATH_EDGES)[::-1],
        np.vstack([PATH_EDGES, PATH_EDGES]),
        PATH_INDEX,
        SimpleNamespace(edge_index=PATH_INDEX, num_nodes=4),
        SimpleNamespace(edge_index=None, adj_t=sp.csr_array(PATH), num_nodes=4),
        SimpleNamespace(edge_index=PATH_INDEX, weight=[5, 6, 7, 8], num_nodes=4),
        nx.path_graph(4),
        nx.path_graph(4).edges,
        nx.path_graph(4, nx.MultiGraph).edges(),
        sp.csr_matrix(np.array(PATH, bool)),
        *(
            sp.csr_array(PATH).asformat(f)
            for f in ("csr", "csc", "coo", "lil", "dok", "dia", "bsr")
        ),
    ],
)
def test_every_form_of_a_path_is_the_same_graph(source: Any) -> None:
    graph = advgpu.as_graph(source)
    assert (dense(graph), graph.names) == (PATH, [0, 1, 2, 3])
    assert not graph.directed and not graph.weighted
    assert graph.edges().tolist() == [[0, 1], [1, 2], [2, 3]]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ([[0, 1], [1, 2]], "ambiguous"),
        (np.array(PATH), "dense adjacency"),
        (np.ones((5, 3), int), "weights apart"),
        (PATH_EDGES - 1, "-1 is not from 0"),
        (PATH_EDGES + 2**32, "far beyond"),
        (PATH_EDGES + 0.5, "whole"),
        (PATH_EDGES * np.nan, "missing"),
        ([(0, 1, 5), (1, 0, 5)], "ambiguous"),
        ({0: [1], 1: [0]}, "networkx.Graph"),
        (None, "not NoneType"),
        ([[0, 1], [1]], "one length"),
        (np.ma.masked_equal(PATH_EDGES, 3), "masked"),
        (SimpleNamespace(to_homogeneous=None), "to_homogeneous"),
        (SimpleNamespace(edge_index=None, num_nodes=4), "neither"),
        (SimpleNamespace(edge_index=None, adj_t=sp.triu(PATH), num_nodes=4), r"adj_t\.t"),
        ((PATH_EDGES + 2048).astype(np.float16), "apart"),
        (PATH_EDGES.astype(bool), "integers"),
        ([("a", "b"), ("b", None), ("c", "d")], "missing"),
        (PATH_INDEX[:, :5], "both ways"),
        (sp.triu(PATH), "both ways"),
        (sp.csr_array([[0, 1], [2, 0]]), "both ways"),
        (sp.csr_array([[0, -1], [-1, 0]]), "not negative"),
        (sp.csr_array([[0, 1j], [1j, 0]]), "real"),
        (sp.csr_array([[0, 1e-60], [1e-60, 0]]), "too small"),
        (sp.csr_array(np.ones((3, 2))), "square"),
        (SimpleNamespace(edge_index=PATH_INDEX, num_nodes=3), "3 is not from 0 to 2"),
        (nx.Graph([(0, 1, {"weight": "2"})]), "real"),
        (nx.Graph([(0, 1, {"weight": np.nan})]), "finite"),
    ],
)
def test_a_doubtful_source_is_refused(source: Any, cause: str) -> None:
    with pytest.raises(advgpu.InputError, match=cause):
        advgpu.as_graph(source)


def test_the_caller_settles_a_two_by_two_array() -> None:
    array = [[0, 1], [2, 3]]
    assert advgpu.from_edges(array).edges().tolist() == [[0, 1], [2, 3]]
    assert advgpu.from_edge_index(array, directed=False).edges().tolist() == [[0, 2], [1, 3]]


def test_arrays_keep_weights_directions_and_isolated_nodes() -> None:
    graph = advgpu.from_edges([[1, 0], [1, 1]], [2.5, 1], num_nodes=3, directed=True)
    assert (dense(graph), graph.self_loops) == ([[0, 0, 0], [2.5, 0, 0], [0, 0, 0]], 1)
    data = SimpleNamespace(edge_index=[[0, 1], [1, 0]], edge_weight=[3, 3], num_nodes=3)
    assert dense(advgpu.as_graph(data)) == [[0, 3, 0], [3, 0, 0], [0, 0, 0]]
    data = SimpleNamespace(edge_index=[[0, 1], [1, 0]], weight=[3, 3], num_nodes=3)
    assert dense(advgpu.as_graph(data)) == [[0, 3, 0], [3, 0, 0], [0, 0, 0]]
    assert dense(advgpu.from_scipy(np.array(PATH))) == PATH
    with pytest.raises(advgpu.InputError, match="0 weights for 3 edges"):
        advgpu.from_edges(PATH_EDGES, [])


def test_pairs_that_are_not_numbers_are_names() -> None:
    graph = advgpu.as_graph([("b", 7), (7, "a"), ("7", "a")])
    assert graph.names == ["b", 7, "a", "7"]
    assert graph.edges().tolist() == [[0, 1], [1, 2], [2, 3]]


def test_scipy_means_what_its_dense_form_does_and_stays_untouched() -> None:
    matrix = sp.csr_array(([3, -1, 0, 2], [1, 1, 2, 0], [0, 3, 4, 4]), (3, 3))
    assert dense(advgpu.from_scipy(matrix)) == [[0, 2, 0], [2, 0, 0], [0, 0, 0]]
    assert matrix.data.tolist() == [3, -1, 0, 2]
    one_way = sp.csc_array([[0, 1], [4, 0]])
    assert dense(advgpu.from_scipy(one_way, directed=True)) == [[0, 1], [4, 0]]
    assert dense(advgpu.from_scipy(one_way, directed=False)) == [[0, 4], [4, 0]]
    assert not advgpu.from_scipy(sp.csr_array([[0, 0.3], [0.3000001, 0]])).directed


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_networkx_gives_its_own_adjacency_matrix(kind: Any) -> None:
    source = kind()
    source.add_nodes_from([5, "alone", (1, 2), 0, frozenset("x")])
    source.add_weighted_edges_from([(0, 5, 2), (5, 0, 3), (0, 5, 4), ((1, 2), 0, 0.5)])
    source.add_edge(frozenset("x"), 5)
    for weight in ("weight", None):
        graph = advgpu.from_networkx(source, weight=weight)
        assert dense(graph) == nx.to_numpy_array(source, weight=weight).tolist()
        assert (graph.names, graph.directed) == (list(source), source.is_directed())
    assert graph.rows([0, (1, 2)]).tolist() == [3, 2]
    with pytest.raises(advgpu.OptionError, match="wieght"):
        advgpu.from_networkx(source, weight="wieght")


def test_any_source_of_two_sides_may_be_bipartite() -> None:
    ends = np.array([[0, 0], [0, 1], [1, 1], [1, 2]])
    matrix = sp.coo_array((np.ones(4), ends.T))
    two_sided = nx.bipartite.from_biadjacency_matrix(matrix)
    for source, shift in ((ends, 0), (ends.T, 0), (matrix, 0), (two_sided, 2)):
        graph = advgpu.as_graph(source, bipartite=True)
        found = {frozenset(graph.names[row] for row in edge) for edge in graph.edges()}
        assert found == {frozenset([f"left:{a}", f"right:{b + shift}"]) for a, b in ends}
    with pytest.raises(advgpu.InputError, match="attribute 'bipartite'"):
        advgpu.as_graph(nx.path_graph(3), bipartite=True)


def test_a_file_keeps_its_names_and_takes_the_readers_options(tmp_path: Path) -> None:
    path = tmp_path / "edges.csv"
    path.write_text("cost;to;from\n2;Zoë;007\n", encoding="utf-8")
    graph = advgpu.read_graph(
        path, source_column="from", target_column=2, weight_column="cost", directed=True
    )
    assert (graph.names, dense(graph)) == (["007", "Zoë"], [[0, 2], [0, 0]])
    pairs = advgpu.read_pairs(path, graph.names, source_column="to", target_column="from")
    assert pairs.tolist() == [[1, 0]]
    with pytest.raises(advgpu.InputError, match="absent"):
        advgpu.read_graph(tmp_path / "absent")


def test_a_graph_survives_pickling_and_its_arrays_outlive_it() -> None:
    graph = advgpu.from_edges([("a", "b"), ("c", "b"), ("d", "d")], [2, 3, 1])
    copy = pickle.loads(pickle.dumps(graph))
    assert (dense(copy), copy.names, copy.self_loops) == (dense(graph), graph.names, 1)
    neighbors = graph.csr()[1]
    del graph, copy
    assert neighbors.tolist() == [1, 0, 2, 1] and not neighbors.flags.writeable


def test_torch_tensors_are_taken_as_pyg_holds_them() -> None:
    torch = pytest.importorskip("torch")
    weights = torch.full([6], 2.0, requires_grad=True)
    graph = advgpu.from_edge_index(torch.tensor(PATH_INDEX), weights, num_nodes=4)
    assert dense(graph) == (2 * np.array(PATH)).tolist()
    doubled = 2 * torch.tensor(PATH, dtype=torch.bfloat16)
    for matrix in (doubled, doubled.to_sparse(), doubled.to_sparse_csr()):
        assert dense(advgpu.from_scipy(matrix)) == dense(graph)
    assert dense(advgpu.as_graph(doubled.to_sparse())) == dense(graph)
    from_torch, from_scipy = (
        advgpu.train(graph, model="gae", epochs=2, features=features).vectors
        for features in (doubled.to_sparse(), 2 * sp.csr_array(PATH))
    )
    assert np.array_equal(from_torch, from_scipy)
    vectors = advgpu.train(torch.tensor(PATH_INDEX), dim=8).vectors
    assert torch.from_dlpack(vectors).data_ptr() == vectors.ctypes.data


def test_pygs_own_classes_give_the_graph_that_they_came_from() -> None:
    pyg = pytest.importorskip("torch_geometric")
    source = nx.karate_club_graph()
    data = pyg.utils.from_networkx(source)
    assert dense(advgpu.as_graph(data)) == nx.to_numpy_array(source).tolist()
    sparse = pyg.transforms.ToSparseTensor()(data)
    assert dense(advgpu.as_graph(sparse)) == dense(advgpu.as_graph(data))
    with pytest.raises(advgpu.InputError, match="to_homogeneous"):
        advgpu.as_graph(pyg.data.HeteroData())
