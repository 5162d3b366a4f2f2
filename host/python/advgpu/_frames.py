"""Finds each node's row in a table of features, labels or vectors."""

import itertools
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from advgpu import _core
from advgpu._arrays import Floats, plain, to_floats
from advgpu._columns import Frame, is_frame, numeric_columns, to_frame, to_matrix
from advgpu._core import InputError
from advgpu._order import remembered_names, require_known_order
from advgpu._warn import warn

# What pandas calls an index that it saved to a file and read back.
SAVED_INDEX = "Unnamed: 0"


def split_names(
    table: Any, nodes: Sequence[Any] | None, what: str
) -> tuple[Sequence[Any] | None, Any]:
    """The rows' names, if they have any, and the rest, of a dict, (names, rows) or a frame."""
    given = None
    if isinstance(table, Mapping) and not hasattr(table, "shape"):  # SciPy has such a matrix.
        given, table = list(map(plain, table)), list(table.values())
    elif isinstance(table, tuple) and len(table) == 2 and _is_pair(*table):
        given, table = list(plain(table[0])), table[1]
    if is_frame(table):
        table = _with_node_column(_with_named_range(to_frame(table), nodes), nodes)
        if given is None or _outranks(table, given, what):
            return table.index, table
        table = replace(table, index_name=None)
    if given is not None:
        height = table.shape[0] if hasattr(table, "shape") else len(table)
        if len(given) != height:
            raise InputError(f"there are {len(given)} names for {height} rows of {what}")
    return given, table


def _is_pair(names: Any, rows: Any) -> bool:
    """The other reading is a table of two rows."""
    return np.iterable(names) and not isinstance(names, str) and not np.isscalar(rows)


def is_node_heading(name: Hashable) -> bool:
    return isinstance(name, str) and _core.is_node_column(name)


def _with_named_range(frame: Frame, nodes: Sequence[Any] | None) -> Frame:
    """pandas' set_index turns a column of the nodes 0, 1, 2 into a range, which keeps its name."""
    if not isinstance(frame.index, range) or not is_node_heading(frame.index_name):
        return frame
    named = nodes is None or _count_known(frame.index, nodes)
    return replace(frame, index=list(frame.index)) if named else frame


def _outranks(frame: Frame, given: Sequence[Any], what: str) -> bool:
    """Whether a frame's own names count, although it came with others."""
    if not isinstance(frame.index, list):
        return False
    found = look_up(frame.index, given)
    if frame.index_name is not None or not all(isinstance(key, int) for key in frame.index):
        return found.count(None) < len(found)
    # These may be the numbers that the rows had before they were sorted or filtered.
    if None not in found and found != list(range(len(frame))):
        raise InputError(
            f"the index of the {what} and the names beside it disagree: pass the frame alone for "
            f"its index, or (names, {what}.reset_index(drop=True)) for the names"
        )
    return False


def _with_node_column(frame: Frame, nodes: Sequence[Any] | None) -> Frame:
    """As in a file, a column may name the nodes. It then takes the index's place."""
    if len(frame.columns) < 2 or not len(frame):
        return frame
    # Each is scored by the nodes that it names, and then by how plainly it holds names.
    choices: list[tuple[tuple[int, int], Frame]] = []
    for at, (name, column) in enumerate(zip(frame.header, frame.columns, strict=True)):
        headed = is_node_heading(name)
        words = isinstance(column[0], str) and not column[0].isdecimal()
        keys = _as_keys(column) if at == 0 or headed or words else None
        # A few repeats in a first column with such a heading are a fault, which is reported later.
        least = len(column) // 2 + 1 if headed and at == 0 else len(column)
        if keys is None or len(set(keys)) < least:
            continue
        known = _count_known(keys, nodes)
        if words or name == SAVED_INDEX:
            plausible = at == 0 if nodes is None else known > 0
        else:  # Other numbers may be a measurement, unless they name every one of several nodes.
            plausible = headed or (nodes is not None and known == len(nodes) > 2)
        if plausible:
            score = known, 2 if headed or words else 0
            choices.append((score, replace(frame, index=keys, index_name=name)))
    if choices and isinstance(frame.index, list):
        score = _count_known(frame.index, nodes), 1 if frame.index_name is None else 3
        choices.append((score, frame))
    if choices:
        _, frame = max(choices, key=lambda choice: choice[0])
    spent = [SAVED_INDEX] if frame.index_name is None else [SAVED_INDEX, frame.index_name]
    return frame.select(at for at, name in enumerate(frame.header) if name not in spent)


