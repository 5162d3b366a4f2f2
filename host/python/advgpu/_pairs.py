"""Takes the pairs of nodes that are to be scored, by name or by row."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from advgpu._arrays import Rows, plain, to_pairs
from advgpu._columns import is_frame, to_frame
from advgpu._core import InputError

Finder: TypeAlias = Callable[[Iterable[Hashable]], Rows]


def pair_rows(
    pairs: Any, rows: Any, nodes: int, find: Finder, names: Sequence[Any] | None = None
) -> NDArray[np.uint32]:
    """`find` gives the rows of some names."""
    if (pairs is None) == (rows is None):
        raise InputError("give either pairs of names, or rows=")
    if rows is not None:
        return to_pairs(rows, nodes, names)
    # The package's own arrays of rows have this type.
    if isinstance(pairs, np.ndarray) and pairs.dtype == np.int32 and not _are_own_rows(pairs, find):
        raise InputError("these may be rows: pass them as rows=, or names as a list")
    if is_frame(pairs):
        pairs = list(zip(*map(plain, to_frame(pairs).columns), strict=True))
    listed = plain(pairs)
    ends = [plain(pair) for pair in listed] if isinstance(listed, Iterable) else [listed]
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in ends):
        raise InputError("give a list of pairs of names, such as [(a, b)]")
    return to_pairs(find(end for pair in ends for end in pair).reshape(-1, 2), nodes)


def _are_own_rows(names: NDArray[Any], find: Finder) -> bool:
    numbers = np.unique(names).tolist()
    with suppress(InputError):
        return bool(find(numbers).tolist() == numbers)
    return False
