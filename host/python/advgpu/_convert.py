"""Graphs from NumPy, SciPy, networkx and PyG. Only NumPy is imported."""

import os
from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from advgpu._arrays import (
    MAX_NODES,
    is_missing,
    is_sparse,
    require_pairs,
    to_entries,
    to_floats,
    to_numpy,
    to_rows,
)
from advgpu._core import InputError, OptionError
from advgpu._files import ReadOptions, read_graph
from advgpu._frames import split_frame
from advgpu._graph import Graph, build_graph


def as_graph(source: Any) -> Graph:
    """What `train`, `walks`, `embed` and `split_edges` do with their graph.

    It is a Graph, a path, a networkx graph, a sparse matrix, PyG's Data, a DataFrame, an (E, 2)
    edge list or a (2, E) edge_index.
    """
    if isinstance(source, Graph):
        return source
    if isinstance(source, str | os.PathLike):
        return read_graph(source)
    if hasattr(source, "is_multigraph"):
        return from_networkx(source)
    if is_sparse(source):
        return from_scipy(source)
    if hasattr(source, "to_homogeneous"):
        raise InputError("this graph has several types of nodes: pass data.to_homogeneous()")
    if is_pyg_data(source):
        return _from_data(source)
    if hasattr(source, "columns") or not _is_array_like(source):  # Its rows are edges.
        return from_edges(source)
    shape = to_numpy(source).shape
    if shape in ((2, 2), (2, 3)):
        raise InputError(
            f"a 2 by {shape[1]} array is ambiguous: call from_edges, with any weights apart, "
            "or from_edge_index"
        )
    if len(shape) == 2 and shape[0] == 2:
        return from_edge_index(source)
    if len(shape) == 2 and shape[0] == shape[1]:
        raise InputError("for a dense adjacency matrix, call from_scipy; for edges, from_edges")
    return from_edges(source)


def graph_for(source: Any, options: Mapping[str, Any]) -> Graph:
    """`as_graph`, for a call whose own options may hold one that was meant for the graph."""
    for key in sorted({*ReadOptions.__annotations__, "num_nodes", "weight", "weights"}):
        if key in options and key != "threads":
            is_file = isinstance(source, str | os.PathLike)
            maker = "read_graph" if is_file else "from_edges or another from_ function"
            raise OptionError(f"{key} says how to make the graph: give it to {maker} first")
    return as_graph(source)


def is_pyg_data(source: Any) -> bool:
    return hasattr(source, "edge_index") and hasattr(source, "num_nodes")


def from_edges(
    edges: Any, weights: Any = None, *, num_nodes: int | None = None, directed: bool = False
) -> Graph:
    """From (E, 2) pairs. Numbers are rows; anything else is a name, in order of first mention.

    A DataFrame's column names count as a file's header does, and `weights` may name a column.
    """
    if hasattr(edges, "columns"):
        edges, weights = split_frame(edges, weights)
    elif isinstance(edges, Mapping) and not isinstance(edges, Set):  # networkx's edges are both.
        raise InputError("a dict is ambiguous: pass networkx.Graph(it) or pandas.DataFrame(it)")
    elif not _is_array_like(edges):
        if not isinstance(edges, Iterable):
            raise InputError(f"a graph or its edges are needed, not {type(edges).__name__}")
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
    """From any square matrix, sparse or not. Unless it is symmetric, `directed` must be given."""
    matrix = matrix if is_sparse(matrix) else to_numpy(matrix)
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"an adjacency matrix is square, not of shape {tuple(matrix.shape)}")
    rows, columns, values = to_entries(matrix)
    kept = values != 0
    pairs, names = _numbered(np.column_stack([rows[kept], columns[kept]]), matrix.shape[0])
    weights = None if (values[kept] == 1).all() else values[kept]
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


def _is_array_like(value: Any) -> bool:
    return isinstance(value, Sequence) or hasattr(value, "__array__") or hasattr(value, "shape")


def _from_data(data: Any) -> Graph:
    if data.edge_index is not None:
        weights = _data_weights(data, np.shape(data.edge_index)[-1])
        return from_edge_index(data.edge_index, weights, num_nodes=data.num_nodes)
    transposed = getattr(data, "adj_t", None)
    if transposed is None:
        raise InputError("this Data has neither an edge_index nor an adj_t")
    if hasattr(transposed, "to_scipy"):  # Of the package torch_sparse.
        transposed = transposed.to_scipy()
    targets, sources, values = to_entries(transposed)
    # ToSparseTensor leaves the other attributes beside the matrix, in the order of its entries.
    weights = _data_weights(data, len(values)) if (values == 1).all() else values
    pairs, names = _numbered(np.column_stack([sources, targets]), transposed.shape[0])
    return _build_arcs(names, pairs, weights, None, "from_scipy on data.adj_t.t()")


def _data_weights(data: Any, edges: int) -> Any:
    if getattr(data, "edge_weight", None) is not None:
        return data.edge_weight
    # PyG's from_networkx gives this name to the edges' weights, or else to the nodes'.
    weights: Any = getattr(data, "weight", None)
    return weights if np.shape(weights)[:1] == (edges,) else None


def _numbered(array: NDArray[Any], num_nodes: int | None) -> tuple[NDArray[np.uint32], range]:
    if num_nodes is not None:
        if not isinstance(num_nodes, int | np.integer) or not 0 <= num_nodes <= MAX_NODES:
            raise OptionError(f"num_nodes must be an integer from 0 to {MAX_NODES}")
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
        floats = to_floats(exact[:, 0] if exact.shape[1:] == (1,) else exact, "weights", 1)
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
