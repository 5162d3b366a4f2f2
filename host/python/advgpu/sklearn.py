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
from advgpu._frames import SAVED_INDEX, is_node_heading, look_up, split_names
from advgpu._graph import Graph, build_graph
from advgpu._options import DeviceOptions, ModelOptions
from advgpu._tables import node_index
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

    X holds the features, and must say which node each row is. A frame does so as it does for
    `train`, by its index or by a column such as `node`. `node_column` gives the name or the place
    of another column, in any table. With `rows_follow_graph`, X has instead a row for each node, in
    the order of `graph.names`.

    `fit` sees only the nodes of X and the edges among them. `transform` applies the encoder to the
    nodes of both tables and the edges among those. It reads `graph` anew, so after
    `set_params(graph=grown)` it embeds the new nodes without training again.

    The other parameters are those of `train`, and None stands for the default. The default model is
    "rwr-gae". After `fit`, `model_` is what `train` returned.
    """

    node_column: str | int | None
    rows_follow_graph: bool

    @_with_options(
        [*(row[0] for row in _core.autoencoder_options()), *DeviceOptions.__annotations__]
    )
    def __init__(
        self,
        graph: Any = None,
        *,
        node_column: str | int | None = None,
        rows_follow_graph: bool = False,
        **options: Unpack[ModelOptions],
    ) -> None:
        self._store(
            graph=graph, node_column=node_column, rows_follow_graph=rows_follow_graph, **options
        )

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
        self.model_ = train(part, features=_named(*self._fitted), **options)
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
        vectors = embed(encoder, part, _named(part.names, features), **self._options(DeviceOptions))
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
        if reset:
            self._node_place = self._choose_place(table, graph)
        if self.rows_follow_graph:
            names, features = _split_in_order(table, graph)
        elif hasattr(table, "iloc"):
            names, features = _split_frame(table, self._node_place, graph)
        else:
            names, features = _split_array(table, self._node_place)
        rows = _find_rows(graph, names)
        _require_repeats_to_agree(rows, names, features)
        return rows, features

    def _choose_place(self, table: Any, graph: Graph) -> int | None:
        """The place of the column that names the nodes, if one does. `transform` uses the same."""
        header, column = list(getattr(table, "columns", ())), self.node_column
        if column is None:
            return (
                _find_node_column(table, graph) if header and not self.rows_follow_graph else None
            )
        if self.rows_follow_graph:
            raise OptionError("give either node_column or rows_follow_graph")
        if column in header:
            return header.index(column)
        if isinstance(column, str) or not -table.shape[1] <= column < table.shape[1]:
            raise OptionError(f"node_column is {column!r}, and X has no such column")
        return int(column % table.shape[1])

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


def _as_names(values: Iterable[Any]) -> list[Any]:
    """A table of features may hold its node numbers as floats."""
    return [int(n) if isinstance(n, float) and n.is_integer() else n for n in map(plain, values)]


def _find_rows(
    graph: Graph, names: Sequence[Any], advice: str = "give set_params a graph that has it"
) -> NDArray[np.int32]:
    try:
        return np.asarray(graph.rows(names))
    except InputError:
        pass
    keys = _as_names(names)
    rows = look_up(graph.names, keys)
    if None in rows:
        raise InputError(f"the graph has no node {keys[rows.index(None)]!r}: {advice}")
    return np.array(rows, np.int32)


def _find_node_column(frame: Any, graph: Graph) -> int | None:
    """Follows `train`, which can tell more from a frame that has all the nodes. Where part of a
    frame could name its nodes in two ways, this refuses it.
    """
    header, index = list(frame.columns), frame.index.tolist()
    names, rest = split_names(frame, graph.names, "features")
    if names is not None and rest.index_name in header and list(names) != index:
        return header.index(rest.index_name)
    for at, name in enumerate(header):
        headed = name == SAVED_INDEX or is_node_heading(name)
        if not headed and at > 0:
            continue
        values = _as_names(frame.iloc[:, at].tolist())
        if not all(isinstance(value, int | str) for value in values):
            continue
        known = len(values) - look_up(graph.names, values).count(None)
        if not (known if headed else known == len(set(values)) == len(values) > 2):
            continue
        if values == index and len(header) > 1:
            return at
        if not is_node_heading(frame.index.name):
            raise InputError(
                f"the nodes of X may be its index or its column {name!r}: give node_column="
                f'{name!r}, or pass X.rename_axis("node") for the index'
            )
    return None


def _split_frame(frame: Any, at: int | None, graph: Graph) -> _NodeTable:
    kept = [place != at and name != SAVED_INDEX for place, name in enumerate(frame.columns)]
    features = frame.iloc[:, kept].reset_index(drop=True)
    if at is not None:
        return _NodeTable(frame.iloc[:, at].tolist(), features)
    names = frame.index.tolist()
    may_count_rows = frame.index.name is None and frame.index.dtype.kind in "iu"
    if may_count_rows and any(
        0 <= number < graph.num_nodes and str(graph.names[number]) != str(number)
        for number in names
    ):
        raise InputError(
            'the index of X may number the rows or name the nodes: pass X.rename_axis("node") if '
            "it names them, or X.set_axis(graph.names) if the rows are in the graph's order"
        )
    return _NodeTable(names, features)


def _split_array(array: Any, at: int | None) -> _NodeTable:
    if at is None:
        raise InputError(
            "X does not say which node each row is. Pass a DataFrame with the nodes as its index, "
            'and keep that through a Pipeline with set_output(transform="pandas"); or add a column '
            "of nodes, and give node_column. If X has all the nodes in the graph's order, and is "
            "never split or shuffled, give rows_follow_graph=True"
        )
    names = array[:, [at]].toarray() if is_sparse(array) else array[:, at]
    rest = array[:, np.arange(array.shape[1]) != at]
    return _NodeTable(names.ravel().tolist(), rest.astype(np.float32))


def _split_in_order(table: Any, graph: Graph) -> _NodeTable:
    if table.shape[0] != graph.num_nodes:
        raise InputError(
            f"rows_follow_graph needs a row for each of the {graph.num_nodes} nodes, and X has "
            f"{table.shape[0]}; to split X, name its rows' nodes instead"
        )
    return _NodeTable(
        graph.names, table.reset_index(drop=True) if hasattr(table, "iloc") else table
    )


def _named(names: list[Any], features: Any) -> Any:
    """The features as `train` takes them. No column of a frame outranks an index called node."""
    return features.set_axis(node_index(names)) if hasattr(features, "iloc") else (names, features)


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

        dense = first.toarray() if is_sparse(first) else first
        named = pandas.DataFrame(dense).set_axis(second.columns, axis=1)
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
