import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from advgpu._arrays import is_missing, plain, to_numpy
from advgpu._core import InputError
from advgpu._frames import find_positions, is_pandas

_TABLE_RULE = "a table of labels has a column for each class, of zeros and ones"


@dataclass(frozen=True)
class Labels:
    """For each row, its indices into `class_names`."""

    classes: list[list[int]]
    class_names: list[str]
    unknown_nodes: int = 0
    """Labelled nodes of a file that were not among the names."""


def as_labels(labels: Any, nodes: Sequence[Any] | None) -> Labels:
    """Takes, for each row, a label, None, a list or set of labels, or a row of zeros and ones."""
    if isinstance(labels, Labels):
        return labels
    if isinstance(labels, Mapping):
        raise InputError("labels go in row order: pass [labels.get(name) for name in names]")
    if isinstance(labels, str | os.PathLike):
        raise InputError("for a file of labels, pass read_labels(path, names)")
    rows = _to_rows(labels)
    if is_pandas(labels):
        rows = [[] if at is None else rows[at] for at in find_positions(labels, nodes, "labels")]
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
    if hasattr(labels, "shape"):
        rows = _from_array(labels.toarray() if hasattr(labels, "toarray") else labels)
    elif isinstance(labels, Iterable):
        rows = [plain(row) for row in labels]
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
    classes = list(getattr(labels, "columns", range(array.shape[1])))
    return [{classes[at] for at in np.flatnonzero(row)} for row in array]
