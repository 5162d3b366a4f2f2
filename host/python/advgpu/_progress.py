import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Callback: TypeAlias = Callable[[float, float | None], object]

_WIDTH = 24


@contextmanager
def reporter(progress: bool | Callback | None) -> Iterator[Callback | None]:
    """The caller's function, or a bar on stderr. By default a terminal or notebook gets one."""
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if callable(progress) or not progress:
        yield progress if callable(progress) else None
        return
    start = time.monotonic()

    def show(fraction: float, loss: float | None) -> None:
        line = f"[{'#' * int(fraction * _WIDTH):{_WIDTH}}] {fraction:4.0%}"
        if 0 < fraction < 1:
            line += f"  {(time.monotonic() - start) * (1 / fraction - 1):.0f} s left"
        if loss is not None:
            line += f"  loss {loss:.3f}"
        print(f"\r{line:64}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        print(file=sys.stderr)
