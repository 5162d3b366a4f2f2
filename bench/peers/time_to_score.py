"""Each skip-gram trainer's time to one fixed score on one graph, beside its raw rate.

The score is micro F1 at 10% labels. Each trainer gets ever larger budgets, and the first run that
reaches the goal counts. Only PecanPy's and advgpu's times include their walks.
Run as: python -m bench.peers.time_to_score
"""

import argparse
import importlib
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.advgpu_command import Json
from bench.peers.race import BUDGETS, Attempt, Race, window_pairs
from bench.suite.part import Part, Skipped, run_timed, timing

PLANTED_GOAL = 90
# Each one's module, and whether it can use a GPU.
CONTENDERS = {
    "advgpu": ("time_to_score", True),
    "torch_tiles": ("torch_tiles", True),
    "pyg_node2vec": ("pyg_node2vec", True),
    "gensim": ("word2vec", False),
    "pecanpy": ("pecan", False),
}


def attempts(race: Race) -> Iterator[Attempt]:
    for budget in BUDGETS:
        done = run_timed(
            *(race.part.advgpu.program, "train", race.edges, "-o", race.vectors),
            *("--epochs", budget, "--json", *race.part.processor),
        )
        run = json.loads(done.output)
        options = run["options"]
        pairs = budget * run["nodes"] * window_pairs(options["length"], options["window"])
        settings = f"W = {options['window']}, K = {options['negatives']}, M = 24, {budget} epochs"
        # The system counts CPU time only for the whole process.
        seconds = done.cpu_seconds if race.part.counts_cpu_time else run["seconds"]
        yield Attempt(seconds, pairs, settings, done.peak_bytes)


def race_to_goal(
    part: Part, edges: Path, labels: Path | None, goal: float | None, module: str
) -> Json:
    race = Race(part, edges)
    if labels is None or goal is None:
        raise Skipped("your own graph needs --labels and --goal")
    for attempt in importlib.import_module(f"bench.peers.{module}").attempts(race):
        score = race.part.micro_f1(race.vectors, labels)
        if score >= goal or attempt.seconds > race.part.by_scale(1, 60, 60):
            break
    outcome = {"goal": f"{goal:g} {'reached' if score >= goal else 'NOT reached'}", "score": score}
    if attempt.peak_bytes:
        outcome["peak_bytes"] = attempt.peak_bytes
    return timing(attempt.seconds, attempt.pairs, "pairs") | outcome | {"with": attempt.settings}


def main() -> None:
    part = Part(argparse.ArgumentParser(description=__doc__))
    edges, labels, goal = part.args.graph, part.args.labels, part.args.goal
    if edges is None:
        edges, labels = part.planted(part.by_scale(300, 2000, 20_000), mixing=0.4)
        goal = goal or PLANTED_GOAL
    for who, (module, uses_gpu) in CONTENDERS.items():
        if uses_gpu or part.device == "cpu":
            race = partial(race_to_goal, part, edges, labels, goal, module)
            part.measure(f"time_to_score/{who}", race)


if __name__ == "__main__":
    main()
