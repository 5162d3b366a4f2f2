from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, NamedTuple, cast

from advgpu import _core
from advgpu._arrays import Floats, Path, Rows, find_rows, plain
from advgpu._inputs import note_input
from advgpu._options import from_json
from advgpu._pairs import pair_rows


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
        return cast(Floats, self._core.score(pair_rows(pairs, rows, len(self.names), self._rows)))

    def explain(self, node: Hashable) -> Explanation:
        """Returns the neighbours that perturb this node. The model needs `adversary="iadvt"`."""
        as_target, as_context = self._core.explain(self._rows([node]).item())
        return Explanation([Influence(*i) for i in as_target], [Influence(*i) for i in as_context])
