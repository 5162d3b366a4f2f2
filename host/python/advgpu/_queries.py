from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from advgpu import _core
from advgpu._arrays import Floats, Rows, to_numpy, to_rows
from advgpu._convert import graph_for
from advgpu._core import InputError, OptionError
from advgpu._device import export, on_gpu, packed
from advgpu._edge_tables import PREFIXES
from advgpu._frames import named_rows
from advgpu._options import NeighborOptions, WalkOptions
from advgpu._order import mark_rows, require_rows_not_names
from advgpu._progress import Callback, reporter
from advgpu._tables import pair_frame


class _Found(NamedTuple):
    rows: Rows
    distances: Floats


class Neighbors(_Found):
    """Each query has a row of k neighbours, nearest first, padded with -1 if there are too few."""

    _asked: NDArray[np.uint32] | None = None
    _names: tuple[Sequence[Any] | None, Sequence[Any] | None] = (None, None)

    def _replace(self, /, **fields: Any) -> Self:
        result = super()._replace(**fields)
        vars(result).update(vars(self))
        return result

    def to_frame(self) -> Any:
        """A pandas DataFrame of the columns node, rank, neighbor and distance, without the padding.

        Nodes have their names if the vectors came with names, and otherwise their row numbers.
        """
        rows, distances = to_numpy(self.rows), to_numpy(self.distances)
        if self._asked is None or len(self._asked) != len(rows):
            raise InputError(
                "only a whole result of `neighbors` knows its queries; filter its frame"
            )
        queries, places = np.nonzero(rows >= 0)
        nodes = self._asked[queries]
        columns: dict[str, Any] = {
            "node": nodes,
            "rank": places + 1,
            "neighbor": rows[queries, places],
        }
        return pair_frame({**columns, "distance": distances[queries, places]}, *self._names)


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
    rows = None if starts is None else row_list(starts, graph.num_nodes, graph._names, "starts")
    given = {"walks_per_node": walks_per_node, "length": length, **options}
    return mark_rows(_core.walks(graph._core_for(options), rows, given), graph._names)


def neighbors(
    vectors: Any,
    rows: Any = None,
    *,
    queries: Any = None,
    among: Any = None,
    side: Literal["left", "right"] | None = None,
    progress: bool | Callback | None = None,
    **options: Unpack[NeighborOptions],
) -> Neighbors:
    """The exact nearest neighbours of these rows, by default all. Vectors on a GPU stay there.

    With `queries`, a second table of vectors, it asks about that table's rows instead. The search
    can be limited to the rows `among`, and to one `side` if the vectors come with their names.
    A row of zeros, as a node without edges has, gets no neighbours and is no row's neighbour.
    """
    names, held = _hold(vectors)
    asking_names, asking = (names, held) if queries is None else _hold(queries)
    if rows is None:
        asked = np.arange(len(asking), dtype=np.uint32)
    else:
        asked = row_list(rows, len(asking), asking_names, "rows")
    allowed = None if among is None else row_list(among, len(held), names, "among")
    if side is not None:
        on_side = _rows_of_side(side, names)
        allowed = on_side if allowed is None else np.intersect1d(allowed, on_side)
    outside = None if queries is None else asking
    with reporter(progress) as report:
        found, distances = _core.neighbors(held, outside, asked, allowed, dict(options), report)
    result = Neighbors(mark_rows(found, names), distances)
    result._asked, result._names = asked, (asking_names, names)
    return result


def _hold(vectors: Any) -> tuple[Sequence[Any] | None, _core.Vectors]:
    table = getattr(vectors, "vectors", vectors)
    if on_gpu(table):
        return getattr(vectors, "names", None), _core.Vectors(export(packed(table, floats=True)))
    names, table = named_rows(vectors)
    return names, _core.Vectors(table)


def _rows_of_side(side: str, names: Sequence[Any] | None) -> NDArray[np.uint32]:
    if side not in ("left", "right"):
        raise OptionError(f"side cannot be {side!r}; it is 'left' or 'right'")
    is_left = None if names is None else left_nodes(names)
    if is_left is None:
        raise InputError(
            "side needs names that start with left: or right:, so pass the Model of a bipartite "
            "graph, or (names, vectors)"
        )
    return np.flatnonzero(is_left == (side == "left")).astype(np.uint32)


def left_nodes(names: Sequence[Any]) -> NDArray[np.bool_] | None:
    """Whether each node is on the left, or None unless every name has a side."""
    if not all(isinstance(name, str) and name.startswith(PREFIXES) for name in names):
        return None
    return np.array([name.startswith(PREFIXES[0]) for name in names])


def row_list(rows: Any, nodes: int, names: Sequence[Any] | None, what: str) -> NDArray[np.uint32]:
    array = np.atleast_1d(to_numpy(rows))
    if array.ndim != 1 or array.dtype.kind in "OSU":
        raise InputError("give a list of rows; graph.rows(names) finds them")
    if array.dtype.kind == "f" and (array != np.floor(array)).any():
        raise InputError("give a list of row numbers, not a vector or other fractions")
    require_rows_not_names(rows, array, names, what)
    return to_rows(array, nodes)
