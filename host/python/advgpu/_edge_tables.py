"""A frame of edges: which columns hold the nodes and the weights, and whether it has two sides."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from advgpu import _core
from advgpu._arrays import is_missing, require_pairs
from advgpu._columns import Frame, to_frame, to_numbers
from advgpu._core import InputError

PREFIXES: tuple[str, str] = (_core.left_prefix, _core.right_prefix)


class EdgeTable(NamedTuple):
    ends: NDArray[Any]
    """The source and the target, in two columns."""
    weights: Any
    prefixes: tuple[str, str] | None
    """The prefixes of the sources' and the targets' names, if the graph is bipartite."""
    reading: str


def read_edge_table(table: Any, weights: Any, bipartite: bool | None, numbered: bool) -> EdgeTable:
    """Follows the rules for a file's header. `numbered` means that the user gave num_nodes."""
    frame = to_frame(table)
    weight = None
    if isinstance(weights, str):
        if weights not in frame.header:
            raise InputError(f"no column is named {weights!r}; there are {frame.header}")
        weight = frame.header.index(weights)
    elif hasattr(weights, "iloc") and hasattr(table, "iloc"):
        weights = _aligned(weights, table.index)
    places = [at for at in range(len(frame.header)) if at != weight]
    header = [frame.header[at] for at in places]
    found: Any
    if all(isinstance(name, str) for name in header):
        found = _core.edge_columns(list(map(str, header)), weights is not None)
    else:
        found = (0, 1, None, "one") if len(header) == 2 else None
    if found is None:
        raise InputError(
            f"the columns {header} do not say which are the nodes and the weight: call from_edges "
            "with the two columns of nodes and any weights apart, or from_scipy for a matrix"
        )
    source, target, sides = places[found[0]], places[found[1]], found[3]
    weight = weight if found[2] is None else places[found[2]]
    if weight is not None:
        weights = _weight_column(frame, weight)
    ends = _node_columns(frame.select([source, target]))
    if bipartite is None and sides != "one":
        bipartite = sides != "unsure" and not numbered
        if not bipartite and _ids_overlap(ends):
            raise InputError(
                f"the columns {frame.header[source]!r} and {frame.header[target]!r} share ids: "
                "call as_graph or from_edges with bipartite=True if they name two kinds of node, "
                "or with bipartite=False if one id is one node"
            )
    prefixes = (PREFIXES[1], PREFIXES[0]) if sides == "target_left" else PREFIXES
    reading = _describe(frame, source, target, weight, weights is not None, bool(bipartite))
    return EdgeTable(ends, weights, prefixes if bipartite else None, reading)


def _aligned(weights: Any, index: Any) -> Any:
    if weights.index.equals(index):
        return weights
    if weights.index.is_unique and index.isin(weights.index).all():
        return weights.loc[index]
    if not hasattr(weights.index, "step"):
        raise InputError("the weights' index is not the edges'; pass weights.to_numpy()")
    return weights


def _weight_column(frame: Frame, at: int) -> NDArray[Any]:
    name = frame.header[at]
    weights = to_numbers(name, frame.columns[at], "edges")
    if weights is None or weights.ndim != 1:
        raise InputError(f"the column {name!r} gives the weights, which must be real numbers")
    if (faulty := np.flatnonzero(~np.isfinite(weights) | (weights < 0))).size:
        raise InputError(
            f"the column {name!r} has {weights[faulty[0]]} in row {faulty[0]}, and weights must "
            "be finite and not negative"
        )
    return weights


def _node_columns(frame: Frame) -> NDArray[Any]:
    columns = []
    for name, column in zip(frame.header, frame.columns, strict=True):
        if column.dtype.kind == "f":
            if np.isnan(column).any():
                raise InputError(f"the column {name!r} has a missing value for a node")
            if (broken := column[column != np.floor(column)]).size:
                raise InputError(
                    f"node numbers must be whole, and the column {name!r} has {broken[0]}"
                )
            if (np.abs(column) >= 2.0 ** (np.finfo(column.dtype).nmant + 1)).any():
                raise InputError(
                    f"the column {name!r} is {column.dtype}, which cannot tell such large node "
                    "numbers apart"
                )
            column = column.astype(np.int64)
        elif column.dtype == object and any(map(is_missing, set(column.tolist()))):
            raise InputError(f"the column {name!r} has a missing value for a node")
        columns.append(column)
    # Any other mix of types would be promoted to floats or to strings.
    same = columns[0].dtype.kind == columns[1].dtype.kind
    return np.stack(columns, axis=1, dtype=None if same else object)


def _ids_overlap(ends: NDArray[Any]) -> bool:
    if ends.dtype.kind in "iu":
        return bool(np.isin(ends[:, 0], ends[:, 1]).any())
    sources, targets = (set(map(str, set(column.tolist()))) for column in ends.T)
    whole = all(name.removeprefix("-").isdecimal() for name in sources | targets)
    return whole and not sources.isdisjoint(targets)


def _describe(
    frame: Frame, source: int, target: int, weight: int | None, weighted: bool, bipartite: bool
) -> str:
    names = list(map(repr, frame.header))
    parts = [f"edges from {names[source]} to {names[target]}"]
    if bipartite:
        parts.append("bipartite")
    if weight is not None:
        parts.append(f"weights from {names[weight]}")
    else:
        parts.append("weights given apart" if weighted else "no weights")
    if ignored := [name for at, name in enumerate(names) if at not in (source, target, weight)]:
        parts.append(f"ignored {', '.join(ignored)}")
    return "; ".join(parts)


def name_sides(
    ends: NDArray[Any], prefixes: tuple[str, str]
) -> tuple[list[str], NDArray[np.uint32]]:
    """A bipartite graph's names, in order of first mention as a file's are, and its edges."""
    if ends.dtype.kind == "f":
        ends = _node_columns(Frame(["source", "target"], list(ends.T)))
    columns = [_distinct(column) for column in require_pairs(ends).T]
    if all(name.startswith(PREFIXES) for names, _ in columns for name in names):
        prefixes = ("", "")
    places: dict[str, int] = {}
    pairs = np.empty(ends.shape, np.uint32)
    for end, (prefix, (names, codes)) in enumerate(zip(prefixes, columns, strict=True)):
        own = [places.setdefault(prefix + name, len(places)) for name in names]
        pairs[:, end] = np.array(own, np.uint32)[codes]
    first = np.full(len(places), pairs.size)
    np.minimum.at(first, pairs.ravel(), np.arange(pairs.size))
    order = np.argsort(first)
    listed = list(places)
    return [listed[at] for at in order], np.argsort(order).astype(np.uint32)[pairs]


def _distinct(column: NDArray[Any]) -> tuple[list[str], NDArray[Any]]:
    """The distinct values as text, and which of them each row has."""
    if column.dtype != object:
        values, codes = np.unique(column, return_inverse=True)
        return list(map(str, values.tolist())), codes
    cells = column.tolist()
    index = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    if any(map(is_missing, index)):
        raise InputError("an edge has a missing value for a node")
    return list(map(str, index)), np.fromiter(map(index.__getitem__, cells), np.intp, len(cells))
