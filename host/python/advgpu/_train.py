import os
from collections.abc import Hashable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Unpack, cast

from advgpu import _core
from advgpu._arrays import Floats, Path, to_examples, to_floats, to_numpy, to_text
from advgpu._convert import graph_for
from advgpu._core import InputError, OptionError, OutputError
from advgpu._device import load_vendor_libraries, on_gpu, to_host
from advgpu._evaluate import Split
from advgpu._features import to_features
from advgpu._files import write_vectors
from advgpu._frames import find_positions, split_names, to_vectors
from advgpu._graph import Graph
from advgpu._inputs import Version, check_output, note_input, versions
from advgpu._options import DeviceOptions, ModelOptions, TrainOptions, from_json
from advgpu._order import remember_names
from advgpu._progress import Callback, reporter
from advgpu._tables import vector_frame


@dataclass(frozen=True, eq=False)
class Model:
    """What `train` returns."""

    graph: Graph
    vectors: Floats = field(repr=False)
    """A row for each of `names`. With `keep_on_device` on a GPU, it is a DLPack array there."""
    options: dict[str, Any]
    """The options with their chosen defaults. Passing them to `train` repeats the run exactly."""
    history: list[dict[str, float]] = field(repr=False)
    epoch: int
    """The epoch that the vectors are from, counted from 1."""
    device: str
    context_vectors: Floats | None = field(default=None, repr=False)
    encoder: _core.Encoder | None = field(default=None, repr=False)
    """The trained encoder, if the model is an autoencoder that had features."""
    warm_nodes: int = 0
    """The number of nodes that started from `init`."""
    dropped_nodes: int = 0
    """The number of nodes in `init` that the graph does not have."""
    _init_files: frozenset[Version] = field(default=frozenset(), repr=False)
    validation_auc: float | None = None
    """The AUC of `vectors` on `valid`. With kept features, `history` has only the layers'."""
    feature_summary: str = field(default="", repr=False)
    """Lines that say how an autoencoder scaled the columns of its features."""

    def __post_init__(self) -> None:
        for table in (self.vectors, self.context_vectors):
            remember_names(table, self.graph._names)

    def __reduce__(self) -> tuple[Any, ...]:
        values = (getattr(self, each.name) for each in fields(self))
        return Model, tuple(to_numpy(value) if on_gpu(value) else value for value in values)

    @property
    def names(self) -> list[Any]:
        return self.graph.names

    def vector(self, name: Hashable) -> Floats:
        """One node's row of `vectors`. If they are on a GPU, it is a copy in host memory."""
        row = self.graph.rows([name]).item()
        return to_host(self.vectors, row) if on_gpu(self.vectors) else self.vectors[row]

    def to_frame(self) -> Any:
        """A copy of the vectors as a pandas DataFrame, with the nodes' names as its index."""
        return vector_frame(self.names, to_numpy(self.vectors))

    def save(self, path: Path) -> None:
        """Writes the names and the vectors, as `write_vectors` does."""
        if versions(path) & self._init_files:
            raise OptionError(f"saving to '{path}' would replace init; give another path")
        write_vectors(path, self.names, self.vectors)


class CheckpointError(OutputError):
    """Training finished, but its last checkpoint could not be written."""

    result: Model
    """What `train` would have returned."""


