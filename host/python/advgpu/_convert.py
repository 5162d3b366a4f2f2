"""Graphs from NumPy, SciPy, networkx, PyG and frames. Only NumPy is imported."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from advgpu import _core
from advgpu._arrays import (
    MAX_NODES,
    Floats,
    is_missing,
    is_sparse,
    plain,
    require_pairs,
    to_entries,
    to_floats,
    to_numpy,
    to_rows,
)
from advgpu._core import InputError, OptionError, OutOfMemory
from advgpu._device import hold, on_gpu, packed
from advgpu._edge_tables import PREFIXES, name_sides, read_edge_table
from advgpu._files import ReadOptions, read_graph
from advgpu._graph import Graph, build_graph
from advgpu._order import Nodes, as_met
from advgpu._warn import warn


def as_graph(source: Any, *, bipartite: bool | None = None) -> Graph:
    """Converts `source` to a Graph, as `train`, `walks`, `embed` and `split_edges` do.

    `source` is a Graph, a path, a networkx graph, a sparse matrix, PyG's Data, a DataFrame, an
    Arrow table, an (E, 2) edge list or a (2, E) edge_index. With `bipartite`, sources and targets
    are two kinds of node, named left:NAME and right:NAME. By default a header decides that.
    """
    if isinstance(source, str | os.PathLike):
        return read_graph(source) if bipartite is None else read_graph(source, bipartite=bipartite)
    if hasattr(source, "is_multigraph"):
        return from_networkx(source, bipartite=bool(bipartite))
    if is_sparse(source):
        return from_scipy(source, bipartite=bool(bipartite))
    if hasattr(source, "to_homogeneous"):
        raise InputError("this graph has several types of nodes: pass data.to_homogeneous()")
    if isinstance(source, Graph) or is_pyg_data(source):
        if bipartite:
            raise OptionError("bipartite is for edges or a matrix, and this graph has its nodes")
        return source if isinstance(source, Graph) else _from_data(source)
    if hasattr(source, "columns") or not _is_array_like(source):  # Its rows are edges.
        return from_edges(source, bipartite=bipartite)
    shape = _shape_of(source)
    if shape in ((2, 2), (2, 3)):
        raise InputError(
            f"a 2 by {shape[1]} array is ambiguous: call from_edges, with any weights apart, "
            "or from_edge_index"
        )
    if len(shape) == 2 and shape[0] == 2:
        if bipartite:
            return from_edges(to_numpy(source).T, bipartite=True)
        return from_edge_index(source)
    if len(shape) == 2 and shape[0] == shape[1]:
        raise InputError("for a dense adjacency matrix, call from_scipy; for edges, from_edges")
    return from_edges(source, bipartite=bipartite)


def graph_for(source: Any, options: Mapping[str, Any]) -> Graph:
    """`as_graph`, for a call whose own options may hold one that was meant for the graph."""
    for key in sorted({*ReadOptions.__annotations__, "num_nodes", "weight", "weights"}):
        # Training has an option of this name too, whose value is one of a few words.
        word = options.get(key)
        trains = key == "weights" and isinstance(word, str) and word in _core.weights_names
        if options.get(key) is not None and key != "threads" and not trains:
            is_file = isinstance(source, str | os.PathLike)
            maker = "read_graph" if is_file else "from_edges or another from_ function"
            maker = "as_graph" if key == "bipartite" else maker
            raise OptionError(f"{key} says how to make the graph: give it to {maker} first")
    return as_graph(source)


def is_pyg_data(source: Any) -> bool:
    return hasattr(source, "edge_index") and hasattr(source, "num_nodes")


def from_edges(
    edges: Any,
    weights: Any = None,
    *,
    num_nodes: int | None = None,
    directed: bool = False,
    bipartite: bool | None = None,
) -> Graph:
    """Makes a graph from (E, 2) pairs of nodes.

    Numbers are taken as row numbers. Anything else is a name, and gets a row when first mentioned.
    A frame's column names count as a file's header does, and `weights` may name a column. With
    `bipartite`, which such a header can imply, the nodes are named left:NAME and right:NAME.
    """
    prefixes, reading = PREFIXES if bipartite else None, ""
    if not bipartite and (built := _build_on_gpu(edges, 0, weights, num_nodes, bool(directed))):
        return built
    if hasattr(edges, "columns"):
        edges, weights, prefixes, reading = read_edge_table(
            edges, weights, bipartite, numbered=num_nodes is not None
        )
    elif isinstance(edges, Mapping) and not isinstance(edges, Set):  # networkx's edges are both.
        raise InputError("a dict is ambiguous: pass networkx.Graph(it) or pandas.DataFrame(it)")
    elif not _is_array_like(edges):
        if not isinstance(edges, Iterable):
            raise InputError(f"a graph or its edges are needed, not {type(edges).__name__}")
        edges = list(edges)
    names, pairs = _name_ends(edges, num_nodes, prefixes)
    if reading and isinstance(names, Nodes) and len(set(map(str, names))) < len(names):
        raise InputError(
            "the edges have some nodes both as numbers and as text: convert their two columns "
            "with astype(str)"
        )
    graph = _build(names, pairs, weights, directed)
    graph.reading = reading
    return graph


def _name_ends(
    edges: Any, num_nodes: int | None, prefixes: tuple[str, str] | None
) -> tuple[Sequence[Any], NDArray[np.uint32]]:
    array = require_pairs(to_numpy(edges))
    if array.dtype == object and all(isinstance(end, Integral) for end in array.flat):
        array = np.array(array.tolist()).reshape(-1, 2)  # As pandas' nullable integers come.
    if array.dtype.kind not in "biuf":
        # Read as objects, since NumPy turns the numbers in a mixed list into strings.
        array = np.asarray(edges, dtype=object).reshape(-1, 2)
    elif prefixes is None:
        pairs, numbers = _numbered(array, num_nodes)
        return numbers, pairs
    if num_nodes is not None:
        raise OptionError("num_nodes is for numbered nodes, and these have names")
    if prefixes is not None:
        return name_sides(array, prefixes)
    ends = array.ravel().tolist()
    index = {name: row for row, name in enumerate(dict.fromkeys(ends))}
    if any(map(is_missing, index)):
        raise InputError("an edge has a missing value for a node")
    return as_met(index), np.fromiter((index[name] for name in ends), np.uint32).reshape(-1, 2)


def from_edge_index(
    edge_index: Any,
    edge_weight: Any = None,
    *,
    num_nodes: int | None = None,
    directed: bool | None = None,
) -> Graph:
    """Makes a graph from PyG's (2, E) array. Give `directed` unless each edge goes both ways."""
    if built := _build_on_gpu(edge_index, 1, edge_weight, num_nodes, directed):
        return built
    array = to_numpy(edge_index)
    if array.ndim != 2 or array.shape[0] != 2:
        raise InputError(f"an edge_index has the shape (2, E), not {array.shape}")
    pairs, names = _numbered(array.T, num_nodes)
    return _build_arcs(names, pairs, edge_weight, directed, "from_edge_index")


