"""What a contender in the parts `rivals` and `time_to_score` is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.suite.part import Part, Skipped

DIM = 128
SPACE = "\x01"  # Stands for one within a name, for a peer that splits its lines at spaces.
# The budgets, in epochs or walks from each node, at which the score is looked at.
BUDGETS = [1, 2, 3, 4, 6, 8, 10, 14, 20, 30, 40, 60, 80]


@dataclass(frozen=True)
class Attempt:
    seconds: float
    pairs: float  # Positive ones.
    settings: str
    peak_bytes: int | None = None  # If it ran in another process.


@dataclass(frozen=True)
class Race:
    part: Part
    edges: Path

    def __post_init__(self) -> None:
        if self.part.args.directed:
            raise Skipped("the peers are compared on undirected graphs")

    @property
    def vectors(self) -> Path:
        """Where each attempt leaves its vectors."""
        return self.part.folder / "vectors.npy"

    def plain_edges(self) -> Path:
        """The peers read only bare edge lists, and the two sides of a split are that."""
        folder = self.part.folder
        self.part.advgpu("split", self.edges, "-o", folder)
        sides = [(folder / name).read_bytes() for name in ("train.tsv", "test-pos.tsv")]
        (folder / "plain.tsv").write_bytes(b"".join(sides))
        return folder / "plain.tsv"

    def save(self, names: Sequence[str], vectors: Any) -> None:  # noqa: ANN401
        import numpy

        numpy.save(self.vectors, vectors)
        self.vectors.with_suffix(".names.txt").write_text("".join(f"{name}\n" for name in names))


def window_pairs(length: int, window: int) -> int:
    """The ordered pairs of one walk."""
    return window * (2 * length - window - 1)
