import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeAlias

Callback: TypeAlias = Callable[[float, float | None], object]

_WIDTH = 24
_QUIET_SECONDS = 1.0


@contextmanager
def reporter(progress: bool | Callback | None) -> Iterator[Callback | None]:
    """The caller's function, or a bar on stderr.

    By default a terminal or notebook gets a bar, once the work has taken a second.
    """
    delay = _QUIET_SECONDS if progress is None else 0
    if progress is None:
        progress = _is_watched()
    if callable(progress) or not progress:
        yield progress if callable(progress) else None
        return
    start = time.monotonic()
    shown = False

    def show(fraction: float, loss: float | None) -> None:
        nonlocal shown
        seconds = time.monotonic() - start
        if seconds < delay:
            return
        line = f"[{'#' * int(fraction * _WIDTH):{_WIDTH}}] {fraction:4.0%}"
        if 0 < fraction < 1:
            line += f"  {seconds * (1 / fraction - 1):.0f} s left"
        if loss is not None:
            line += f"  loss {loss:.3f}"
        shown = True
        _write(f"\r{line:64}")

    try:
        yield show
    finally:
        if shown:
            _write("\n")


def _is_watched() -> bool:
    with suppress(OSError, ValueError):
        return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return False


def _write(text: str) -> None:
    """A full, closed or missing stderr must not cost a run its result."""
    if sys.stderr is not None:
        with suppress(OSError, ValueError):
            print(text, end="", file=sys.stderr, flush=True)
