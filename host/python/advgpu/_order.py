"""Keeps arrays from being matched to the wrong nodes.

If a graph's nodes are numbers and do not ascend, row 5 of a user's array may belong to node 5 or
to the sixth node. Nothing in the array tells which, so such an array is refused.
"""

import itertools
import weakref
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from advgpu._core import InputError


class Nodes(list[Any]):
    """A graph's names in row order, with what their source said of them."""

    shuffled: bool = False
    """Whether they are numbers, in an order that neither ascends nor was chosen by the user."""
    attributes: Sequence[Mapping[Any, Any]] | None = None
    """Each node's attributes in a networkx graph."""

    def __getstate__(self) -> dict[str, bool]:
        return {"shuffled": self.shuffled}  # Attributes may be large, or impossible to pickle.


def as_met(names: Iterable[Any]) -> Nodes:
    """Names in the order in which their source happened to meet them."""
    nodes = Nodes(names)
    numbers = list(itertools.takewhile(lambda number: number is not None, map(_number, nodes)))
    nodes.shuffled = len(numbers) == len(nodes) and numbers != sorted(numbers)
    return nodes


def _number(name: Any) -> Any:
    if isinstance(name, str):
        return int(name) if name.isdecimal() and len(name) < 20 else None
    whole = isinstance(name, int | Integral) or (isinstance(name, float) and name.is_integer())
    return name if whole else None


def is_shuffled(names: Sequence[Any] | None) -> bool:
    return isinstance(names, Nodes) and names.shuffled


def attribute_values(names: Sequence[Any] | None, attribute: str, advice: str) -> list[Any]:
    """Each node's value, or None. `advice` is for a user who meant something else by the word."""
    if not isinstance(names, Nodes) or names.attributes is None:
        raise InputError(
            f"only a networkx graph has node attributes like {attribute!r}, and a pickled Graph "
            f"loses them; {advice}"
        )
    if not any(attribute in own for own in names.attributes):
        raise InputError(f"no node has the attribute {attribute!r}; {advice}")
    return [own.get(attribute) for own in names.attributes]


_names_by_array: dict[int, Sequence[Any]] = {}


def remember_names(array: Any, names: Sequence[Any] | None) -> None:
    """Lets a result that is passed back without its Model be known for what it is."""
    if names and is_shuffled(names) and isinstance(array, np.ndarray):
        _names_by_array[id(array)] = names
        weakref.finalize(array, _names_by_array.pop, id(array), None)


def remembered_names(array: Any) -> Sequence[Any] | None:
    return _names_by_array.get(id(array))


def require_known_order(table: Any, names: Sequence[Any], what: str) -> None:
    """For a table whose rows have no names."""
    if is_shuffled(names) and remembered_names(table) != names:
        raise InputError(
            f"{_describe(names)}, so the rows of the {what} may follow either order: pass "
            f"(sorted(graph.names, key=int), {what}) if they follow the numbers, or "
            f"(graph.names, {what}) if they follow the graph"
        )


class KnownRows(np.ndarray[Any, np.dtype[np.int32]]):
    """Rows that the package gave out. Indexing and joining them keeps the mark."""

    __array_priority__ = 1

    def __array_wrap__(self, array: Any, *_: Any) -> Any:
        return array if array.ndim else array[()]  # What is computed from them is plain.


def mark_rows(rows: Any, names: Any) -> NDArray[np.int32]:
    """Lets these rows be passed back, where other numbers would be refused."""
    marked = is_shuffled(names) and isinstance(rows, np.ndarray)
    return cast(NDArray[np.int32], rows.view(KnownRows) if marked else rows)


def require_rows_not_names(
    given: Any, rows: NDArray[Any], names: Sequence[Any] | None, what: str
) -> None:
    """`rows` is what the user has `given`, as a plain array. One of the KnownRows is an int32."""
    if names is None or not is_shuffled(names) or isinstance(given, KnownRows | np.int32):
        return
    if rows.dtype.kind not in "iuf":
        return
    places = {int(name): row for row, name in enumerate(names)}
    numbers = np.unique(rows).tolist()
    if all(n in places for n in numbers) and any(places[n] != n for n in numbers):
        raise InputError(
            f"{_describe(names)}, so the {what} may be nodes or rows: pass "
            f"graph.rows(numpy.array({what})) if they are nodes, or "
            f"graph.rows(numpy.take(graph.names, {what})) if they are rows"
        )


def _describe(names: Sequence[Any]) -> str:
    start = ", ".join(map(str, names[:4]))
    return f"the nodes are numbers in another order than the graph's rows ({start}, ...)"
