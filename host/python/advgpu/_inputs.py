"""Keeps an output from replacing a file that the process has read as something else.

Arrays and lists cannot say which file they came from, so the files themselves are remembered.
"""

import os
import re
import stat
from typing import Literal, TypeAlias

from advgpu._arrays import Path
from advgpu._core import InputError, OptionError

Content: TypeAlias = Literal[
    "a graph", "features", "labels", "pairs", "vectors", "a model", "a report", "a ranking"
]
Version: TypeAlias = tuple[int, int, int, int]

_contents: dict[Version, Content] = {}


def versions(path: Path, stream: str = "/dev/stdin") -> frozenset[Version]:
    """What tells a file from any other and from its later self, whichever path leads to it.

    The path "-" stands for `stream`, which a shell may have redirected to a file.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a path is needed, not {type(path).__name__}")
    file = stream if os.fspath(path) == "-" else os.fspath(path)
    files = {file, re.sub(r"\.npy(\.gz)?$", ".names.txt", file, flags=re.IGNORECASE)}
    found = (os.stat(each) for each in files if os.path.exists(each))
    return frozenset(
        (s.st_dev, s.st_ino, s.st_size, s.st_mtime_ns) for s in found if stat.S_ISREG(s.st_mode)
    )


def note_input(path: Path, content: Content) -> Path:
    _contents.update(dict.fromkeys(versions(path), content))
    return path


def check_output(path: Path, content: Content) -> Path:
    for version in versions(path, "/dev/stdout"):
        if (held := _contents.get(version, content)) != content:
            raise OptionError(
                f"writing {content} to '{path}' would replace {held} there; give another path"
            )
    return path
