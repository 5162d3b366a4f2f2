"""Brings what users pass to the exact arrays that the library takes, or names the fault."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from advgpu._core import InputError

Path: TypeAlias = str | os.PathLike[str]
Floats: TypeAlias = NDArray[np.float32]
Rows: TypeAlias = NDArray[np.int32]

MAX_NODES = 2**31 - 1
_DLPACK_CUDA = 2


def on_gpu(value: Any) -> bool:
    return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] == _DLPACK_CUDA


def to_numpy(value: Any) -> NDArray[Any]:
    if hasattr(value, "detach"):  # PyTorch
        value = value.detach().cpu()
    if on_gpu(value):
        raise InputError("this needs an array in host memory, and got one on a GPU")
    return np.asarray(value)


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
        if (array != np.floor(array)).any():
            raise InputError("node numbers must be whole; weights go in an array of their own")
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
        raise InputError(
            f"pairs of nodes have the shape (n, 2), not {array.shape}; "
            "transpose an edge_index, and pass any weights apart"
        )
    return array


def to_pairs(value: Any, nodes: int) -> NDArray[np.uint32]:
    return to_rows(require_pairs(to_numpy(value)), nodes)


def find_rows(index: Mapping[Any, int], names: Iterable[Hashable]) -> Rows:
    if isinstance(names, str):
        raise InputError(f"give a list of names, such as [{names!r}]")
    try:
        return np.fromiter((index[name] for name in names), np.int32)
    except KeyError as error:
        (name,) = error.args
        hint = f", but one is named {str(name)!r}" if str(name) in index else ""
        raise InputError(f"no node is named {name!r}{hint}") from None


def to_text(names: Iterable[Hashable]) -> list[str]:
    """The names as files hold them."""
    texts = [str(name) for name in names]
    if len(set(texts)) < len(texts):
        raise InputError(f"a file would name several nodes {Counter(texts).most_common(1)[0][0]!r}")
    return texts


def is_missing(value: Any) -> bool:
    """None, NaN, or pandas' NA, whose comparisons are neither true nor false."""
    equal = value == value
    return value is None or not isinstance(equal, bool | np.bool_) or not equal
