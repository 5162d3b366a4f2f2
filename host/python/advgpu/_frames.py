"""pandas' objects, whose index and column names say what their rows and columns are."""

import csv
import tempfile
from collections.abc import Sequence
from typing import Any

from advgpu import _core
from advgpu._arrays import Floats, to_floats
from advgpu._core import InputError


def is_pandas(value: Any) -> bool:
    return hasattr(value, "iloc")


def find_positions(table: Any, names: Sequence[Any] | None, what: str) -> Sequence[int | None]:
    """For each name, its position in a Series or DataFrame. Without an index, each in turn."""
    index = table.index
    numbered = list(index) == list(range(len(index)))
    if names is None:
        if numbered:
            return range(len(index))
        raise InputError(
            f"the {what} have an index, and an array's rows have no names: pass the Model in place "
            f"of its vectors, or {what}.reindex(names).to_numpy()"
        )
    if not index.is_unique:
        raise InputError(f"the index of the {what} repeats {index[index.duplicated()][0]!r}")
    # A file's names are strings, where pandas reads the same digits as numbers.
    places = {str(key): place for place, key in enumerate(index)}
    places |= {key: place for place, key in enumerate(index)}
    found = [places.get(name, places.get(str(name))) for name in names]
    if numbered and hasattr(index, "step"):  # The default, which may or may not mean names.
        if None not in found and found != list(range(len(index))):
            raise InputError(
                f"the index of the {what} may number the rows or name the nodes: pass "
                f"{what}.to_numpy() for rows, or {what}.rename(index=str) for names"
            )
        return range(len(index))
    if found and found.count(None) == len(found):
        raise InputError(
            f"the index of the {what} names no node; for row order, pass {what}.to_numpy()"
        )
    return found


def align_rows(table: Any, names: Sequence[Any], what: str) -> Floats:
    """A table of numbers, in the order of `names` if it has an index."""
    rows = to_floats(table, what, 2)
    if not is_pandas(table):
        return rows
    positions = find_positions(table, names, what)
    if None in positions:
        raise InputError(f"the {what} have no row for the node {names[positions.index(None)]!r}")
    return rows[[place for place in positions if place is not None]]


def named_rows(vectors: Any) -> tuple[Sequence[Any] | None, Floats]:
    """The names, if they are known, and the vectors of a Model, a DataFrame or an array."""
    if is_pandas(vectors):
        names = None if hasattr(vectors.index, "step") else list(vectors.index)
        return names, to_floats(vectors, "vectors", 2)
    if hasattr(vectors, "vectors"):
        return vectors.names, to_floats(vectors.vectors, "vectors", 2)
    return None, to_floats(vectors, "vectors", 2)


def split_frame(frame: Any, weights: Any) -> tuple[Any, Any]:
    """A frame's source and target columns, in that order, and its weights."""
    columns = list(frame.columns)
    if isinstance(weights, str):
        if weights not in columns:
            raise InputError(f"no column is named {weights!r}")
        columns.remove(weights)
        weights = frame[weights]
    elif is_pandas(weights) and is_pandas(frame) and not weights.index.equals(frame.index):
        if weights.index.is_unique and frame.index.isin(weights.index).all():
            weights = weights.loc[frame.index]
        elif not hasattr(weights.index, "step"):
            raise InputError("the weights' index is not the edges'; pass weights.to_numpy()")
    if len(columns) < 2 or not all(isinstance(column, str) for column in columns):
        return frame, weights
    source, target, weight = _edge_columns(columns, weighted=weights is None)
    return frame[[source, target]], weights if weight is None else frame[weight]


def _edge_columns(columns: list[str], weighted: bool) -> tuple[str, str, str | None]:
    """Asks the file reader, with one edge that has each column's number for its value."""
    by_value = dict(enumerate(columns, start=2))
    options = dict(format="edges", separator=",", header=True, comments=False, directed=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([columns, by_value])
        file.flush()
        try:
            graph = _core.read_graph(file.name, {**options, "unweighted": not weighted})
        except InputError:
            raise InputError(
                f"the columns {columns} do not say which are the nodes and the weight: "
                "call from_edges(frame[[source, target]], weights)"
            ) from None
    offsets, _, weights = graph.csr()
    source, target = (by_value[int(name)] for name in graph.names()[:: 1 if offsets[1] else -1])
    return source, target, None if weights is None else by_value[int(weights[0])]
