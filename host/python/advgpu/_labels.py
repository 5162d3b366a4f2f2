import os
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from advgpu._arrays import is_missing, to_numpy
from advgpu._core import InputError


@dataclass(frozen=True)
class Labels:
    """For each row, its indices into `class_names`."""

    classes: list[list[int]]
    class_names: list[str]
    unknown_nodes: int = 0
    """Labelled nodes of a file that were not among the names."""


def as_labels(labels: Any) -> Labels:
    """Takes, for each row, a label, None, a list or set of labels, or an array's zeros and ones."""
    if isinstance(labels, Labels):
        return labels
    if isinstance(labels, Mapping):
        raise InputError("labels go in row order: pass [labels.get(name) for name in names]")
    if isinstance(labels, str | os.PathLike):
        raise InputError("for a file of labels, pass read_labels(path, names)")
    if hasattr(labels, "shape"):
        labels = _from_array(labels.toarray() if hasattr(labels, "toarray") else labels)
    rows = [row if isinstance(row, list | set | frozenset) else [row] for row in labels]
    rows = [[_plain(label) for label in row if not is_missing(_plain(label))] for row in rows]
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


def _plain(label: Any) -> Any:
    """A tensor of one element hashes by its identity, so each would be a class of its own."""
    return label.item() if hasattr(label, "item") else label


def _from_array(labels: Any) -> list[Any]:
    array = to_numpy(labels)
    if array.ndim == 1 or array.shape[1:] == (1,):
        return list(array.ravel().tolist())
    if array.ndim != 2 or not np.isin(array, (0, 1)).all():
        raise InputError("a table of labels has a column for each class, of zeros and ones")
    return [np.flatnonzero(row).tolist() for row in array]
