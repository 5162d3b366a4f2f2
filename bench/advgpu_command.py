"""Runs the advgpu command, and finds the public graphs, for the benchmark scripts."""

import argparse
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Argument = str | int | float | Path

RELEASE_BUILD = Path(__file__).resolve().parent.parent / "build" / "release"


@dataclass(frozen=True)
class Command:
    program: Path
    data: Path

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser, needs_data: bool = True) -> None:
        parser.add_argument("--advgpu", type=Path, default=RELEASE_BUILD / "bin" / "advgpu")
        parser.add_argument(
            "--data",
            type=Path,
            default=os.environ.get("ADVGPU_DATA"),
            required=needs_data and "ADVGPU_DATA" not in os.environ,
            help="a folder for each graph, with its edges and labels.tsv (default: ADVGPU_DATA)",
        )

    def __call__(self, *arguments: Argument) -> Json:
        """Raises RuntimeError with the command's message if it fails."""
        line = [str(self.program), *map(str, arguments), "--json"]
        done = subprocess.run(line, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(done.stderr.strip().splitlines()[-1])
        result: Json = json.loads(done.stdout)
        return result

    def edges(self, graph: str) -> Path:
        folder = self.data / graph
        return next(path for pattern in ("edges.tsv*", "*.txt") for path in folder.glob(pattern))

    def labels(self, graph: str) -> Path:
        return self.data / graph / "labels.tsv"
