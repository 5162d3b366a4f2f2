"""Brings an autoencoder's features to the graph's rows and to the encoder's columns."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from advgpu import _core
from advgpu._arrays import is_sparse, to_entries, to_floats, to_numpy, to_text
from advgpu._columns import Frame, numeric_columns, to_column, to_matrix
from advgpu._convert import is_pyg_data
from advgpu._core import InputError
from advgpu._frames import locate_rows, without_words_or_classes
from advgpu._graph import Graph
from advgpu._order import attribute_values


class Features(NamedTuple):
    matrix: object
    """None, a file's features, a dense array, or (columns, offsets, indices, values)."""
    column_names: list[str]


def to_features(
    features: Any, source: Any, graph: Graph, encoder: _core.Encoder | None = None
) -> Features:
    """`source` is what the graph was made from."""
    if features is None and is_pyg_data(source):
        features = getattr(source, "x", None)
    if features is None:
        return Features(None, [])
    if isinstance(features, _core.FileFeatures):
        if features.graph is not graph._core and features.graph.names() != to_text(graph.names):
            raise InputError("these features were read for a graph with other nodes")
        return Features(features, [])
    if isinstance(features, os.PathLike) or (
        isinstance(features, str) and os.path.isfile(features)
    ):
        raise InputError("for a file of features, call read_graph_and_features")
    listed = [features] if isinstance(features, str) else features
    if isinstance(listed, list | tuple) and listed and all(isinstance(n, str) for n in listed):
        return _from_frame(_attributes(listed, source, graph), graph, encoder)

    table, positions = locate_rows(features, graph.names, "features")
    if isinstance(table, Frame):
        table = table if positions is None else table.take(positions)
        wanted = encoder.feature_names if encoder else []
        return _from_frame(without_words_or_classes(table, "features", wanted), graph, encoder)
    if is_sparse(table):
        return Features(_compress(table, positions), [])
    rows = to_floats(table, "features", 2)
    return Features(rows if positions is None else rows[positions], [])


def _attributes(names: Sequence[str], source: Any, graph: Graph) -> Frame:
    columns = []
    for name in names:
        if is_pyg_data(source) and getattr(source, name, None) is not None:
            columns.append(to_numpy(getattr(source, name)))
            if len(columns[-1]) != graph.num_nodes:
                raise InputError(f"the attribute {name!r} does not have a row for each node")
            continue
        advice = "for a file of features, call read_graph_and_features"
        values = attribute_values(graph.names, name, advice)
        lacking = [node for node, value in zip(graph.names, values, strict=True) if value is None]
        if lacking:
            raise InputError(f"the node {lacking[0]!r} has no attribute {name!r}")
        columns.append(to_column(values))
    numbers, left_out = numeric_columns(Frame(list(names), columns), "features")
    if left_out:
        raise InputError(
            f"the attribute {left_out[0]!r} holds words or a class; leave it out of the features, "
            "or store it as numbers under another name"
        )
    return numbers


def _from_frame(frame: Frame, graph: Graph, encoder: _core.Encoder | None) -> Features:
    if encoder is not None:
        frame = frame.select(_match_columns(list(map(str, frame.header)), encoder.feature_names))
    names = list(map(str, frame.header))
    matrix = to_matrix(frame, "features", graph.names)
    return Features(matrix, [] if names == _numbered(names) else names)


def _numbered(names: list[str]) -> list[str]:
    """What pandas calls so many columns that have no names."""
    return list(map(str, range(len(names))))


def _match_columns(names: list[str], wanted: list[str]) -> Sequence[int]:
    """The place of each column that the encoder was trained on."""
    unnamed = names == _numbered(names) and set(names) != set(wanted)
    if unnamed or names == wanted:
        return range(len(names))
    if not wanted:
        if set(names) == set(_numbered(names)):
            raise InputError(
                "the features' columns are numbered in another order, and the encoder's have no "
                "names: pass features.sort_index(axis=1), or features.to_numpy() for this order"
            )
        return range(len(names))
    missing, extra = Counter(wanted) - Counter(names), Counter(names) - Counter(wanted)
    if missing:
        raise InputError(
            f"the encoder was trained with the column {next(iter(missing))!r}, "
            "which the features lack"
        )
    if extra:
        raise InputError(
            f"the encoder was not trained with the column {next(iter(extra))!r}; "
            "pass features[encoder.feature_names]"
        )
    places = {name: at for at, name in enumerate(names)}
    if len(places) < len(names):
        raise InputError(f"several columns are named {Counter(names).most_common(1)[0][0]!r}")
    return [places[name] for name in wanted]


def _compress(matrix: Any, positions: list[int] | None) -> tuple[Any, ...]:
    rows, columns, values = to_entries(matrix)
    height, width = matrix.shape
    offsets = np.searchsorted(rows, np.arange(height + 1))
    if positions is not None:
        starts, lengths = offsets[positions], np.diff(offsets)[positions]
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        entries = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
        columns, values = columns[entries], values[entries]
    return (
        width,
        offsets.astype(np.uint64),
        columns.astype(np.uint32),
        to_floats(values, "features", 1),
    )
