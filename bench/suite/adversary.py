"""Micro F1 at 10% labels with the adversary and without, as random edges are added to a graph."""

import argparse
import random
import statistics
from functools import partial
from pathlib import Path

from bench.advgpu_command import Argument, Json
from bench.peers.race import Race
from bench.peers.rivals import SMALL_GRAPHS, SPLITS
from bench.suite.part import Part, run_timed, timing

# The edges that are added, as a share of the graph's own, and the options for training.
CASES: dict[str, tuple[float, list[Argument]]] = {
    "clean": (0, []),
    "added:20%": (0.2, []),
    "added:50%": (0.5, []),
    "unsmoothed": (0, ["--smoothing", 0]),
}


def with_random_edges(race: Race, share: float, seed: int) -> Path:
    """Each new edge joins two nodes that are drawn uniformly, and had no edge between them."""
    lines = race.plain_edges().read_text().splitlines()
    edges = {tuple(sorted(line.split("\t"))) for line in lines}
    nodes = sorted({node for edge in edges for node in edge})
    draws, wanted = random.Random(seed), round((1 + share) * len(edges))
    while len(edges) < wanted:
        edges.add(tuple(sorted(draws.sample(nodes, 2))))
    path = race.part.folder / "noisy.tsv"
    path.write_text("".join(f"{source}\t{target}\n" for source, target in sorted(edges)))
    return path


def compare(part: Part, graph: Path, labels: Path, share: float, options: list[Argument]) -> Json:
    """Both runs of a seed get the same graph and splits. The time is that with the adversary."""
    race = Race(part, graph)
    scores: dict[str, list[float]] = {"none": [], "advt": []}
    for seed in range(1, part.by_scale(2, 3, 5) + 1):
        edges = with_random_edges(race, share, seed)
        for adversary, found in scores.items():
            done = run_timed(
                *(part.advgpu.program, "train", edges, "-o", race.vectors, *options),
                *("--adversary", adversary, "--seed", seed, *part.processor),
            )
            found.append(part.micro_f1(race.vectors, labels, SPLITS))
    gains = [advt - none for advt, none in zip(scores["advt"], scores["none"], strict=True)]
    figures = {adversary: statistics.mean(found) for adversary, found in scores.items()}
    figures |= {"gain": statistics.mean(gains), "gain_deviation": statistics.stdev(gains)}
    return timing(part.seconds_of(done), 1, "runs") | figures | {"peak_bytes": done.peak_bytes}


def main() -> None:
    part = Part(argparse.ArgumentParser(description=__doc__))
    public = [
        name for name in SMALL_GRAPHS if part.has_public_graph(name) and part.scale != "smoke"
    ]
    graphs = {name: (part.advgpu.edges(name), part.advgpu.labels(name)) for name in public}
    for name, (edges, labels) in (graphs or {"planted": part.planted(300)}).items():
        for case, (share, options) in CASES.items():
            part.measure(
                f"adversary/{name}/{case}", partial(compare, part, edges, labels, share, options)
            )


if __name__ == "__main__":
    main()
