"""Transformers for scikit-learn 1.6 or later. Only this module imports it.

scikit-learn splits X by rows, so each row of X is a node, and the graph is a parameter.
"""

import copy
import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Self, TypeVar, Unpack

import numpy as np
from numpy.typing import NDArray

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("advgpu.sklearn needs: pip install 'scikit-learn>=1.6'") from error

from advgpu import _core
from advgpu._arrays import Floats, is_sparse, plain, to_numpy
from advgpu._convert import as_graph
from advgpu._core import InputError, OptionError
from advgpu._frames import look_up
from advgpu._graph import Graph, build_graph
from advgpu._options import DeviceOptions, ModelOptions
from advgpu._order import require_known_order
from advgpu._train import Model, embed, train

__all__ = ["FeatureEmbedding", "NodeEmbedding"]

_Init = TypeVar("_Init", bound=Callable[..., None])


def _with_options(names: Iterable[str]) -> Callable[[_Init], _Init]:
    """Spells out a constructor's `**options`, since scikit-learn reads its signature."""

    def spell_out(init: _Init) -> _Init:
        *own, _ = inspect.signature(init).parameters.values()
        added = [inspect.Parameter(n, inspect.Parameter.KEYWORD_ONLY, default=None) for n in names]
        vars(init)["__signature__"] = inspect.Signature(own + added)
        return init

    return spell_out


class _Embedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    graph: Any
    model_: Model

    def _store(self, **given: Any) -> None:
        arguments = inspect.signature(type(self)).bind(**given)
        arguments.apply_defaults()
        for name, value in arguments.arguments.items():
            setattr(self, name, value)

    def _options(self, known: type) -> Any:
        """The parameters that are set, among the keys of a TypedDict."""
        values = ((name, getattr(self, name, None)) for name in known.__annotations__)
        return {name: value for name, value in values if value is not None}

    def _source(self) -> Any:
        if self.graph is None:
            raise OptionError(
                f"give the graph to the constructor, as in {type(self).__name__}(graph); "
                "X has a row for each node"
            )
        return self.graph

    @property
    def _n_features_out(self) -> int:
        return int(self.model_.vectors.shape[1])

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)  # Otherwise `lambda_` would pass for a fitted attribute.

    def __sklearn_clone__(self) -> Self:
        """A search makes a clone for each fit. They share the data, which none of them changes."""
        clone = type(self)(**self.get_params(deep=False))
        if hasattr(self, "_sklearn_output_config"):
            clone._sklearn_output_config = copy.deepcopy(self._sklearn_output_config)
        return clone

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        tags.input_tags.string = True
        return tags


class NodeEmbedding(_Embedding):
    """Turns a column of node names into their vectors, with a model of either family.

    `fit` trains on the whole of `graph`, which is anything that `as_graph` takes, and uses no
    labels. `features` and the other parameters are those of `train`, and None stands for the
    default. After `fit`, `model_` is what `train` returned.
    """

    @_with_options(name for name in ModelOptions.__annotations__ if name != "context_vectors")
    def __init__(
        self, graph: Any = None, *, features: Any = None, **options: Unpack[ModelOptions]
    ) -> None:
        self._store(graph=graph, features=features, **options)

    def fit(self, X: Any = None, y: Any = None) -> Self:
        source = self._source()
        if X is not None:
            _name_column(X)  # A fault in its shape should not wait for the training.
            self.n_features_in_ = 1
        self.model_ = train(source, features=self.features, **self._options(ModelOptions))
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        advice = "fit again on a graph that has it, or use FeatureEmbedding for new nodes"
        return self.model_.vectors[_find_rows(self.model_.graph, _name_column(X), advice)]


class _NodeTable(NamedTuple):
    names: list[Any]
    features: Any
    """A frame with the default index, an array, or a sparse matrix in CSR."""


