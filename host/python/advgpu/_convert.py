"""Graphs from NumPy, SciPy, networkx and PyG. Only NumPy is imported."""

import os
from collections.abc import Iterator, Sequence, Set
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from advgpu._arrays import MAX_NODES, is_missing, require_pairs, to_floats, to_numpy, to_rows
from advgpu._core import InputError, OptionError
from advgpu._files import read_graph
from advgpu._graph import Graph, build_graph


def as_graph(source: Any) -> Graph:
    """What `train`, `walks`, `embed` and `split_edges` do with their graph.

    It is a Graph, a path, a networkx graph, a SciPy sparse matrix, PyG's Data, an (E, 2) edge
    list or a (2, E) edge_index.
    """
    if isinstance(source, Graph):
        return source
    if isinstance(source, str | os.PathLike):
        return read_graph(source)
    if hasattr(source, "is_multigraph"):
        return from_networkx(source)
    if hasattr(source, "tocsr"):
        return from_scipy(source)
    if hasattr(source, "edge_index"):
        weights = getattr(source, "edge_weight", None)
        return from_edge_index(source.edge_index, weights, num_nodes=source.num_nodes)
    if hasattr(source, "columns") or isinstance(source, Iterator | Set):  # Its rows are edges.
        return from_edges(source)
    shape = to_numpy(source).shape
    if shape == (2, 2):
        raise InputError("a 2 by 2 array is ambiguous: call from_edges or from_edge_index")
    if len(shape) == 2 and shape[0] == 2:
        return from_edge_index(source)
    if len(shape) == 2 and shape[0] == shape[1]:
        raise InputError("for a dense adjacency matrix, pass scipy.sparse.csr_array(matrix)")
    return from_edges(source)


def from_edges(
    edges: Any, weights: Any = None, *, num_nodes: int | None = None, directed: bool = False
) -> Graph:
    """From (E, 2) pairs. Numbers are rows; anything else is a name, in order of first mention."""
    if isinstance(edges, Iterator | Set):
        edges = list(edges)
    array = require_pairs(to_numpy(edges))
    if array.dtype == object and all(isinstance(end, Integral) for end in array.flat):
        array = np.array(array.tolist()).reshape(-1, 2)  # As pandas' nullable integers come.
    if array.dtype.kind in "biuf":
        pairs, names = _numbered(array, num_nodes)
        return _build(names, pairs, weights, directed)
    if num_nodes is not None:
        raise OptionError("num_nodes is for numbered nodes, and these have names")
    # Read as objects, since NumPy turns the numbers in a mixed list into strings.
    ends = np.asarray(edges, dtype=object).ravel().tolist()
    index = {name: row for row, name in enumerate(dict.fromkeys(ends))}
    if any(map(is_missing, index)):
        raise InputError("an edge has a missing value for a node")
    pairs = np.fromiter((index[name] for name in ends), np.uint32).reshape(-1, 2)
    return _build(list(index), pairs, weights, directed)


def from_edge_index(
    edge_index: Any,
    edge_weight: Any = None,
    *,
    num_nodes: int | None = None,
    directed: bool | None = None,
) -> Graph:
    """From PyG's (2, E) array. Unless it has each edge both ways, `directed` must be given."""
    array = to_numpy(edge_index)
    if array.ndim != 2 or array.shape[0] != 2:
        raise InputError(f"an edge_index has the shape (2, E), not {array.shape}")
    pairs, names = _numbered(array.T, num_nodes)
    return _build_arcs(names, pairs, edge_weight, directed, "from_edge_index")


def from_scipy(matrix: Any, *, directed: bool | None = None) -> Graph:
    """From a square sparse matrix. Unless it is symmetric, `directed` must be given."""
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"an adjacency matrix is square, not of shape {matrix.shape}")
    canonical = matrix.tocsr(copy=True)
    canonical.sum_duplicates()
    canonical.eliminate_zeros()
    entries = canonical.tocoo(copy=False)
    pairs, names = _numbered(np.column_stack([entries.row, entries.col]), matrix.shape[0])
    weights = None if (entries.data == 1).all() else entries.data
    return _build_arcs(names, pairs, weights, directed, "from_scipy")


def from_networkx(graph: Any, *, weight: str | None = "weight") -> Graph:
    """Rows follow `graph.nodes`. As there, a missing weight is 1 and parallel edges add up."""
    names = list(graph.nodes)
    index = {name: row for row, name in enumerate(names)}
    edges = list(graph.edges(data=True))
    if edges and weight not in (None, "weight") and not any(weight in data for _, _, data in edges):
        raise OptionError(f"no edge has the attribute {weight!r}")
    pairs = np.fromiter((index[end] for edge in edges for end in edge[:2]), np.uint32)
    weights = np.array([data.get(weight, 1) for _, _, data in edges])
    weighted = graph.is_multigraph() or not (weights == 1).all()
    return _build(names, pairs.reshape(-1, 2), weights if weighted else None, graph.is_directed())


def _numbered(array: NDArray[Any], num_nodes: int | None) -> tuple[NDArray[np.uint32], range]:
    if num_nodes is not None:
        if not 0 <= num_nodes <= MAX_NODES:
            raise OptionError(f"num_nodes must be from 0 to {MAX_NODES}")
        return to_rows(array, num_nodes), range(num_nodes)
    # Ids from a database would fill the memory with nodes that have no edge.
    if array.size and array.dtype.kind in "iuf" and array.max().item() > 100 * array.size + 100_000:
        raise InputError(
            f"the node number {array.max()} is far beyond the number of edges: give num_nodes "
            "if these are rows, or from_edges(edges.astype(str)) if they are names"
        )
    pairs = to_rows(array, MAX_NODES)
    return pairs, range(int(pairs.max()) + 1 if pairs.size else 0)


def _build(names: Sequence[Any], pairs: NDArray[np.uint32], weights: Any, directed: bool) -> Graph:
    floats = np.empty(0, np.float32)
    if weights is not None:
        exact = to_numpy(weights)
        floats = to_floats(exact, "weights", 1)
        if len(floats) != len(pairs):
            raise InputError(f"there are {len(floats)} weights for {len(pairs)} edges")
        if np.count_nonzero(floats) < np.count_nonzero(exact):
            raise InputError("some weights are too small for float32; scale them up")
    return build_graph(names, pairs, floats, bool(directed))


def _build_arcs(
    names: range, pairs: NDArray[np.uint32], weights: Any, directed: bool | None, function: str
) -> Graph:
    """For formats in which an undirected edge is listed both ways."""
    graph = _build(names, pairs, weights, bool(directed))
    if directed is not None:
        return graph
    _, _, as_listed = (listed := _build(names, pairs, weights, True)).csr()
    _, _, merged = graph.csr()
    # Normalising a symmetric matrix can round its two halves differently.
    if listed.num_edges == 2 * graph.num_edges and (
        as_listed is None or merged is None or np.allclose(as_listed, merged, rtol=1e-5, atol=0)
    ):
        return graph
    raise InputError(
        f"the edges are not the same both ways: call {function} with directed=True to keep "
        "their directions, or with directed=False to merge them"
    )
