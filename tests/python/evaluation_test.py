"""What the evaluations say while they run, and of pairs that have no vector."""

import os
import pickle
import signal
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

import advgpu


def test_pairs_without_a_vector_are_counted_and_scored_apart() -> None:
    vectors = np.array([[1], [2], [-1], [0]], dtype=np.float32)
    scores = advgpu.evaluate_links(vectors, ([[0, 1], [0, 3], [3, 1]], [[0, 2], [2, 3]]))
    auc, _ = scores
    assert auc == pytest.approx(100 * 5 / 6)
    for each in scores, pickle.loads(pickle.dumps(scores)):
        assert (each.edges_without_vector, each.pairs_without_vector) == (2, 3)
        assert (each.auc_with_vectors, each.ap_with_vectors) == (100, 100)
    assert "edges_without_vector=2" in repr(scores)
    assert advgpu.evaluate_links(vectors, ([[0, 3]], [[0, 2]])).auc_with_vectors is None


def evaluations(nodes: int, repeats: int) -> list[Callable[[Any], Any]]:
    random = np.random.default_rng(1)
    vectors = random.standard_normal((nodes, 32), dtype=np.float32)
    labels = np.arange(nodes) % 50
    pairs = tuple(random.integers(nodes, size=(2, nodes, 2)))
    return [
        lambda p: advgpu.evaluate_classes(vectors, labels, ratio=0.5, repeats=repeats, progress=p),
        lambda p: advgpu.evaluate_clusters(vectors, labels, starts=repeats, progress=p),
        lambda p: advgpu.evaluate_links(vectors, pairs, fit=pairs, progress=p),
    ]


@pytest.mark.parametrize("which", range(3))
def test_progress_goes_from_0_to_1_and_can_stop_an_evaluation(which: int) -> None:
    evaluate = evaluations(500, 2)[which]
    heard: list[float] = []
    assert evaluate(lambda fraction, _: heard.append(fraction)) == evaluate(False)
    assert (heard[0], heard[-1]) == (0, 1)
    with pytest.raises(ZeroDivisionError):
        evaluate(lambda fraction, _: 1 / fraction)


@pytest.mark.parametrize("which", range(2))
def test_ctrl_c_stops_an_evaluation_that_is_under_way(which: int) -> None:
    heard: list[float] = []
    interrupt = threading.Timer(0, os.kill, [os.getpid(), signal.SIGINT])

    def listen(fraction: float, _: float | None) -> None:
        heard.append(fraction)
        if fraction > 0 and interrupt.ident is None:
            interrupt.start()

    with pytest.raises(KeyboardInterrupt):
        evaluations(20_000, 1000)[which](listen)
    assert 0 < heard[-1] < 1
