import os
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Unpack, cast

import numpy as np

from advgpu import _core
from advgpu._arrays import Floats, Path, to_floats, to_pairs, to_text
from advgpu._convert import as_graph
from advgpu._core import InputError, OptionError
from advgpu._files import write_vectors
from advgpu._graph import Graph
from advgpu._options import DeviceOptions, TrainOptions, from_json
from advgpu._progress import Callback, reporter


@dataclass(frozen=True, eq=False)
class Model:
    """What `train` returns."""

    graph: Graph
    vectors: Floats = field(repr=False)
    """A row for each of `names`. With `keep_on_device` on a GPU, it is a DLPack array there."""
    options: dict[str, Any]
    """Resolved: `train(graph, **options)` gives the same bytes."""
    history: list[dict[str, float]] = field(repr=False)
    epoch: int
    """That the vectors are from, counted from 1."""
    device: str
    context_vectors: Floats | None = field(default=None, repr=False)
    encoder: _core.Encoder | None = field(default=None, repr=False)
    """An autoencoder's, if it had features."""

    @property
    def names(self) -> list[Any]:
        return self.graph.names

    def vector(self, name: Hashable) -> Floats:
        """One node's row of `vectors`."""
        return cast(Floats, self.vectors[self.graph.rows([name])[0]])

    def save(self, path: Path) -> None:
        """Writes the names and the vectors, as `write_vectors` does."""
        write_vectors(path, self.names, self.vectors)


def train(
    graph: Any,
    *,
    init: Path | Model | tuple[Any, Any] | None = None,
    features: Any = None,
    valid: tuple[Any, Any] | None = None,
    progress: bool | Callback | None = None,
    **options: Unpack[TrainOptions],
) -> Model:
    """Embeds the nodes of anything that `as_graph` takes. The options are the command's.

    `init` starts the nodes that it names from a file's, a Model's or (names, vectors)'s rows.
    An autoencoder takes `features`, with a row for each node, and `valid`, held-out edges and
    non-edges. `progress` turns the bar on or off, or is called with the fraction done and the last
    loss. Ctrl-C, or an exception in that call, stops training once any checkpoint is saved.
    """
    graph = as_graph(graph)
    given = dict(options)
    autoencoder = _is_autoencoder(options)
    checkpoint = options.get("checkpoint")
    if checkpoint is not None or init is not None:
        to_text(graph.names)  # They are matched as text, so no two may read the same.
    if autoencoder and init is not None:
        raise OptionError("init is not an option of an autoencoder")
    if not autoencoder and (features is not None or valid is not None):
        raise OptionError(f"features and valid need a model among {', '.join(_core.autoencoders)}")

    with reporter(progress) as report:
        if autoencoder:
            held_out = ([], []) if valid is None else valid
            edges, non_edges = (to_pairs(pairs, graph.num_nodes) for pairs in held_out)
            rows = _to_features(features, graph)
            result = _core.train_autoencoder(graph._core, given, report, rows, edges, non_edges)
        else:
            result = _core.train(graph._core, given, report, _to_warm_start(init, checkpoint))
    return Model(graph, options=from_json(result.pop("options")), **result)


def embed(
    encoder: _core.Encoder, graph: Any, features: Any, **options: Unpack[DeviceOptions]
) -> Floats:
    """The vectors of any graph whose features have the columns that the encoder was trained on."""
    if features is None:
        raise InputError("an encoder needs features")
    graph = as_graph(graph)
    rows = _to_features(features, graph)
    return cast(Floats, _core.embed(encoder, graph._core, rows, dict(options)))


class MemoryNeed(NamedTuple):
    """Upper bounds in bytes: on the device that trains, and on the host beside that."""

    working: int
    host: int


def memory_needed(
    num_nodes: int,
    num_edges: int,
    *,
    directed: bool = False,
    weighted: bool = False,
    feature_columns: int | None = None,
    feature_entries: int | None = None,
    **options: Unpack[TrainOptions],
) -> MemoryNeed:
    """What `train` would take. Give `feature_entries` only for sparse features."""
    size = dict(num_nodes=num_nodes, num_edges=num_edges, directed=directed, weighted=weighted)
    features = dict(feature_columns=feature_columns, feature_entries=feature_entries)
    return MemoryNeed(
        *_core.memory_needed({**size, **features, **options}, _is_autoencoder(options))
    )


def _is_autoencoder(options: TrainOptions) -> bool:
    model = options.get("model")
    if model not in (None, *_core.skip_grams, *_core.autoencoders):
        choices = ", ".join(_core.skip_grams + _core.autoencoders)
        raise OptionError(f"model cannot be {model!r}; it is one of {choices}")
    return model in _core.autoencoders


def _to_warm_start(init: Path | Model | tuple[Any, Any] | None, checkpoint: Path | None) -> object:
    if init is None:
        return None
    if isinstance(init, str | os.PathLike):
        if checkpoint and os.path.realpath(checkpoint) == os.path.realpath(init):
            raise OptionError("checkpoint would replace init; give it another path")
        return init
    names, vectors = (init.names, init.vectors) if isinstance(init, Model) else init
    return to_text(names), to_floats(vectors, "init's vectors", 2)


def _to_features(features: Any, graph: Graph) -> object:
    if features is None:
        return None
    if isinstance(features, _core.FileFeatures):
        if features.graph is not graph._core and features.graph.names() != to_text(graph.names):
            raise InputError("these features were read for a graph with other nodes")
        return features
    if not hasattr(features, "tocsr"):
        return to_floats(features, "features", 2)
    rows = features.tocsr(copy=True)
    rows.sum_duplicates()
    values = to_floats(rows.data, "features", 1)
    return rows.shape[1], rows.indptr.astype(np.uint64), rows.indices.astype(np.uint32), values
