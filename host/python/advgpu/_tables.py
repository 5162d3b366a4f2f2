"""Results as pandas' frames. pandas is imported only when one is asked for."""

import importlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from advgpu._arrays import Floats


def _pandas() -> Any:
    try:
        return importlib.import_module("pandas")
    except ImportError as error:
        raise ImportError("to_frame needs pandas: pip install pandas") from error


def node_index(names: Sequence[Any]) -> Any:
    """Holds the names as they are. Left alone, pandas would make 1 a float beside 2.5, and turn
    tuples into levels.
    """
    one_type = isinstance(names, range) or set(map(type, names)) in ({int}, {str})
    return _pandas().Index(
        names, dtype=None if one_type else object, name="node", tupleize_cols=False
    )


def vector_frame(names: Sequence[Any], vectors: Floats) -> Any:
    """The columns are named as in a CSV file of vectors."""
    columns = [f"d{column}" for column in range(vectors.shape[1])]
    return _pandas().DataFrame(vectors, node_index(names), columns, copy=True)


def pair_frame(
    columns: Mapping[str, NDArray[Any]],
    node_names: Sequence[Any] | None,
    neighbor_names: Sequence[Any] | None,
) -> Any:
    """The columns `node` and `neighbor` hold rows, which become names where those are known."""
    frame = _pandas().DataFrame({name: np.asarray(column) for name, column in columns.items()})
    for heading, names in (("node", node_names), ("neighbor", neighbor_names)):
        rows = frame[heading].to_numpy(np.int64)
        frame[heading] = (
            rows if names is None else node_index(names).take(rows).to_series(frame.index)
        )
    return frame