def train(
    graph: Any,
    *,
    init: Any = None,
    features: Any = None,
    valid: tuple[Any, Any] | Split | None = None,
    progress: bool | Callback | None = None,
    **options: Unpack[TrainOptions],
) -> Model:
    """Learns a vector for each node of `graph`, which is anything that `as_graph` takes.

    The options are those of `advgpu train --help`, with underscores: `--clean-epochs` is
    `clean_epochs`, and `--lambda` is `lambda_`.

    `init` gives vectors to start from. A file, a Model, a DataFrame or a pair (names, vectors) is
    matched to the nodes by name. A plain array needs a row for every node.

    Only autoencoders take `features` and `valid`. `features` is a table with a row for each node,
    or the names of node attributes; for PyG's Data the default is its `x`. `valid` is a Split, or
    a pair of held-out edges and non-edges.

    `progress` turns the bar on or off. If it is a function, it is called with the fraction done and
    the last loss. Ctrl-C, or an exception in that function, saves any checkpoint and then stops.
    """
    source, graph = graph, graph_for(graph, options)
    given = dict(options)
    autoencoder = _is_autoencoder(options)
    checkpoint = options.get("checkpoint")
    if checkpoint is not None or init is not None:
        to_text(graph.names)  # They are matched as text, so no two may read the same.
    if checkpoint is not None:
        check_output(checkpoint, "a model")
    if autoencoder and init is not None:
        raise OptionError("init is not an option of an autoencoder")
    if not autoencoder and (features is not None or valid is not None):
        raise OptionError(f"features and valid need a model among {', '.join(_core.autoencoders)}")

    init_files = versions(init) if isinstance(init, str | os.PathLike) else frozenset()
    with reporter(progress) as report:
        if autoencoder:
            held_out = valid.valid if isinstance(valid, Split) else valid
            edges, non_edges = to_examples(
                ([], []) if held_out is None else held_out, graph.num_nodes, graph._names
            )
            scaled = options.get("scale_features")
            scaled = options.get("preset") != "paper" if scaled is None else scaled
            rows = to_features(features, source, graph, scaled=scaled)
            load_vendor_libraries(options)
            result = _core.train_autoencoder(
                graph._core_for(options), given, report, rows, edges, non_edges
            )
        else:
            result = _core.train(
                graph._core_for(options), given, report, _to_warm_start(init, graph, checkpoint)
            )
    if checkpoint is not None:
        note_input(checkpoint, "a model")
    resolved = from_json(result.pop("options"))
    fault = result.pop("checkpoint_fault", None)
    model = Model(graph, options=resolved, _init_files=init_files, **result)
    if fault is not None:
        error = CheckpointError(
            "training finished, and its Model is this error's .result, but the checkpoint was not "
            f"written: {fault}"
        )
        error.result = model
        raise error
    return model


def embed(
    encoder: _core.Encoder, graph: Any, features: Any = None, **options: Unpack[DeviceOptions]
) -> Floats:
    """Embeds any graph whose features have the columns that the encoder was trained on.

    Columns that have names are matched to the encoder's by name.
    """
    if not isinstance(encoder, _core.Encoder):
        raise InputError(
            f"an Encoder is needed, not {type(encoder).__name__}: read_encoder gives one, and so "
            "does model.encoder after an autoencoder was trained with features"
        )
    source, graph = graph, graph_for(graph, options)
    rows = to_features(features, source, graph, encoder, scaled=encoder.scales_features)
    if rows.is_empty:
        raise InputError("an encoder needs features")
    load_vendor_libraries(options)
    vectors = cast(Floats, _core.embed(encoder, graph._core_for(options), rows, dict(options)))
    remember_names(vectors, graph._names)
    return vectors


class MemoryNeed(NamedTuple):
    """Upper bounds in bytes. `working` is on the device that trains, and `host` is in addition."""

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
    **options: Unpack[ModelOptions],
) -> MemoryNeed:
    """Returns the memory that `train` would need. `feature_entries` is for sparse features only."""
    size = dict(num_nodes=num_nodes, num_edges=num_edges, directed=directed, weighted=weighted)
    features = dict(feature_columns=feature_columns, feature_entries=feature_entries)
    return MemoryNeed(
        *_core.memory_needed({**size, **features, **options}, _is_autoencoder(options))
    )


def _is_autoencoder(options: ModelOptions) -> bool:
    model = options.get("model")
    if model not in (None, *_core.skip_grams, *_core.autoencoders):
        choices = ", ".join(_core.skip_grams + _core.autoencoders)
        raise OptionError(f"model cannot be {model!r}; it is one of {choices}")
    return model in _core.autoencoders


def _to_warm_start(init: Any, graph: Graph, checkpoint: Path | None) -> object:
    if init is None:
        return None
    if isinstance(init, str | os.PathLike):
        if checkpoint and (
            os.path.realpath(checkpoint) == os.path.realpath(init)
            or versions(checkpoint) & versions(init)
        ):
            raise OptionError("checkpoint would replace init; give it another path")
        return init
    if isinstance(init, Model):
        return to_text(init.names), to_floats(init.vectors, "init", 2)
    pair = isinstance(init, list | tuple) and len(init) == 2
    index, table = split_names(tuple(init) if pair else init, graph.names, "init")
    if isinstance(index, range) and len(index) != graph.num_nodes:
        index = list(index)  # There are too few or too many rows to be the graph's.
    if not isinstance(index, list):
        find_positions(index, table, graph.names, "init")
    names = index if isinstance(index, list) else graph.names
    vectors = to_vectors(table, "init", names)
    if len(vectors) != len(names):
        raise InputError(
            f"init has {len(vectors)} rows for {len(names)} nodes; pass (names, vectors)"
        )
    return to_text(names), vectors