class FeatureEmbedding(_Embedding):
    """Turns nodes' features into vectors with an autoencoder, which can embed new nodes.

    X holds the features. `node_column` is the name or place of the column that names the nodes. By
    default, that is a frame's column `node` or `id`, or else its index. An array without such a
    column needs a row for each node of `graph`, in order.

    `fit` sees only the nodes of X and the edges among them. `transform` applies the encoder to the
    nodes of both tables and the edges among those. It reads `graph` anew, so after
    `set_params(graph=grown)` it embeds the new nodes without training again.

    The other parameters are those of `train`, and None stands for the default. The default model is
    "rwr-gae". After `fit`, `model_` is what `train` returned.
    """

    @_with_options(
        [*(row[0] for row in _core.autoencoder_options()), *DeviceOptions.__annotations__]
    )
    def __init__(
        self,
        graph: Any = None,
        *,
        node_column: str | int | None = None,
        **options: Unpack[ModelOptions],
    ) -> None:
        self._store(graph=graph, node_column=node_column, **options)

    def fit(self, X: Any, y: Any = None) -> Self:
        options = {"model": "rwr-gae", **self._options(ModelOptions)}
        if options["model"] not in _core.autoencoders:
            raise OptionError(
                f"model is one of {', '.join(_core.autoencoders)}; NodeEmbedding has the others"
            )
        graph = as_graph(self._source())
        given, features = self._read(X, graph, reset=True)
        rows, places = np.unique(given, return_index=True)
        part = _subgraph(graph, rows)
        if not part.num_edges:
            raise InputError(f"no edge joins two of the {len(rows)} nodes in X; fit on more nodes")
        self._fitted = _NodeTable(part.names, _take(features, places))
        self.model_ = train(part, features=tuple(self._fitted), **options)
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        graph = as_graph(self._source())
        asked, features = self._read(X, graph, reset=False)
        # A node that has left the graph gets the row -1. Of a node's two rows, X's comes first.
        fitted = [-1 if row is None else row for row in look_up(graph.names, self._fitted.names)]
        rows, places = np.unique(np.concatenate([asked, fitted]), return_index=True)
        rows, places = rows[rows >= 0], places[rows >= 0]
        part = _subgraph(graph, rows)
        features = _take(_stack(features, self._fitted.features), places)
        encoder: Any = self.model_.encoder
        vectors = embed(encoder, part, (part.names, features), **self._options(DeviceOptions))
        return vectors[np.searchsorted(rows, asked)]

    def _read(self, X: Any, graph: Graph, reset: bool) -> tuple[NDArray[np.int32], Any]:
        """The graph's row for each row of X, and X's features."""
        table = X.to_pandas() if hasattr(X, "to_pandas") else X  # Arrow and Polars
        if not hasattr(table, "iloc"):
            table = table.tocsr() if hasattr(table, "tocsr") else to_numpy(table)
        if table.ndim != 2:
            raise InputError(
                f"X needs a row of features for each node, not the shape {table.shape}"
            )
        validate_data(self, table, reset=reset, skip_check_array=True)
        if hasattr(table, "iloc"):
            names, features = _split_frame(table, self.node_column)
        else:
            names, features = _split_array(table, self.node_column, graph)
        rows = _find_rows(graph, names)
        _require_repeats_to_agree(rows, names, features)
        return rows, features

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _name_column(X: Any) -> list[Any]:
    if isinstance(X, list | tuple | range):  # NumPy would split up a name that is a tuple.
        return [row[0] if isinstance(row, list) and len(row) == 1 else row for row in X]
    column = np.asarray(X, dtype=object) if hasattr(X, "shape") and not is_sparse(X) else None
    if column is None or column.shape[1:] not in ((), (1,)):
        found = f"the shape {X.shape}" if hasattr(X, "shape") else type(X).__name__
        raise InputError(
            f"X must be one column of node names, not {found}: choose that column with a "
            "ColumnTransformer, or use FeatureEmbedding for a table of features"
        )
    return list(column.ravel())


