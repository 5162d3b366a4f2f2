"""The default autoencoder against a linear method, and against the features alone.

Without the public graphs, it generates one. Run as: python -m bench.peers.features
"""

import argparse
import random
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from bench.advgpu_command import Json
from bench.peers.links import split
from bench.suite.part import Part, Skipped, run_timed, timing

GRAPHS = ["cora", "citeseer", "blogcatalog-text"]
LARGER_GRAPHS = ["pubmed", "facebook-pages"]
CITATIONS = ["cora", "citeseer", "pubmed"]
SHUFFLED = "-shuffled"
DIM = 128
# This stands for NumPy's type, which is imported only by the rows that need it.
Dense: TypeAlias = Any


class Files(NamedTuple):
    edges: Path
    features: Path
    labels: Path


def planted_files(part: Part) -> Files:
    """Each node has 3 words of its community's own, and 12 that any node may have."""
    nodes = part.by_scale(300, 5000, 5000)
    edges, labels = part.planted(nodes, mixing=0.6)
    sample = random.Random(1).sample
    entries = []
    for line in labels.read_text().splitlines():
        node, community = map(int, line.split())
        words = sample(range(50 * community, 50 * community + 50), 3) + sample(range(500), 12)
        entries += [f"{node + 1} {word + 1} 1\n" for word in words]
    features = edges.with_name("features.mtx")
    header = f"%%MatrixMarket matrix coordinate real general\n{nodes} 500 {len(entries)}\n"
    features.write_text(header + "".join(entries))
    return Files(edges, features, labels)


@cache
def files_of(part: Part, graph: str) -> Files:
    if graph.endswith(SHUFFLED):
        import numpy as np

        # The graph keeps its communities, but they have nothing to do with features or labels.
        files = files_of(part, graph.removesuffix(SHUFFLED))
        ends = np.loadtxt(files.edges, dtype=int, usecols=(0, 1))
        edges = part.folder / f"{graph}.tsv"
        np.savetxt(edges, np.random.default_rng(1).permutation(ends.max() + 1)[ends], "%d")
        return files._replace(edges=edges)
    if graph == "planted":
        return planted_files(part)
    if not part.has_public_graph(graph):
        raise Skipped(f"there is no {graph} in the folder of public graphs")
    features = next((part.advgpu.data / graph).glob("features.mtx*"))
    return Files(part.advgpu.edges(graph), features, part.advgpu.labels(graph))


def scored(part: Part, vectors: Path, files: Files, seconds: float) -> Json:
    clusters = part.advgpu("eval", "cluster", vectors, files.labels, "--threads", part.threads)
    scores = {"score": part.micro_f1(vectors, files.labels), "clusters": clusters["accuracy"]}
    return timing(seconds, 1, "runs") | scores


def train(part: Part, edges: Path, features: Path) -> tuple[Path, Json]:
    vectors = part.folder / "vectors.npy"
    done = run_timed(
        *(part.advgpu.program, "train", edges, "--features", features, "--model", "rwr-gae"),
        *("-o", vectors, *part.processor),
    )
    return vectors, timing(part.seconds_of(done), 1, "runs") | {"peak_bytes": done.peak_bytes}


def ours(part: Part, graph: str) -> Json:
    files = files_of(part, graph)
    vectors, run = train(part, files.edges, files.features)
    return scored(part, vectors, files, run["seconds"]) | run


def linear(part: Part, graph: str, propagates: bool) -> Json:
    """TF-IDF rows on their leading singular vectors, plus their mean over two steps of a walk.

    Only the arithmetic is timed.
    """
    import numpy as np
    import scipy.io
    import scipy.sparse
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    files = files_of(part, graph)
    features = scipy.sparse.csr_matrix(scipy.io.mmread(files.features))
    nodes = features.shape[0]
    ends = np.loadtxt(files.edges, dtype=np.int32, usecols=(0, 1))
    ends = ends[ends[:, 0] != ends[:, 1]]
    matrix = scipy.sparse.csr_matrix((np.ones(len(ends), "f"), tuple(ends.T)), (nodes, nodes))
    matrix = matrix.maximum(matrix.T)

    start = part.clock()
    words = TfidfTransformer().fit_transform(features)
    directions, lengths, _ = randomized_svd(words, DIM, n_iter=3, random_state=0)
    topics = directions * lengths
    rows: Dense = normalize(topics)
    if propagates:
        step = normalize(matrix + scipy.sparse.identity(nodes, "f"), norm="l1")
        rows = normalize(rows + normalize(step @ (step @ topics)))
    seconds = part.clock() - start

    vectors = part.folder / "peer.npy"
    np.save(vectors, rows.astype("f"))
    vectors.with_suffix(".names.txt").write_text("".join(f"{node}\n" for node in range(nodes)))
    return scored(part, vectors, files, seconds)


def link_auc(part: Part, graph: str) -> Json:
    """The dot products of the test edges against as many non-edges, on a split of 85/5/10."""
    parts = split(part, graph, 0.1, 0.05)
    vectors, run = train(part, parts / "train.tsv", files_of(part, graph).features)
    scores = part.advgpu("eval", "link", vectors, parts / "test-pos.tsv", parts / "test-neg.tsv")
    return run | {"auc": scores["auc"]}


def main() -> None:
    part = Part(argparse.ArgumentParser(description=__doc__))
    public = part.scale != "smoke" and part.args.data is not None
    graphs = GRAPHS + (LARGER_GRAPHS if part.scale == "full" else []) if public else ["planted"]
    for graph in graphs:
        for family, form in (("features", graph), ("shuffled_features", graph + SHUFFLED)):
            part.measure(f"{family}/{graph}/advgpu", partial(ours, part, form))
            part.measure(f"{family}/{graph}/linear", partial(linear, part, form, True))
        part.measure(f"features/{graph}/alone", partial(linear, part, graph, False))
        if graph in CITATIONS:
            part.measure(f"feature_links/{graph}/advgpu", partial(link_auc, part, graph))


if __name__ == "__main__":
    main()