def from_scipy(matrix: Any, *, directed: bool | None = None, bipartite: bool = False) -> Graph:
    """Makes a graph from a square matrix, sparse or not. Give `directed` unless it is symmetric.

    With `bipartite` it may have any shape. Its rows are then left:0, left:1 and so on, and its
    columns follow as right:0, right:1 and so on.
    """
    if hasattr(matrix, "iloc") and matrix.ndim == 2 and not bipartite:
        same_nodes = set(matrix.columns) == set(matrix.index)
        matrix = matrix[matrix.index] if same_nodes and matrix.index.is_unique else matrix
    matrix = matrix if is_sparse(matrix) else to_numpy(matrix)
    if len(matrix.shape) != 2 or (matrix.shape[0] != matrix.shape[1] and not bipartite):
        raise InputError(
            f"an adjacency matrix is square, not of shape {tuple(matrix.shape)}; if its rows and "
            "columns are two kinds of node, call as_graph or from_scipy with bipartite=True"
        )
    rows, columns, values = to_entries(matrix)
    kept = values != 0
    ends = np.column_stack([rows[kept], columns[kept]])
    weights = None if (values[kept] == 1).all() else values[kept]
    if bipartite:
        sides = zip(PREFIXES, matrix.shape, strict=True)
        sided = [f"{prefix}{number}" for prefix, count in sides for number in range(count)]
        pairs = to_rows(ends + [0, matrix.shape[0]], len(sided))
        return _build(sided, pairs, weights, bool(directed))
    pairs, names = _numbered(ends, matrix.shape[0])
    return _build_arcs(names, pairs, weights, directed, "from_scipy")


def from_networkx(
    graph: Any,
    *,
    weight: str | None = "weight",
    nodelist: Iterable[Hashable] | None = None,
    bipartite: bool = False,
) -> Graph:
    """Converts a networkx graph. As there, a missing weight is 1 and parallel edges add up.

    Rows follow `nodelist`, or else `graph.nodes`. With `bipartite`, each node's attribute of that
    name, 0 or 1, makes it left:NAME or right:NAME.
    """
    names = as_met(graph.nodes) if nodelist is None else Nodes(plain(nodelist))
    index = {name: row for row, name in enumerate(names)}
    if len(names) != len(graph.nodes) or not all(node in index for node in graph.nodes):
        raise OptionError("nodelist must have each of the graph's nodes once")
    attributes = [graph.nodes[name] for name in names]
    if bipartite:
        sided = zip(names, attributes, strict=True)
        names = Nodes(_side_prefix(name, own) + str(name) for name, own in sided)
    names.attributes = attributes
    edges = list(graph.edges(data=True))
    if edges and weight not in (None, "weight") and not any(weight in data for _, _, data in edges):
        raise OptionError(f"no edge has the attribute {weight!r}")
    pairs = np.fromiter((index[end] for edge in edges for end in edge[:2]), np.uint32)
    weights = np.array([data.get(weight, 1) for _, _, data in edges])
    if weights.dtype.kind not in "biuf":
        raise InputError(f"the edges' attribute {weight!r} must be real numbers, to weigh them")
    weighted = graph.is_multigraph() or not (weights == 1).all()
    return _build(names, pairs.reshape(-1, 2), weights if weighted else None, graph.is_directed())