def _find_rows(
    graph: Graph, names: Sequence[Any], advice: str = "give set_params a graph that has it"
) -> NDArray[np.int32]:
    try:
        return np.asarray(graph.rows(names))
    except InputError:
        pass
    # A file's names are text, where pandas has integers and an array of features has floats.
    keys = [int(n) if isinstance(n, float) and n.is_integer() else n for n in map(plain, names)]
    rows = look_up(graph.names, keys)
    if None in rows:
        raise InputError(f"the graph has no node {keys[rows.index(None)]!r}: {advice}")
    return np.array(rows, np.int32)


def _split_frame(frame: Any, node_column: str | int | None) -> _NodeTable:
    header = list(frame.columns)
    if node_column is None and frame.index.name is None:
        headed = (name for name in header if isinstance(name, str) and _core.is_node_column(name))
        node_column = next(headed, None)
    if node_column is None:
        return _NodeTable(frame.index.tolist(), frame.reset_index(drop=True))
    at = header.index(node_column) if node_column in header else _place(node_column, len(header))
    rest = frame.iloc[:, np.arange(len(header)) != at]
    return _NodeTable(frame.iloc[:, at].tolist(), rest.reset_index(drop=True))


def _split_array(array: Any, node_column: str | int | None, graph: Graph) -> _NodeTable:
    height, width = array.shape
    if node_column is not None:
        at = _place(node_column, width)
        names = array[:, [at]].toarray() if is_sparse(array) else array[:, at]
        rest = array[:, np.arange(width) != at]
        return _NodeTable(names.ravel().tolist(), rest.astype(np.float32))
    if height != graph.num_nodes:
        raise InputError(
            f"X has {height} rows for {graph.num_nodes} nodes, and does not say whose they are: "
            "pass a DataFrame with the nodes as its index, and keep that through a Pipeline with "
            'set_output(transform="pandas"); or add a column of nodes, and give node_column'
        )
    require_known_order(array, graph.names, "features")
    return _NodeTable(graph.names, array)


def _place(node_column: str | int, width: int) -> int:
    if isinstance(node_column, str) or not -width <= node_column < width:
        raise OptionError(f"node_column is {node_column!r}, and X has no such column")
    return node_column % width


def _take(features: Any, places: NDArray[np.intp]) -> Any:
    if hasattr(features, "iloc"):
        return features.iloc[places].reset_index(drop=True)
    return features[places]


def _require_repeats_to_agree(rows: NDArray[np.int32], names: list[Any], features: Any) -> None:
    """A resampled table may repeat a node, but the graph has room for only one row of each."""
    _, firsts, groups = np.unique(rows, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(firsts[groups] != np.arange(len(rows)))
    if not repeats.size:
        return
    later, first = (_take(features, at) for at in (repeats, firsts[groups[repeats]]))
    differs = later != first
    if not is_sparse(features):
        differs = differs & ((later == later) | (first == first))  # Two missing values agree.
    if (faulty := np.flatnonzero(differs.sum(axis=1))).size:
        raise InputError(f"X has two different rows for the node {names[repeats[faulty[0]]]!r}")


def _stack(first: Any, second: Any) -> Any:
    """The rows of both, in the form of the second."""
    if hasattr(second, "iloc"):
        import pandas

        named = pandas.DataFrame(first).set_axis(second.columns, axis=1)
        return pandas.concat([named, second], ignore_index=True)
    if is_sparse(second) or is_sparse(first):
        from scipy import sparse

        return sparse.vstack([sparse.csr_array(first), sparse.csr_array(second)], format="csr")
    return np.concatenate([first, second])


def _subgraph(graph: Graph, rows: NDArray[Any]) -> Graph:
    """These nodes, whose rows ascend, and the edges among them."""
    if len(rows) == graph.num_nodes:
        return graph
    numbers = np.full(graph.num_nodes, -1, np.int32)
    numbers[rows] = np.arange(len(rows))
    arcs, weights = numbers[graph._arcs()], graph.csr()[2]
    kept = (arcs >= 0).all(axis=1)
    names = [graph.names[row] for row in rows.tolist()]
    floats = np.empty(0, np.float32) if weights is None else weights[kept]
    return build_graph(names, arcs[kept].view(np.uint32), floats, graph.directed)
