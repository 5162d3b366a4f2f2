"""Time `advgpu eval` against scikit-learn, and reading text vectors against gensim, on one thread.

advgpu's time is a whole process, reading included; the peer's is its computation alone. Prints
one JSON object of CPU seconds, with each side's score beside them.
"""

import argparse
import json
import os
import resource
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from numpy.typing import NDArray
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

CLASSES = 20
DIM = 128


def measure(work: Callable[[], float]) -> dict[str, float]:
    def cpu_seconds() -> float:
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    start = cpu_seconds()
    score = work()
    return {"cpu_s": round(cpu_seconds() - start, 3), "score": round(score, 2)}


class Problem:
    """Unit rows around overlapping class centres. Edges join nodes of one class."""

    def __init__(self, nodes: int, folder: Path) -> None:
        self.rng = rng = np.random.default_rng(1)
        self.labels = np.arange(nodes) % CLASSES
        rows = rng.normal(size=(CLASSES, DIM))[self.labels] / 4 + rng.normal(size=(nodes, DIM))
        self.rows = (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)
        self.edges, self.non_edges = rng.integers(nodes, size=(2, 2 * nodes, 2))
        self.edges[:, 1] = self.edges[:, 1] // CLASSES * CLASSES + self.labels[self.edges[:, 0]]
        np.save(folder / "v.npy", self.rows)
        np.savetxt(folder / "v.names.txt", np.arange(nodes), "%d")
        np.savetxt(folder / "labels", np.c_[np.arange(nodes), self.labels], "%d")
        np.savetxt(folder / "pos", self.edges, "%d")
        np.savetxt(folder / "neg", self.non_edges, "%d")
        words = KeyedVectors(DIM)
        words.add_vectors([str(node) for node in range(nodes)], self.rows)
        words.save_word2vec_format(str(folder / "v.txt"))

    def classify(self) -> float:
        scores = []
        for _ in range(5):
            train, test = np.split(self.rng.permutation(len(self.rows)), [len(self.rows) // 10])
            model = LinearSVC(dual=False, tol=0.01).fit(self.rows[train], self.labels[train])
            scores.append(model.score(self.rows[test], self.labels[test]))
        return 100 * float(np.mean(scores))

    def cluster(self) -> float:
        found = KMeans(CLASSES, n_init=10, random_state=1).fit_predict(self.rows)
        return 100 * float(metrics.normalized_mutual_info_score(self.labels, found))

    def link(self, rows: NDArray[np.float32]) -> float:
        pairs = np.r_[self.edges, self.non_edges]
        truth = np.arange(len(pairs)) < len(self.edges)
        scores = np.einsum("ij,ij->i", rows[pairs[:, 0]], rows[pairs[:, 1]])
        metrics.average_precision_score(truth, scores)
        return 100 * float(metrics.roc_auc_score(truth, scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("advgpu", type=Path, help="the command to time")
    parser.add_argument("--nodes", type=int, default=100_000, help="a multiple of 20")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        problem = Problem(args.nodes, Path(folder))

        def ours(arguments: str, key: str) -> dict[str, float]:
            command = [args.advgpu.resolve(), "eval", *arguments.split(), "--json"]
            alone = os.environ | {"OMP_NUM_THREADS": "1"}
            return measure(
                lambda: json.loads(subprocess.check_output(command, cwd=folder, env=alone))[key]
            )

        def link_from_text() -> float:
            return problem.link(KeyedVectors.load_word2vec_format(f"{folder}/v.txt").vectors)

        results = {
            name: {"advgpu": ours(arguments, key), "peer": measure(peer)}
            for name, arguments, key, peer in (
                ("classify", "classify v.npy labels", "micro_f1", problem.classify),
                ("cluster", "cluster v.npy labels", "nmi", problem.cluster),
                ("link", "link v.npy pos neg", "auc", lambda: problem.link(problem.rows)),
                ("link_from_text", "link v.txt pos neg", "auc", link_from_text),
            )
        }
    print(json.dumps({"nodes": args.nodes, **results}))


if __name__ == "__main__":
    main()
