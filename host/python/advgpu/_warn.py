import inspect
import warnings


def warn(message: str) -> None:
    """Warns at the line that called the package, however deep inside it this is."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)
