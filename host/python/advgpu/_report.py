from collections.abc import Hashable, Iterable
from typing import Any, Unpack, cast

from advgpu import _core
from advgpu._arrays import Floats, Path, plain, to_text
from advgpu._checkpoint import Checkpoint
from advgpu._frames import align_rows, named_rows
from advgpu._inputs import check_output
from advgpu._labels import as_labels
from advgpu._options import LayoutOptions


def layout(vectors: Any, **options: Unpack[LayoutOptions]) -> Floats:
    """Returns x and y for each vector, on a map that keeps it near its nearest neighbours."""
    return cast(Floats, _core.layout(named_rows(vectors)[1], dict(options)))


def write_report(
    path: Path,
    names: Iterable[Hashable],
    vectors: Any,
    *,
    labels: Any = None,
    checkpoint: Checkpoint | Path | None = None,
    title: str | None = None,
    **options: Unpack[LayoutOptions],
) -> None:
    """Writes one HTML page with a map of the vectors, as `layout` makes it.

    `labels` colour the nodes. `checkpoint` adds the loss curves and any iAdvT directions.
    """
    nodes = names if isinstance(names, list) else list(plain(names))
    found = None if labels is None else as_labels(labels, nodes)
    if checkpoint is not None and not isinstance(checkpoint, Checkpoint):
        checkpoint = Checkpoint(checkpoint)
    _core.write_report(
        check_output(path, "a report"),
        to_text(nodes),
        align_rows(vectors, list(nodes), "vectors"),
        (found.classes, found.class_names) if found else None,
        checkpoint._core if checkpoint else None,
        {"title": title, **options},
    )
