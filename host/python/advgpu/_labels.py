import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from advgpu._arrays import is_missing, plain, to_numpy
from advgpu._columns import Frame, to_numbers
from advgpu._core import InputError
from advgpu._frames import find_positions, split_names
from advgpu._order import attribute_values

_TABLE_RULE = "a table of labels has a column for each class, of zeros and ones"


@dataclass(frozen=True)
class Labels:
    """The nodes' classes. `classes` has a list of indices into `class_names` for each node."""

    classes: list[list[int]]
    class_names: list[str]
    unknown_nodes: int = 0
    """The number of the file's labelled nodes that were not among the names."""


def as_labels(labels: Any, nodes: Sequence[Any] | None) -> Labels:
    """Takes, for each row, a label, None, a list or set of labels, or a row of zeros and ones.

    The rows may have names, as in a dict or a frame. A string is a networkx graph's attribute.
    """
    if isinstance(labels, Labels):
        return labels
    advice = "for a file of labels, pass read_labels(path, names)"
    if isinstance(labels, os.PathLike) or (isinstance(labels, str) and os.path.isfile(labels)):
        raise InputError(advice)
    if isinstance(labels, str):
        rows = _to_rows(attribute_values(nodes, labels, advice))
    else:
        keys, table = split_names(labels, nodes, "labels")
        rows = _to_rows(table)
        if (positions := find_positions(keys, table, nodes, "labels")) is not None:
            rows = [[] if at is None else rows[at] for at in positions]
    names = list(dict.fromkeys(label for row in rows for label in row))
    if any(isinstance(name, tuple) for name in names):
        raise InputError("a tuple may be (node, label): give each row a label, or a list of them")
    if any(isinstance(name, float) and not name.is_integer() for name in names):
        raise InputError("labels are classes, and these have fractions")
    numeric = all(isinstance(name, Real) for name in names)
    if numeric and min(names, default=0) < 0:
        raise InputError("a negative label may mean a class or none: use None for no label")
    # Sets have no order of their own.
    names.sort(key=None if numeric else str)
    index = {name: number for number, name in enumerate(names)}
    return Labels([sorted({index[label] for label in row}) for row in rows], list(map(str, names)))


def _to_rows(labels: Any) -> list[list[Any]]:
    """Each row's labels, in the order given."""
    if isinstance(labels, Frame):
        rows = _from_frame(labels)
    elif hasattr(labels, "shape"):
        rows = _from_array(labels.toarray() if hasattr(labels, "toarray") else labels)
    elif isinstance(labels, Iterable):
        rows = [plain(row) for row in plain(labels)]
    else:
        raise InputError(f"labels are a list or an array, not {type(labels).__name__}")
    if _is_table(rows):
        return [np.flatnonzero(row).tolist() if _width(row) else [] for row in rows]
    if any(isinstance(row, list) and row.count(0) > 1 for row in rows):
        raise InputError(_TABLE_RULE)
    sets = (row if isinstance(row, list | set | frozenset) else [row] for row in rows)
    return [[label for label in map(plain, row) if not is_missing(label)] for row in sets]


def _width(row: Any) -> int:
    if isinstance(row, list):
        return len(row)
    return 0 if is_missing(row) else 1


def _is_table(rows: list[Any]) -> bool:
    """As lists of classes, equally long rows of zeros and ones would tell no nodes apart."""
    widths = set(map(_width, rows)) - {0}
    if len(widths) != 1 or widths == {1}:
        return False
    return all(value in (0, 1) for row in rows if _width(row) for value in row)


def _from_array(labels: Any) -> list[Any]:
    array = labels if isinstance(labels, np.ma.MaskedArray) else to_numpy(labels)
    if array.ndim == 1 or array.shape[1:] == (1,):
        return [plain(row) for row in array.ravel().tolist()]
    if array.ndim != 2 or not np.isin(array, (0, 1)).all():
        raise InputError(_TABLE_RULE)
    return [set(np.flatnonzero(row).tolist()) for row in array]


def _from_frame(frame: Frame) -> list[Any]:
    if len(frame.columns) == 1:
        return _from_array(frame.columns[0])
    rows: list[set[Any]] = [set() for _ in range(len(frame))]
    for name, column in zip(frame.header, frame.columns, strict=True):
        numbers = to_numbers(name, column, "labels")
        if numbers is None or numbers.ndim != 1 or not np.isin(numbers, (0, 1)).all():
            raise InputError(f"{_TABLE_RULE}, and {name!r} is not such a column")
        for row in np.flatnonzero(numbers):
            rows[row].add(name)
    return rows
