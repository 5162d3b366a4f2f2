"""Our defaults and ProNE, scored as in CogDL's table of unsupervised node classification.

A logistic regression for each class learns from 90% of the labelled nodes, and a node with k labels
is given its k likeliest classes. ProNE is in that table, so its score here checks the protocol.
Run as: python -m bench.peers.cogdl
"""

import argparse
from functools import partial
from pathlib import Path

from bench.advgpu_command import Json
from bench.peers import rivals
from bench.peers.race import Race
from bench.suite.part import Part, Skipped, timing

# The best micro F1 in the table (Cen et al. 2023): NetMF's, but ProNE's on ppi.
BEST_PUBLISHED = {"blogcatalog": 42.47, "ppi": 24.60, "wikipedia-pos": 57.42}
SHARE, SPLITS = 0.9, 10


def logistic_micro_f1(vectors: Path, labels: Path) -> float:
    import numpy as np
    from sklearn.linear_model import LogisticRegression

    names = np.loadtxt(vectors.with_suffix(".names.txt"), dtype=int)
    nodes, classes = np.loadtxt(labels, dtype=int, unpack=True)
    member = np.zeros((max(names.max(), nodes.max()) + 1, classes.max() + 1), bool)
    member[nodes, classes] = True
    # In the order of the names, so that every tool gets the same splits.
    order = [row for row in np.argsort(names) if member[names[row]].any()]
    rows, member = np.load(vectors)[order], member[names[order]]

    random, scores = np.random.default_rng(1), []
    for _ in range(SPLITS):
        train, test = np.split(random.permutation(len(rows)), [int(SHARE * len(rows))])
        margins = np.full(member[test].shape, -np.inf)
        for label in np.flatnonzero(member[train].any(axis=0)):
            model = LogisticRegression().fit(rows[train], member[train, label])
            margins[:, label] = model.decision_function(rows[test])
        ranks = np.argsort(np.argsort(-margins))
        given = ranks < member[test].sum(axis=1, keepdims=True)
        scores.append(member[test][given].mean())
    return 100 * float(np.mean(scores))


def row(part: Part, graph: str, tool: str) -> Json:
    if not part.has_public_graph(graph):
        raise Skipped(f"there is no {graph} in the folder of public graphs")
    race, labels = Race(part, part.advgpu.edges(graph)), part.advgpu.labels(graph)
    seconds = rivals.train(race, tool, race.vectors)
    svm = part.advgpu(
        "eval", "classify", race.vectors, labels, "--ratio", SHARE, "--repeats", SPLITS
    )
    return timing(seconds, 1, "runs") | {
        "score": logistic_micro_f1(race.vectors, labels),
        "svm_score": svm["micro_f1"],
        "best_published": BEST_PUBLISHED[graph],
        "peak_bytes": None,
    }


def main() -> None:
    part = Part(argparse.ArgumentParser(description=__doc__))
    rivals.prepare_libraries(part)
    for graph in {"smoke": [], "default": ["ppi"], "full": list(BEST_PUBLISHED)}[part.scale]:
        for tool in ("advgpu", "prone"):
            part.measure(f"cogdl/{graph}/{tool}", partial(row, part, graph, tool))


if __name__ == "__main__":
    main()
