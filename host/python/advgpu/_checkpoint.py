import operator
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from advgpu import _core
from advgpu._arrays import Floats, Path, find_rows, require_pairs, to_numpy, to_pairs, to_rows
from advgpu._options import from_json


class Influence(NamedTuple):
    """One direction of an iAdvT perturbation. A positive weight moves towards that node."""

    node: str
    weight: float
    distance: float


class Explanation(NamedTuple):
    """The strongest directions come first."""

    as_target: list[Influence]
    as_context: list[Influence]


class Checkpoint:
    """The model file that `train(checkpoint=...)` or the command wrote.

    Its calls take a string as a node's name, and an integer as its row.
    """

    def __init__(self, path: Path) -> None:
        self._core = _core.Checkpoint(path)
        self.names: list[str] = self._core.names()
        self.options = from_json(self._core.options())
        self.history: list[dict[str, float]] = self._core.history()
        self.finished: bool = self._core.finished()
        tables: tuple[Floats, Floats, Floats] = self._core.tables()
        self.vectors, self.targets, self.contexts = tables

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names)}

    def score(self, pairs: Any) -> Floats:
        """A link score for each of (n, 2) pairs, from the target and context tables."""
        array = require_pairs(to_numpy(pairs))
        if array.dtype.kind in "OTU":
            array = find_rows(self._index, np.asarray(pairs, object).flat).reshape(-1, 2)
        return cast(Floats, self._core.score(to_pairs(array, len(self.names))))

    def explain(self, node: str | int) -> Explanation:
        """The neighbours that make up a node's perturbation, after `adversary="iadvt"`."""
        row = find_rows(self._index, [node])[0] if isinstance(node, str) else operator.index(node)
        as_target, as_context = self._core.explain(to_rows(np.array([row]), len(self.names)).item())
        return Explanation([Influence(*i) for i in as_target], [Influence(*i) for i in as_context])
