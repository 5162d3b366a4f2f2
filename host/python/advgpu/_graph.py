from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from advgpu import _core
from advgpu._arrays import Floats, Rows, find_rows
from advgpu._order import mark_rows

HostGraph: TypeAlias = _core.Graph
AnyGraph: TypeAlias = _core.Graph | _core.GpuGraph


class Graph:
    """A graph, from `read_graph` or one of the `from_` functions."""

    def __init__(self, core: AnyGraph, names: Sequence[Any] | None = None) -> None:
        self._built = core
        self._names = names
        self.num_nodes: int = core.num_nodes
        self.num_edges: int = core.num_edges
        self.self_loops: int = core.self_loops
        self.directed: bool = core.directed
        self.weighted: bool = core.weighted
        self.device = core.device if isinstance(core, _core.GpuGraph) else "cpu"
        """Where it was built and lies: "cpu", or the GPU that held its edges, as "cuda:0"."""
        self.reading = ""
        """One line that says how the graph's file or frame was read."""

    def __repr__(self) -> str:
        reading = f", reading={self.reading!r}" if self.reading else ""
        return (
            f"Graph(num_nodes={self.num_nodes}, num_edges={self.num_edges}, "
            f"directed={self.directed}, weighted={self.weighted}{reading})"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        arcs, weights = self._arcs(), self.csr()[2]
        names = self.names if self._names is None else self._names
        floats = np.empty(0, np.float32) if weights is None else weights
        state = {"self_loops": self.self_loops, "reading": self.reading}
        return build_graph, (names, arcs.view(np.uint32), floats, self.directed), state

    @cached_property
    def _core(self) -> HostGraph:
        """The graph in host memory. One on a GPU is copied when a call first needs that."""
        return self._built.to_host() if isinstance(self._built, _core.GpuGraph) else self._built

    def _core_for(self, options: Mapping[str, Any]) -> AnyGraph:
        """The graph where it lies, unless the options ask for another processor."""
        stays = str(options.get("device") or "auto") in ("auto", "cuda", self.device)
        return self._built if stays else self._core

    @cached_property
    def names(self) -> list[Any]:
        """The nodes' names in row order: a file's strings, networkx's nodes, or numbers."""
        if self._names is None:
            return self._core.names()
        return self._names if isinstance(self._names, list) else list(self._names)

    @cached_property
    def _index(self) -> dict[Any, int]:
        return {name: row for row, name in enumerate(self.names)}

    @property
    def total_weight(self) -> float:
        return self._core.total_weight

    def rows(self, names: Iterable[Hashable]) -> Rows:
        """Returns the rows of these nodes. An array of names, such as pairs, keeps its shape."""
        if isinstance(names, np.ndarray | np.generic):
            rows = find_rows(self._index, names.ravel()).reshape(names.shape)
        else:
            rows = find_rows(self._index, names)
        return mark_rows(rows, self._names)

    def csr(self) -> tuple[NDArray[np.uint64], Rows, Floats | None]:
        """Returns read-only offsets, neighbours and weights. Undirected edges go both ways."""
        offsets, neighbors, weights = self._core.csr()
        return offsets, mark_rows(neighbors, self._names), weights

    def edges(self) -> Rows:
        """Returns each edge once, as a pair of rows."""
        arcs = self._arcs()
        return mark_rows(arcs if self.directed else arcs[arcs[:, 0] < arcs[:, 1]], self._names)

    def _arcs(self) -> Rows:
        offsets, targets, _ = self._core.csr()
        degrees = np.diff(offsets).astype(np.int64)
        sources = np.repeat(np.arange(self.num_nodes, dtype=np.int32), degrees)
        return np.column_stack([sources, targets])


def build_graph(
    names: Sequence[Any], pairs: NDArray[np.uint32], weights: Floats, directed: bool
) -> Graph:
    texts = [] if isinstance(names, range) else [str(name) for name in names]
    return Graph(_core.build_graph(len(names), texts, pairs, weights, directed), names)


class PlantedOptions(TypedDict, total=False):
    nodes: int
    communities: int
    degree: float
    mixing: float
    seed: int


def generate_planted(**options: Unpack[PlantedOptions]) -> tuple[Graph, Rows]:
    """Returns a random graph with known communities, and each node's community."""
    core, community = _core.generate_planted(dict(options))
    return Graph(core, range(core.num_nodes)), community
