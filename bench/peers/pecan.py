"""PecanPy's walks against the whole `advgpu walk` process, and its embedding.

Each side turns a graph into 10 walks of 80 by name. PecanPy's reading and compiling are not timed.
Run as: python -m bench.peers.pecan
"""

import argparse
import importlib
import time
from collections.abc import Iterator
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from bench.advgpu_command import Json
from bench.peers.race import BUDGETS, DIM, Attempt, Race
from bench.suite.part import Part, check, median_run, timing

WALKS, LENGTH = 10, 80
LAWS = {"uniform": (1.0, 1.0), "node2vec": (0.5, 2.0)}


def warmed_model(race: Race, p: float, q: float) -> Any:  # noqa: ANN401
    """In the mode that its authors recommend for a sparse graph."""
    pecanpy = importlib.import_module("pecanpy.pecanpy")
    part = race.part
    importlib.import_module("numba").set_num_threads(part.threads)
    weighted = part.advgpu("info", race.edges)["weighted"]
    first_order = pecanpy.PreCompFirstOrder if weighted else pecanpy.FirstOrderUnweighted
    mode = first_order if p == q == 1 else pecanpy.SparseOTF
    model = mode(p=p, q=q, workers=part.threads, random_state=1)
    model.read_edg(str(race.plain_edges()), weighted=weighted, directed=False)
    # It would otherwise compile these again for each call.
    model.get_move_forward = cache(model.get_move_forward)
    model.get_has_nbrs = cache(model.get_has_nbrs)
    model.simulate_walks(1, 2)
    return model


def attempts(race: Race) -> Iterator[Attempt]:
    from bench.peers.word2vec import SETTINGS, WALK_PAIRS

    model = warmed_model(race, 1, 1)
    for budget in BUDGETS:
        start = time.perf_counter()
        vectors = model.embed(DIM, budget, LENGTH - 1)
        seconds = time.perf_counter() - start
        race.save(model.nodes, vectors)
        yield Attempt(seconds, budget * len(vectors) * WALK_PAIRS, f"{SETTINGS}, {budget} walks")


def check_walk(race: Race, walk: list[str]) -> None:
    edges = {
        frozenset(line.split("\t")[:2]) for line in race.plain_edges().read_text().splitlines()
    }
    steps = set(map(frozenset, pairwise(walk)))
    check(len(walk) == LENGTH and steps <= edges, "a walk is short, or left the graph's edges")


def their_walks(part: Part, edges: Path, p: float, q: float) -> Json:
    model = warmed_model(Race(part, edges), p, q)
    start = time.perf_counter()
    walks = model.simulate_walks(WALKS, LENGTH - 1)
    seconds = time.perf_counter() - start
    check_walk(Race(part, edges), max(walks, key=len))
    return timing(seconds, sum(map(len, walks)) - len(walks), "steps")


def our_walks(part: Part, edges: Path, p: float, q: float) -> Json:
    path = part.folder / "walks.tsv"
    done = median_run(
        *(3, part.advgpu.program, "walk", Race(part, edges).edges, "-o", path, "--p", p, "--q", q),
        *("--walks-per-node", WALKS, "--length", LENGTH, *part.processor),
    )
    with path.open() as lines:
        walks = (line.rstrip("\n").split("\t") for line in lines)
        check_walk(Race(part, edges), next(walk for walk in walks if len(walk) > 1))
    steps = path.read_bytes().count(b"\t")
    return timing(done.seconds, steps, "steps") | {"peak_bytes": done.peak_bytes}


def main() -> None:
    part = Part(argparse.ArgumentParser(description=__doc__))
    edges = part.args.graph or part.planted(part.by_scale(200, 4000, 50_000))[0]
    for who, walk in (("advgpu", our_walks), ("pecanpy", their_walks)):
        for name, law in LAWS.items():
            part.measure(f"walks/{name}/{who}", partial(walk, part, edges, *law))


if __name__ == "__main__":
    main()
