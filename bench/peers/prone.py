"""ProNE (Zhang et al. 2019) in SciPy, with its authors' settings. Only its arithmetic is timed."""

from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
import scipy.special
from sklearn.utils.extmath import randomized_svd

from bench.peers.race import DIM, Race

Sparse: TypeAlias = Any
Dense: TypeAlias = Any
# The number of Chebyshev terms, and the centre and sharpness of the band-pass filter.
TERMS, CENTRE, SHARPNESS = 10, 0.2, 0.5


def unit_rows(rows: Dense) -> Dense:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


def factorize(graph: Sparse) -> Dense:
    """Each edge's entry is the log of its chance as a step, over its chance as a negative."""
    sources = np.repeat(np.arange(graph.shape[0]), np.diff(graph.indptr))
    strengths = graph.sum(axis=1)
    negatives = (graph @ (1 / np.maximum(strengths, 1e-12))) ** 0.75
    logs = graph.copy()
    # The authors multiply both chances by the edge's weight, so it cancels.
    logs.data = np.log(negatives.sum() / (strengths[sources] * negatives[graph.indices]))
    vectors, values, _ = randomized_svd(logs, DIM, n_iter=5, random_state=1)
    return unit_rows(vectors * np.sqrt(values))


def propagate(graph: Sparse, rows: Dense) -> Dense:
    """Filters the rows by the Laplacian's spectrum, and makes their columns orthogonal again."""
    identity = scipy.sparse.eye_array(graph.shape[0], dtype="f")
    looped = graph + identity
    shifted = (1 - CENTRE) * identity - scipy.sparse.diags_array(1 / looped.sum(axis=1)) @ looped
    shifted = shifted.tocsr()
    weights = [2 * (-1) ** n * float(scipy.special.iv(n, SHARPNESS)) for n in range(TERMS)]

    last, term = rows, shifted @ (shifted @ rows) / 2 - rows
    kept = (1 - weights[0] / 2) * rows - weights[1] * term
    for weight in weights[2:]:
        following = shifted @ (shifted @ term)
        following -= 2 * term
        following -= last
        last, term = term, following
        kept -= weight * term
    kept = looped @ kept
    # This is U·√Σ of the rows' SVD, found from their small Gram matrix.
    energies, axes = np.linalg.eigh((kept.T @ kept).astype("d"))
    return unit_rows(kept @ (axes / np.maximum(energies, 1e-9) ** 0.25).astype("f"))


def train(race: Race) -> float:
    edges = np.loadtxt(race.plain_edges(), dtype=str, delimiter="\t", comments=None)
    names, ends = np.unique(edges[:, :2], return_inverse=True)
    sources, targets = ends.reshape(-1, 2).T.astype(np.int32)
    weights = edges[:, 2].astype("f") if edges.shape[1] > 2 else np.ones(len(edges), "f")
    weights[sources == targets] = 0  # A loop stands for a node without edges.
    graph = scipy.sparse.csr_array((weights, (sources, targets)), shape=(len(names),) * 2)
    graph = graph + graph.T
    graph.eliminate_zeros()

    start = race.part.clock()
    vectors = propagate(graph, factorize(graph))
    seconds = race.part.clock() - start
    race.save(names.tolist(), vectors)
    return seconds