def _side_prefix(node: Hashable, attributes: Mapping[Any, Any]) -> str:
    if attributes.get("bipartite") not in (0, 1):
        raise InputError(f"the node {node!r} needs the attribute 'bipartite', with 0 or 1")
    return PREFIXES[int(attributes["bipartite"])]


def _is_array_like(value: Any) -> bool:
    marks = ("__array__", "__dlpack__", "shape")
    return isinstance(value, Sequence) or any(hasattr(value, mark) for mark in marks)


def _shape_of(array: Any) -> tuple[int, ...]:
    if hasattr(array, "shape"):
        return tuple(array.shape)
    return tuple(hold(array).shape) if on_gpu(array) else to_numpy(array).shape


def _from_data(data: Any) -> Graph:
    if data.edge_index is not None:
        weights = _data_weights(data, _shape_of(data.edge_index)[-1])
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
    return weights if _shape_of(weights)[:1] == (edges,) else None


def _checked_count(num_nodes: int) -> int:
    if not isinstance(num_nodes, int | np.integer) or not 0 <= num_nodes <= MAX_NODES:
        raise OptionError(f"num_nodes must be an integer from 0 to {MAX_NODES}")
    return int(num_nodes)


def _looks_like_an_id(number: float, edges: int) -> bool:
    """Ids from a database would fill the memory with nodes that have no edge."""
    return number > 200 * edges + 100_000


def _numbered(array: NDArray[Any], num_nodes: int | None) -> tuple[NDArray[np.uint32], range]:
    if num_nodes is not None:
        return to_rows(array, _checked_count(num_nodes)), range(num_nodes)
    is_number = array.size and array.dtype.kind in "iuf"
    if is_number and _looks_like_an_id(array.max().item(), len(array)):
        raise InputError(
            f"the node number {array.max()} is far beyond the number of edges: give num_nodes "
            "if these are rows, or from_edges(edges.astype(str)) if they are names"
        )
    pairs = to_rows(array, MAX_NODES)
    return pairs, range(int(pairs.max()) + 1 if pairs.size else 0)


def _to_weights(weights: Any, edges: int) -> Floats:
    exact = to_numpy(weights)
    floats = to_floats(exact[:, 0] if exact.shape[1:] == (1,) else exact, "weights", 1)
    if len(floats) != edges:
        raise InputError(f"there are {len(floats)} weights for {edges} edges")
    if np.count_nonzero(floats) < np.count_nonzero(exact):
        raise InputError("some weights are too small for float32; scale them up")
    return floats


def _build(names: Sequence[Any], pairs: NDArray[np.uint32], weights: Any, directed: bool) -> Graph:
    floats = np.empty(0, np.float32) if weights is None else _to_weights(weights, len(pairs))
    return build_graph(names, pairs, floats, bool(directed))


def _build_on_gpu(
    ends: Any, axis: int, weights: Any, num_nodes: int | None, directed: bool | None
) -> Graph | None:
    """The graph of the edges along `axis`, if they lie on a GPU and it can build them.

    Otherwise the host does, so that faulty input gets one message wherever it lies.
    """
    if not on_gpu(ends) or _core.cuda_info(ends.__dlpack_device__()[1]).problem:
        return None
    shape = _shape_of(ends)
    if len(shape) != 2 or not (edges := shape[axis]):
        return None
    try:
        held = hold(ends)
        nodes = _core.count_nodes(held, axis) if num_nodes is None else _checked_count(num_nodes)
        if num_nodes is None and _looks_like_an_id(nodes - 1, edges):
            return None
        held_weights = None if weights is None else _hold_weights(weights, ends, edges)
        core = _core.build_on_gpu(nodes, held, axis, held_weights, bool(directed))
    except InputError:
        return None
    except OutOfMemory as error:
        warn(f"Building the graph on the host, because the GPU has no room: {error}")
        return None
    if directed is None and not core.listed_both_ways:
        raise _one_way_error("from_edge_index")
    return Graph(core, range(nodes))


def _hold_weights(weights: Any, ends: Any, edges: int) -> _core.StridedArray:
    if not on_gpu(weights) or weights.__dlpack_device__() != ends.__dlpack_device__():
        return _core.StridedArray(_to_weights(weights, edges))
    kind = str(getattr(weights, "dtype", "float32"))
    in_place = kind.endswith(("float32", "float64")) or "complex" in kind  # That is refused.
    return hold(weights if in_place else packed(weights, floats=True))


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
    raise _one_way_error(function)


def _one_way_error(function: str) -> InputError:
    return InputError(
        f"the edges are not the same both ways: call {function} with directed=True to keep "
        "their directions, or with directed=False to merge them"
    )
