from collections.abc import Hashable, Iterable
from typing import Any, Unpack, cast

from advgpu import _core
from advgpu._arrays import Floats, Path, to_floats, to_text
from advgpu._checkpoint import Checkpoint
from advgpu._labels import as_labels
from advgpu._options import LayoutOptions


def layout(vectors: Any, **options: Unpack[LayoutOptions]) -> Floats:
    """x and y for each row, on a map that keeps each near its nearest neighbours."""
    return cast(Floats, _core.layout(to_floats(vectors, "vectors", 2), dict(options)))


def write_report(
    path: Path,
    names: Iterable[Hashable],
    vectors: Any,
    *,
    labels: Any = None,
    checkpoint: Checkpoint | None = None,
    title: str | None = None,
    **options: Unpack[LayoutOptions],
) -> None:
    """Writes one HTML page with that map, and a checkpoint's loss curves and iAdvT directions."""
    found = None if labels is None else as_labels(labels)
    _core.write_report(
        path,
        to_text(names),
        to_floats(vectors, "vectors", 2),
        (found.classes, found.class_names) if found else None,
        checkpoint._core if checkpoint else None,
        {"title": title, **options},
    )
