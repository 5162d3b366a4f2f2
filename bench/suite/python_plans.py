"""An epoch of planned calls from Python, against the same epoch inside `train`.

Both draw their own samples. A call takes one step, on int64 ids that it checks. `train` measures
the loss of few steps, so `plan` measures none, and `with_loss` measures all.
Run as: python -m bench.suite.python_plans
"""

import argparse
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from bench.advgpu_command import Json
from bench.suite.part import Part, check, timing

DIM, ROUNDS = 128, 3
TILES: Json = {"window": 5, "radius": 0.15, "rate": 0.1}
PAIRS: Json = {"batch": 1024, "epsilon": 0.5, "rate": 0.001}
# These short walks keep an epoch of pairs to a second or two.
PAIR_WALKS: Json = {"length": 3, "window": 1}


class Epochs:
    def __init__(self, part: Part) -> None:
        import advgpu

        self.part, self.package, self.kernels = part, advgpu, advgpu.kernels
        self.nodes = part.by_scale(20_000, 200_000, 200_000)
        self.tile_batch = self.nodes // 250
        self.graph, _ = advgpu.generate_planted(nodes=self.nodes, communities=10, degree=10)
        self.context = self.kernels.Context(part.device, threads=part.threads)
        self.prepared = self.kernels.PreparedGraph(self.context, self.graph)

    def tables(self, deviation: float = 0, columns: int = DIM) -> list[Any]:
        import numpy as np

        values = np.random.default_rng(1).standard_normal((2, self.nodes, columns), "f")
        return [self.kernels.matrix(self.context, deviation * side) for side in values]

    def seconds(self, work: Callable[[], object]) -> float:
        start = self.part.clock()
        work()
        self.context.wait()
        return self.part.clock() - start

    def planned_tiles(self, size: Json) -> float:
        sampler = self.kernels.SampleTilesPlan(self.context, self.prepared)
        plan = self.kernels.TileStepPlan(self.context, batch=self.tile_batch, **size, **TILES)
        shape = (self.tile_batch, self.kernels.TILE_COLUMNS)
        tiles = self.kernels.zeros(self.context, shape, "int64")
        tables, squares = self.tables(1 / DIM), self.tables(columns=1)

        def epoch() -> None:
            for _ in range(self.nodes // self.tile_batch):
                sampler.run(tiles)
                plan.run(tiles, tables, squares)

        return self.checked_seconds(epoch, squares[0])

    def planned_pairs(self, size: Json) -> float:
        sampler = self.kernels.SamplePairsPlan(self.context, self.prepared, **PAIR_WALKS)
        scaler = self.kernels.AdaptiveScalesPlan(self.context, self.prepared)
        plan = self.kernels.PairStepPlan(self.context, **size, **PAIRS)
        pairs = self.kernels.zeros(self.context, (PAIRS["batch"], 3), "int64")
        scales = self.kernels.zeros(self.context, PAIRS["batch"])
        tables, first, second = self.tables(1 / DIM), self.tables(), self.tables()

        def epoch() -> None:
            for _ in range(sampler.epoch_runs(PAIRS["batch"])):
                sampler.run(pairs)
                scaler.run(pairs, scales)
                plan.run(pairs, tables, first, second, scales=scales)

        return self.checked_seconds(epoch, second[0])

    def checked_seconds(self, epoch: Callable[[], None], squares: Any) -> float:  # noqa: ANN401
        seconds = self.seconds(epoch)
        check(self.kernels.to_numpy(squares).any(axis=1).mean() > 0.99, "some rows took no step")
        return seconds

    def trained(self, kind: str, epochs: int) -> float:
        options: Any = {"dim": DIM, "epochs": epochs, "clean_epochs": 0, "start": "random"}
        options |= {"device": self.part.device, "threads": self.part.threads, "progress": False}
        if kind == "tiles":
            options |= TILES | {"batch": self.tile_batch, "raw": True}
        else:
            options |= PAIRS | PAIR_WALKS | {"preset": "paper"}
        return self.seconds(lambda: self.package.train(self.graph, **options))

    def compare(self, kind: str) -> dict[str, float]:
        """The contenders take turns, and each keeps its best round."""
        planned = self.planned_tiles if kind == "tiles" else self.planned_pairs
        sizes = [{"nodes": self.nodes, "dim": DIM, "measure_loss": on} for on in (False, True)]
        rounds = [
            (self.trained(kind, 1), self.trained(kind, 3), *map(planned, sizes))
            for _ in range(ROUNDS)
        ]
        one, three, plan, with_loss = map(min, zip(*rounds, strict=True))
        return {"train": (three - one) / 2, "plan": plan, "with_loss": with_loss}


def main() -> None:
    part = Part(argparse.ArgumentParser(description=__doc__))
    epochs = cache(lambda: Epochs(part))
    compare = cache(lambda kind: epochs().compare(kind))

    def row(kind: str, who: str) -> Json:
        return timing(compare(kind)[who], 1, "epochs") | {"peak_bytes": None}

    for kind in ("tiles", "pairs"):
        for who in ("train", "plan", "with_loss"):
            part.measure(f"python_plans/{kind}/{who}", partial(row, kind, who))


if __name__ == "__main__":
    main()
