"""Splits and scores, by the command's protocols. Scores are percentages."""

from typing import Any, NamedTuple, TypedDict, Unpack

from advgpu import _core
from advgpu._arrays import Rows, to_examples
from advgpu._convert import graph_for
from advgpu._frames import named_rows
from advgpu._graph import Graph
from advgpu._labels import as_labels
from advgpu._order import mark_rows
from advgpu._progress import Callback, reporter


class LinkExamples(NamedTuple):
    """Edges and non-edges. Each is an (n, 2) array of row numbers."""

    edges: Rows
    non_edges: Rows


class Split(NamedTuple):
    """What `split_edges` returns. Every part numbers the nodes as the whole graph does."""

    train: Graph
    train_non_edges: Rows
    test: LinkExamples
    valid: LinkExamples


class ClassScores(NamedTuple):
    """The mean of each score over the repeats, and its sample standard deviation (`_sd`)."""

    micro_f1: float
    micro_f1_sd: float
    macro_f1: float
    macro_f1_sd: float
    ratio: float
    repeats: int


class _Ranking(NamedTuple):
    auc: float
    ap: float


class LinkScores(_Ranking):
    """The tuple (auc, ap), over all the pairs.

    A node without edges has a vector of zeros, so its pairs score 0. The `_without_vector`
    attributes count such pairs. The `_with_vectors` attributes score the other pairs, and are None
    if no edge or no non-edge is left.
    """

    edges_without_vector: int = 0
    non_edges_without_vector: int = 0
    auc_with_vectors: float | None = None
    ap_with_vectors: float | None = None

    @property
    def pairs_without_vector(self) -> int:
        return self.edges_without_vector + self.non_edges_without_vector

    def __repr__(self) -> str:
        shown = self._asdict() | (vars(self) if self.pairs_without_vector else {})
        return f"LinkScores({', '.join(f'{name}={value}' for name, value in shown.items())})"


class ClusterScores(NamedTuple):
    accuracy: float
    nmi: float
    macro_f1: float
    precision: float
    ari: float
    mean_distance: float


class RandomOptions(TypedDict, total=False):
    seed: int
    threads: int


class SplitOptions(RandomOptions, total=False):
    test: float
    valid: float
    keep_degree: bool
    negative_ratio: float
    train_negative_ratio: float


class ClassifyOptions(RandomOptions, total=False):
    ratio: float
    paper: bool
    repeats: int


class ClusterOptions(RandomOptions, total=False):
    starts: int


def split_edges(graph: Any, **options: Unpack[SplitOptions]) -> Split:
    """Holds out edges for link prediction, and samples non-edges."""
    graph = graph_for(graph, options)
    train, non_edges, test, valid = _core.split_edges(graph._core, dict(options))
    names = graph._names
    test, valid = (LinkExamples(*(mark_rows(p, names) for p in part)) for part in (test, valid))
    return Split(Graph(train, names), mark_rows(non_edges, names), test, valid)


def evaluate_classes(
    vectors: Any,
    labels: Any,
    *,
    progress: bool | Callback | None = None,
    **options: Unpack[ClassifyOptions],
) -> ClassScores:
    """Fits a linear SVM to the share `ratio` of the labelled nodes, and scores it on the rest."""
    names, rows = named_rows(vectors)
    found = as_labels(labels, names)
    with reporter(progress) as report:
        scores = _core.evaluate_classes(rows, found.classes, found.class_names, {**options}, report)
    return ClassScores(*scores)


def evaluate_clusters(
    vectors: Any,
    labels: Any,
    *,
    progress: bool | Callback | None = None,
    **options: Unpack[ClusterOptions],
) -> ClusterScores:
    """Runs k-means with one cluster for each class, and compares the clusters with the labels."""
    names, rows = named_rows(vectors)
    found = as_labels(labels, names)
    with reporter(progress) as report:
        scores = _core.evaluate_clusters(
            rows, found.classes, found.class_names, {**options}, report
        )
    return ClusterScores(*scores)


def evaluate_links(
    vectors: Any,
    test: tuple[Any, Any] | Split,
    *,
    fit: tuple[Any, Any] | Split | None = None,
    threads: int = 0,
    progress: bool | Callback | None = None,
) -> LinkScores:
    """Scores (edges, non_edges) by dot products, or by a linear SVM fitted to the pairs `fit`.

    If `test` is a Split, its test pairs are scored. If `fit` is one, its training pairs are used.
    """
    names, rows = named_rows(vectors)
    if isinstance(fit, Split):
        fit = fit.train.edges(), fit.train_non_edges
    fitted = None if fit is None else to_examples(fit, len(rows), names)
    scored = to_examples(test.test if isinstance(test, Split) else test, len(rows), names)
    with reporter(progress) as report:
        found = _core.evaluate_links(rows, scored, fitted, threads, report)
    scores = LinkScores(*found[:2])
    scores.edges_without_vector, scores.non_edges_without_vector = found[2:4]
    scores.auc_with_vectors, scores.ap_with_vectors = found[4:]
    return scores
