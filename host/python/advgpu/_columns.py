"""Tables with named columns, from pandas, Arrow and Polars, none of which is imported."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from advgpu import _core
from advgpu._arrays import Floats, is_missing, to_floats
from advgpu._core import InputError

# So many rows are transposed at a time, which keeps them in the cache.
_CACHED_ROWS = 1000
# As in a file, a column's different words and numbers are counted up to this many.
_MOST_VALUES = 1000
# A number with a currency or a percent sign is refused, since as a word it would lose its order.
_AMOUNT = re.compile(r"(?=.*[0-9])[-+0-9., ]*[$€£¥%][-+0-9., ]*")


@dataclass(frozen=True)
class Frame:
    header: list[Hashable]
    columns: list[NDArray[Any]]
    index: Sequence[Any] | None = None
    """The rows' names. A range is pandas' default index, which may or may not mean names."""
    index_name: Hashable = None
    block: NDArray[Any] | None = None
    """The columns side by side, if they are numbers of one type. That converts faster."""
    categorical: frozenset[Hashable] = frozenset()
    """The columns that pandas holds as categories, even if those are numbers."""

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else len(self.index or ())

    def select(self, places: Iterable[int]) -> "Frame":
        kept = list(places)
        if kept == list(range(len(self.header))):
            return self
        header, columns = [self.header[at] for at in kept], [self.columns[at] for at in kept]
        return replace(self, header=header, columns=columns, block=None)

    def take(self, rows: Sequence[int]) -> "Frame":
        places = np.array(rows, np.intp)
        if self.block is None:
            columns = [column[places] for column in self.columns]
            return Frame(self.header, columns, categorical=self.categorical)
        block = np.ascontiguousarray(self.block)[places]
        return Frame(self.header, list(block.T), block=block)


def is_frame(value: Any) -> bool:
    """A Series of pandas counts, for its index."""
    return hasattr(value, "iloc") or hasattr(value, "columns")


def to_frame(table: Any) -> Frame:
    if isinstance(table, Frame):
        return table
    if hasattr(table, "iloc"):
        return _from_pandas(table if table.ndim == 2 else table.to_frame())
    if hasattr(table, "column_names"):
        frame = Frame(list(table.column_names), list(map(_from_arrow, table.columns)))
        return _with_saved_index(frame, table.schema.pandas_metadata or {})
    return Frame(list(table.columns), [np.asarray(table[name]) for name in table.columns])


def _from_pandas(table: Any) -> Frame:
    index, rows = table.index, range(len(table))
    default = hasattr(index, "step") and range(index.start, index.stop, index.step) == rows
    types = set(table.dtypes)
    uniform = len(types) == 1 and all(isinstance(t, np.dtype) and t.kind in "biuf" for t in types)
    block = table.to_numpy() if uniform else None
    columns = [np.asarray(column) for _, column in table.items()] if block is None else block.T
    names = rows if default else index.tolist()
    categorical = frozenset(name for name, kind in table.dtypes.items() if kind.name == "category")
    return Frame(list(table.columns), list(columns), names, index.name, block, categorical)


def _from_arrow(column: Any) -> NDArray[Any]:
    # Arrow's own conversion can put one of a dictionary's values in the place of a null.
    return to_column(column.to_pylist()) if column.null_count else np.asarray(column)


def _with_saved_index(frame: Frame, metadata: dict[str, Any]) -> Frame:
    """An Arrow table that came from pandas has the index among its columns, or as a range."""
    saved = metadata.get("index_columns", [])
    if len(saved) == 1 and isinstance(saved[0], dict):
        rows = range(saved[0]["start"], saved[0]["stop"], saved[0]["step"])
        name = saved[0]["name"]
        if len(rows) != len(frame):
            return frame
        if rows == range(len(frame)):
            return frame if name is None else replace(frame, index=rows, index_name=name)
        return replace(frame, index=list(rows), index_name=name)
    places = [at for at, name in enumerate(frame.header) if name in saved]
    if len(places) == 1:
        name = str(frame.header[places[0]])
        frame = replace(
            frame,
            index=frame.columns[places[0]].tolist(),
            index_name=None if name.startswith("__index_level_") else name,
        )
    elif places:
        levels = (frame.columns[at].tolist() for at in places)
        frame = replace(frame, index=list(zip(*levels, strict=True)))
    return frame.select(at for at in range(len(frame.header)) if at not in places)


def to_column(cells: Sequence[Any]) -> NDArray[Any]:
    """One object in each place, even where the cells are lists."""
    return np.fromiter(cells, object, len(cells))


def to_numbers(name: Hashable, column: NDArray[Any], what: str) -> NDArray[Any] | None:
    """A column as numbers, with NaN for a missing one, or None for words. Lists give a matrix."""
    if column.dtype.kind in "biuf":
        return column
    if column.dtype.kind in "mM":
        return None
    cells = [np.nan if _is_blank(cell) else cell for cell in column.tolist()]
    try:
        return np.array(cells, np.float64)
    except (TypeError, ValueError):
        pass
    words = [cell for cell in cells if not _is_numeric(cell)]
    if len(words) == sum(cell is not np.nan for cell in cells):
        return None
    fault = f"{words[0]!r} among its numbers" if words else "lists of several lengths"
    raise InputError(f"the column {name!r} of the {what} has {fault}")


def _is_blank(cell: Any) -> bool:
    return not hasattr(cell, "__len__") and is_missing(cell)


def _is_numeric(cell: Any) -> bool:
    try:
        np.array(cell, np.float64)
    except (TypeError, ValueError):
        return False
    return True


def holds_words(column: NDArray[Any]) -> bool:
    """Whether words outnumber the rest, in cells and in different values, as in a file."""
    if column.dtype.kind not in "OU":
        return False
    cells = [cell for cell in column.tolist() if not _is_gap(cell)]
    texts = Counter(cell for cell in cells if isinstance(cell, str))
    words = {text for text in texts if not _is_numeric(text) and _days(text) is None}
    words = {word for word in words if not _AMOUNT.fullmatch(word)}
    if 2 * sum(texts[word] for word in words) <= len(cells):
        return False
    return len(words) >= min(len(set(map(str, cells)) - words), _MOST_VALUES)


def to_levels(column: NDArray[Any]) -> list[str]:
    """Each value as a file would spell it, and "" for a missing one."""
    if column.dtype.kind == "M":
        column = np.datetime_as_string(column, unit="auto")
    texts = ["" if _is_blank(cell) else str(cell) for cell in column.tolist()]
    levels = {text: _core.category_of(text) for text in set(texts)}
    return [levels[text] for text in texts]


def to_feature_numbers(name: Hashable, column: NDArray[Any], trained: bool) -> NDArray[Any]:
    """Turns dates into days and gaps into NaN, in a column that is no category.

    An encoder that was `trained` on this column's numbers can take no word in it.
    """
    if column.dtype.kind in "mM":
        # A file has no type for durations, but they too are days.
        since = column - np.datetime64(0, "D") if column.dtype.kind == "M" else column
        return np.asarray(since / np.timedelta64(1, "D"))
    if column.dtype.kind not in "OU" or column.ndim > 1 or (not trained and holds_words(column)):
        return column
    cells = [np.nan if _is_gap(cell) else cell for cell in column.tolist()]
    days = [_days(cell) for cell in cells]
    present = [at for at, cell in enumerate(cells) if cell is not np.nan]
    dates = sum(day is not None for day in days)
    texts = [at for at in present if isinstance(cells[at], str)]
    words = [at for at in texts if days[at] is None and not _is_numeric(cells[at])]
    dated = 2 * dates > len(present) - len(words)
    odd = [at for at in present if (days[at] is None) == dated] or words
    if not odd:
        return np.array(days, np.float64) if dated else to_column(cells)
    cure = "if that stands for a gap, replace it by None"
    if _AMOUNT.fullmatch(str(cells[odd[0]])):
        cure = "turn the column into plain numbers"
    other = (
        "the encoder takes no categories in this column"
        if trained
        else "if the column holds categories, give it pandas' type 'category'"
    )
    raise InputError(
        f"the column {name!r} of the features has {cells[odd[0]]!r} among its "
        f"{'dates' if dated else 'numbers'}; {cure}; {other}"
    )


def _is_gap(cell: Any) -> bool:
    return not _core.category_of(cell.strip()) if isinstance(cell, str) else _is_blank(cell)


def _days(cell: Any) -> float | None:
    if isinstance(cell, timedelta):
        return cell / timedelta(days=1)
    return _core.days_of(str(cell)) if isinstance(cell, str | date | np.datetime64) else None


def numeric_columns(
    frame: Frame, what: str, wanted: Sequence[str] = ()
) -> tuple[Frame, list[Hashable]]:
    """The columns of numbers, and the names of those that a file of features would lose too.

    Those hold words, or a class that would leak into any score. One that is `wanted` is no class.
    """
    converted = [
        to_numbers(name, column, what)
        for name, column in zip(frame.header, frame.columns, strict=True)
    ]
    numbers = {at: column for at, column in enumerate(converted) if column is not None}
    places = list(numbers)
    found = _core.class_columns([str(frame.header[at]) for at in places])
    classes = [places[at] for at in found if str(frame.header[places[at]]) not in wanted]
    words = [at for at in range(len(converted)) if at not in numbers]
    left_out = [frame.header[at] for at in words + classes]

    header: list[Hashable] = []
    columns: list[NDArray[Any]] = []
    for at, column in numbers.items():
        if at not in classes:
            name = frame.header[at]
            parts = column.reshape(len(column), math.prod(column.shape[1:])).T
            header += [name] if column.ndim == 1 else [f"{name}[{i}]" for i in range(len(parts))]
            columns.extend(parts)
    return Frame(header, columns, block=None if left_out else frame.block), left_out


def to_matrix(frame: Frame, what: str, names: Sequence[Any] | None, gaps: bool = False) -> Floats:
    """For a frame of numbers, whose rows have these names. With `gaps`, a value may be NaN."""
    if not frame.columns:
        raise InputError(f"the {what} have no column of numbers that is not a class")
    with np.errstate(over="ignore"):
        matrix = _side_by_side(frame)
    faults = np.isinf(matrix) if gaps else ~np.isfinite(matrix)
    if faults.any():
        row, at = np.argwhere(faults)[0].tolist()
        fault = "no value" if np.isnan(matrix[row, at]) else "a value beyond float32's range"
        place = f"the node {names[row]!r}" if names and row < len(names) else f"row {row}"
        raise InputError(f"the column {frame.header[at]!r} of the {what} has {fault} for {place}")
    return matrix


def _side_by_side(frame: Frame) -> Floats:
    if frame.block is not None:
        return to_floats(frame.block, "columns", 2)
    matrix = np.empty((len(frame), len(frame.columns)), np.float32)
    for first in range(0, len(frame), _CACHED_ROWS):
        rows = slice(first, first + _CACHED_ROWS)
        matrix[rows].T[:] = [column[rows] for column in frame.columns]
    return matrix