def _as_keys(column: NDArray[Any]) -> list[Any] | None:
    """A column's values, if they are all strings or whole numbers."""
    if (
        column.dtype.kind == "f"
        and (np.abs(column) < np.float64(2**53)).all()
        and not (column % 1).any()
    ):
        column = column.astype(np.int64)
    keys: list[Any] = column.tolist()
    return keys if column.dtype.kind in "iuOU" and set(map(type, keys)) <= {str, int} else None


def _count_known(keys: Sequence[Any], nodes: Sequence[Any] | None) -> int:
    return 0 if nodes is None else len(nodes) - look_up(keys, nodes).count(None)


def look_up(keys: Sequence[Any], nodes: Sequence[Any]) -> list[int | None]:
    places = dict(zip(keys, itertools.count()))
    found = list(map(places.get, nodes))
    if None not in found:
        return found
    # A file's names are strings, where pandas reads the same digits as numbers.
    by_text = dict(zip(map(str, keys), itertools.count())) | places
    return [by_text.get(str(n)) if at is None else at for n, at in zip(nodes, found, strict=True)]


def find_positions(
    index: Sequence[Any] | None, table: Any, nodes: Sequence[Any] | None, what: str
) -> list[int | None] | None:
    """Each node's row in what `split_names` gave, or None if the rows are in the nodes' order."""
    if nodes is None:
        if index is None or (isinstance(table, Frame) and list(index) == list(range(len(index)))):
            return None
        raise InputError(
            f"the {what} name their nodes, and an array's rows have no names: pass the Model in "
            f"place of its vectors, or the {what} as a list in row order"
        )
    if index is None or isinstance(index, range):
        found = [] if index is None else look_up(index, nodes)
        if None not in found and found != list(range(len(index or ()))):
            raise InputError(
                f"the index of the {what} may number the rows or name the nodes: pass "
                f"(graph.names, {what}) for rows, or (range(len({what})), {what}) for names"
            )
        require_known_order(table, nodes, what)
        return None
    column = getattr(table, "index_name", None)
    owner = f"the {'index' if column is None else f'column {column!r}'} of the {what}"
    advice = f"for row order, pass an array of the {what} alone"
    if len(set(index)) < len(index):
        raise InputError(f"{owner} repeats {Counter(index).most_common(1)[0][0]!r}; {advice}")
    found = look_up(index, nodes)
    if found and found.count(None) == len(found):
        raise InputError(f"{owner} names no node; pass (names, {what}), or {advice}")
    return found


def locate_rows(table: Any, nodes: Sequence[Any], what: str) -> tuple[Any, list[int] | None]:
    """The table without its names, and each node's row in it, which must be there."""
    index, table = split_names(table, nodes, what)
    positions = find_positions(index, table, nodes, what)
    if positions is not None and None in positions:
        raise InputError(f"the {what} have no row for the node {nodes[positions.index(None)]!r}")
    return table, cast(list[int] | None, positions)


def note_left_out(names: Sequence[Hashable], what: str, has_rest: bool) -> None:
    if names and not has_rest:
        raise InputError(f"the {what} need numbers, and {names} hold words or classes")
    if names:
        warn(f"left out of the {what}, as words or classes: {', '.join(map(repr, names))}")


def to_vectors(table: Any, what: str, names: Sequence[Any] | None) -> Floats:
    if isinstance(table, Frame):
        numbers, left_out = numeric_columns(table, what)
        note_left_out(left_out, what, has_rest=bool(numbers.columns))
        return to_matrix(numbers, what, names)
    return to_floats(table, what, 2)


def align_rows(table: Any, names: Sequence[Any], what: str) -> Floats:
    """A table of numbers, in the order of `names` if its rows have names."""
    table, positions = locate_rows(table, names, what)
    if positions is not None:
        is_named = isinstance(table, Frame)
        table = table.take(positions) if is_named else to_floats(table, what, 2)[positions]
    return to_vectors(table, what, names)


def named_rows(vectors: Any) -> tuple[Sequence[Any] | None, Floats]:
    """The names, if they are known, and the vectors of a Model, a frame or an array."""
    if hasattr(vectors, "vectors") and not is_frame(vectors):
        return vectors.names, to_floats(vectors.vectors, "vectors", 2)
    index, table = split_names(vectors, None, "vectors")
    names = index if isinstance(index, list) else remembered_names(table)
    return names, to_vectors(table, "vectors", names)
