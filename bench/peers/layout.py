"""Compare the map of `advgpu report` with scikit-learn's PCA and t-SNE, on default embeddings.

Prints a Markdown table. Recall is the share of a node's 10 nearest by cosine that are among its 10
nearest on the map. Accuracy is that of a vote of the latter on its label. Times are CPU seconds on
one thread, and ours is of the whole command.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from bench.advgpu_command import Command

Rows: TypeAlias = NDArray[np.float32]


def nearest(rows: Rows) -> NDArray[np.int64]:
    return np.asarray(NearestNeighbors(n_neighbors=10).fit(rows).kneighbors(return_distance=False))


def cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def compare(advgpu: Command, graph: str, folder: Path) -> None:
    file, places = folder / "vectors.npy", folder / "places.npy"
    advgpu("train", advgpu.edges(graph), "-o", file, "--start", "random")
    vectors = np.load(file)  # Of length 1, so Euclidean neighbours are those by cosine.
    label_of = dict(line.split() for line in advgpu.labels(graph).read_text().splitlines())
    names = file.with_suffix(".names.txt").read_text().splitlines()
    labels = np.unique([label_of[name] for name in names], return_inverse=True)[1]
    truth = nearest(vectors)

    def ours() -> Rows:
        outputs = ("-o", folder / "page.html", "--coordinates", places)
        advgpu("report", file, *outputs, "--threads", 1, "--device", "cpu")
        return np.asarray(np.load(places))

    methods: dict[str, Callable[[], Rows]] = {
        "advgpu": ours,
        "t-SNE": partial(TSNE(random_state=1).fit_transform, vectors),
        "PCA": partial(PCA(2, random_state=1).fit_transform, vectors),
    }
    for method, run in methods.items():
        start = cpu_seconds()
        points = run()
        seconds = cpu_seconds() - start
        shown = nearest(points)
        recall = (shown[:, :, None] == truth[:, None]).any(axis=2).mean()
        accuracy = np.mean([np.bincount(votes).argmax() for votes in labels[shown]] == labels)
        print(f"| {graph} | {method} | {recall:.1%} | {accuracy:.1%} | {seconds:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    Command.add_arguments(parser)
    parser.add_argument("graphs", nargs="*", default=["cora-net", "wiki", "citeseer-net"])
    args = parser.parse_args()
    print("| Graph | Map | Recall | Accuracy | CPU s |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for graph in args.graphs:
            compare(Command(args.advgpu, args.data), graph, Path(folder))


if __name__ == "__main__":
    main()
