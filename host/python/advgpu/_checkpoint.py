from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from advgpu import _core
from advgpu._arrays import Floats, Path, Rows, find_rows, plain, to_pairs
from advgpu._columns import is_frame, to_frame
from advgpu._core import InputError
from advgpu._inputs import note_input
from advgpu._options import from_json


class Influence(NamedTuple):
    """One direction of an iAdvT perturbation. A positive weight moves towards that node."""

    node: str
    weight: float
    distance: float


class Explanation(NamedTuple):
    """A node's perturbations as a target and as a context, with the strongest directions first."""

    as_target: list[Influence]
    as_context: list[Influence]


class Checkpoint:
    """The model file that `train(checkpoint=...)` or the command wrote.

    It holds the names as text, so 7 and "7" are the same node.
    """

    def __init__(self, path: Path) -> None:
        self._core = _core.Checkpoint(note_input(path, "a model"))
        self.names: list[str] = self._core.names()
        self.options = from_json(self._core.options())
        self.history: list[dict[str, float]] = self._core.history()
        self.finished: bool = self._core.finished()
        tables: tuple[Floats, Floats, Floats] = self._core.tables()
        self.vectors, self.targets, self.contexts = tables

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names)}

    def _rows(self, names: Iterable[Hashable]) -> Rows:
        return find_rows(self._index, (str(plain(name)) for name in names))

    def score(self, pairs: Any = None, *, rows: Any = None) -> Floats:
        """Returns a link score for each pair. Give `pairs` of names, or `rows` of row numbers."""
        if (pairs is None) == (rows is None):
            raise InputError("give either pairs of names, or rows=")
        if rows is None:
            rows = self._pair_rows(pairs)
        return cast(Floats, self._core.score(to_pairs(rows, len(self.names))))

    def _pair_rows(self, pairs: Any) -> Rows:
        # The package's own arrays of rows have this type.
        if isinstance(pairs, np.ndarray) and pairs.dtype == np.int32:
            numbers = np.unique(pairs).tolist()
            if any(self._index.get(str(number)) != number for number in numbers):
                raise InputError("these may be rows: pass them as rows=, or names as a list")
        if is_frame(pairs):
            pairs = list(zip(*map(plain, to_frame(pairs).columns), strict=True))
        listed = plain(pairs)
        ends = [plain(pair) for pair in listed] if isinstance(listed, Iterable) else [listed]
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in ends):
            raise InputError("give a list of pairs of names, such as [(a, b)]")
        return self._rows(end for pair in ends for end in pair).reshape(-1, 2)

    def explain(self, node: Hashable) -> Explanation:
        """Returns the neighbours that perturb this node. The model needs `adversary="iadvt"`."""
        as_target, as_context = self._core.explain(self._rows([node]).item())
        return Explanation([Influence(*i) for i in as_target], [Influence(*i) for i in as_context])
