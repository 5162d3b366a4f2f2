"""The whole `advgpu train` process against gensim's training alone, in time and accuracy.

gensim takes 10 walks of 80 from each node, with window 10 and 5 negatives.
Run as: python -m bench.peers.deepwalk
"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.advgpu_command import Json
from bench.peers.race import Race
from bench.suite.part import Part, median_run, timing

GRAPHS = [
    "cora-net",
    "citeseer-net",
    "wiki",
    "ppi",
    "lastfm-asia",
    "blogcatalog",
    "facebook-pages",
    "wikipedia-pos",
]
SPLITS = 20


def row(race: Race, seconds: float, vectors: Path, labels: Path | None) -> Json:
    nodes = race.part.advgpu("info", race.edges)["nodes"]
    score = {"score": race.part.micro_f1(vectors, labels, SPLITS)} if labels else {}
    return timing(seconds, nodes, "nodes") | score


def with_gensim(part: Part, edges: Path, labels: Path | None) -> Json:
    from bench.peers.word2vec import train

    race = Race(part, edges)
    return row(race, train(race, 10).seconds, race.vectors, labels)


def with_advgpu(part: Part, edges: Path, labels: Path | None) -> Json:
    # As text, which is the slowest to write. A table holds any name.
    race, vectors = Race(part, edges), part.folder / "ours.tsv"
    done = median_run(3, part.advgpu.program, "train", race.edges, "-o", vectors, *part.processor)
    figures = {"peak_bytes": done.peak_bytes} | part.core_distance()
    return row(race, done.seconds, vectors, labels) | figures


def chosen_graphs(part: Part) -> Iterator[tuple[str, Path, Path | None]]:
    if part.args.graph:
        yield part.args.graph.name, part.args.graph, part.args.labels
    elif part.args.graphs or (part.has_public_graph(GRAPHS[0]) and part.scale != "smoke"):
        for name in part.args.graphs or (GRAPHS[:1] if part.args.scale == "default" else GRAPHS):
            yield name, part.advgpu.edges(name), part.advgpu.labels(name)
    else:
        yield "planted", *part.planted(part.by_scale(100, 2000, 10_000))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", help="default: eight, or one with --scale default")
    part = Part(parser)
    graphs = list(chosen_graphs(part))
    # Ours come first, since a child's peak memory starts at this process's, which gensim raises.
    for who, train in (("advgpu", with_advgpu), ("gensim", with_gensim)):
        for name, edges, labels in graphs:
            part.measure(f"deepwalk/{name}/{who}", partial(train, part, edges, labels))


if __name__ == "__main__":
    main()
