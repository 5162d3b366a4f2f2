from collections.abc import Sequence
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from advgpu import _core
from advgpu._arrays import Floats, Rows, to_numpy, to_rows
from advgpu._convert import graph_for
from advgpu._core import InputError
from advgpu._device import export, on_gpu, packed
from advgpu._frames import named_rows
from advgpu._options import NeighborOptions, WalkOptions
from advgpu._order import mark_rows, require_rows_not_names
from advgpu._progress import Callback, reporter


class Neighbors(NamedTuple):
    """Each query has a row of k neighbours, nearest first, padded with -1 if there are too few."""

    rows: Rows
    distances: Floats


def walks(
    graph: Any,
    *,
    walks_per_node: int = 10,
    length: int = 40,
    starts: Any = None,
    **options: Unpack[WalkOptions],
) -> Rows:
    """Returns one random walk in each row, padded with -1 after a dead end.

    `starts` lists the row numbers of the nodes to start from (default: all). The result has one
    walk from each of them in turn, and repeats that `walks_per_node` times.
    """
    graph = graph_for(graph, options)
    rows = None if starts is None else _row_list(starts, graph.num_nodes, graph._names, "starts")
    given = {"walks_per_node": walks_per_node, "length": length, **options}
    return mark_rows(_core.walks(graph._core, rows, given), graph._names)


def neighbors(
    vectors: Any,
    rows: Any = None,
    *,
    progress: bool | Callback | None = None,
    **options: Unpack[NeighborOptions],
) -> Neighbors:
    """Finds the exact nearest neighbours of `rows` (default: all). Vectors on a GPU stay there.

    A node without edges has a vector of zeros. It gets no neighbours, and is nobody's neighbour.
    """
    table = getattr(vectors, "vectors", vectors)
    if on_gpu(table):
        names, table = getattr(vectors, "names", None), export(packed(table, floats=True))
    else:
        names, table = named_rows(vectors)
    held = _core.Vectors(table)
    if rows is None:
        queries = np.arange(len(held), dtype=np.uint32)
    else:
        queries = _row_list(rows, len(held), names, "rows")
    with reporter(progress) as report:
        found, distances = _core.neighbors(held, queries, dict(options), report)
    return Neighbors(mark_rows(found, names), distances)


def _row_list(rows: Any, nodes: int, names: Sequence[Any] | None, what: str) -> NDArray[np.uint32]:
    array = np.atleast_1d(to_numpy(rows))
    if array.ndim != 1 or array.dtype.kind in "OSU":
        raise InputError("give a list of rows; graph.rows(names) finds them")
    if array.dtype.kind == "f" and (array != np.floor(array)).any():
        raise InputError("give a list of row numbers, not a vector or other fractions")
    require_rows_not_names(rows, array, names, what)
    return to_rows(array, nodes)
