"""Brings what users pass to the exact arrays that the library takes, or names the fault."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from advgpu._core import InputError
from advgpu._device import on_gpu, to_host
from advgpu._order import require_rows_not_names

Path: TypeAlias = str | os.PathLike[str]
Floats: TypeAlias = NDArray[np.float32]
Rows: TypeAlias = NDArray[np.int32]

MAX_NODES = 2**31 - 1


def is_sparse(value: Any) -> bool:
    """SciPy's or PyTorch's."""
    is_tensor = hasattr(value, "to_sparse_coo")
    return hasattr(value, "tocsr") or (is_tensor and str(value.layout).startswith("torch.sparse"))


def to_numpy(value: Any) -> NDArray[Any]:
    if hasattr(value, "to_sparse_coo"):  # PyTorch
        value = value.detach().cpu().to_dense()
        if value.is_floating_point() and not str(value.dtype).startswith("torch.float"):
            value = value.float()  # NumPy has no bfloat16.
    if on_gpu(value):
        return to_host(value)
    if isinstance(value, np.ma.MaskedArray) and value.mask.any():
        raise InputError("the array has masked values; drop them or fill them in")
    try:
        return np.asarray(value)
    except (TypeError, ValueError) as error:
        raise InputError(f"this is not an array with rows of one length: {error}") from None


def to_entries(matrix: Any) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """A matrix's rows, columns and values, each place once and in row order."""
    if len(matrix.shape) != 2:
        raise InputError(f"a matrix is 2-dimensional, not of shape {tuple(matrix.shape)}")
    if hasattr(matrix, "tocsr"):
        canonical = matrix.tocsr(copy=True)
        canonical.sum_duplicates()
        entries = canonical.tocoo(copy=False)
        return entries.row, entries.col, entries.data
    if is_sparse(matrix) and not matrix.dense_dim():
        entries = matrix.detach().cpu().to_sparse_coo().coalesce()
        rows, columns = to_numpy(entries.indices())
        return rows, columns, to_numpy(entries.values())
    array = to_numpy(matrix)
    rows, columns = array.nonzero()
    return rows, columns, array[rows, columns]


def to_floats(value: Any, what: str, ndim: int) -> Floats:
    array = to_numpy(value)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{what} must be real numbers, not {array.dtype}")
    if array.ndim != ndim:
        raise InputError(f"{what} must be {ndim}-dimensional, not of shape {array.shape}")
    return np.require(array, np.float32, ["C", "A"])


def to_rows(array: NDArray[Any], nodes: int) -> NDArray[np.uint32]:
    """Checks the range first, since a cast would wrap round to another node."""
    if array.size == 0:
        return array.astype(np.uint32)
    if array.dtype.kind == "f":  # As numpy.loadtxt gives them.
        if np.isnan(array).any():
            raise InputError("a node number is missing (NaN)")
        if (broken := array != np.floor(array)).any():
            raise InputError(f"node numbers must be whole, and one is {array[broken][0]}")
        if array.max() >= 2.0 ** (np.finfo(array.dtype).nmant + 1):
            raise InputError(f"{array.dtype} cannot tell such large node numbers apart")
    elif array.dtype.kind not in "iu":
        raise InputError(f"node numbers must be integers, not {array.dtype}")
    for row in (array.min().item(), array.max().item()):
        if not 0 <= row < nodes:
            raise InputError(f"node number {row} is not from 0 to {nodes - 1}")
    return np.ascontiguousarray(array, np.uint32)


def require_pairs(array: NDArray[Any]) -> NDArray[Any]:
    if array.size == 0:
        return array.reshape(0, 2)
    if array.ndim != 2 or array.shape[1] != 2:
        hint = ""
        if array.ndim == 2 and array.shape[0] == 2:
            hint += "; transpose an edge_index"
        if array.ndim == 2 and array.shape[1] == 3:
            hint += "; give two columns, and pass any weights apart"
        raise InputError(f"pairs of nodes have the shape (n, 2), not {array.shape}{hint}")
    return array


def to_pairs(value: Any, nodes: int, names: Sequence[Any] | None = None) -> NDArray[np.uint32]:
    pairs = require_pairs(to_numpy(value))
    require_rows_not_names(value, pairs, names, "pairs")
    return to_rows(pairs, nodes)


def to_examples(
    value: Any, nodes: int, names: Sequence[Any] | None = None
) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise InputError("give the edges and the non-edges, as two (n, 2) arrays of rows")
    return to_pairs(value[0], nodes, names), to_pairs(value[1], nodes, names)


def plain(value: Any) -> Any:
    """Python's own value. A tensor hashes by its identity, so it would equal no name or label."""
    if hasattr(value, "to_pylist"):  # Arrow
        return value.to_pylist()
    return value.tolist() if hasattr(value, "tolist") else value


def find_rows(index: Mapping[Any, int], names: Iterable[Hashable]) -> Rows:
    names = plain(names)
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise InputError(f"give a list of names, such as [{names!r}]")
    try:
        return np.fromiter((index[plain(name)] for name in names), np.int32)
    except TypeError as error:
        raise InputError(f"this cannot be a node's name: {error}") from None
    except KeyError as error:
        (name,) = error.args
        hint = f", but one is named {str(name)!r}" if str(name) in index else ""
        raise InputError(f"no node is named {name!r}{hint}") from None


def to_text(names: Iterable[Hashable]) -> list[str]:
    """The names as files hold them."""
    texts = [str(name) for name in plain(names)]
    if len(set(texts)) < len(texts):
        raise InputError(f"a file would name several nodes {Counter(texts).most_common(1)[0][0]!r}")
    return texts


def is_missing(value: Any) -> bool:
    """None, NaN, or pandas' NA, whose comparisons are neither true nor false."""
    equal = value == value
    return value is None or not isinstance(equal, bool | np.bool_) or not equal
