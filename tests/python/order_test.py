"""Where nodes are numbers out of order, an array is refused, and the advice puts it right."""

import pickle
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse as sp

import advgpu

PLANTED, CLASSES = advgpu.generate_planted(nodes=120, communities=3)
EDGES = np.random.default_rng(1).permutation(PLANTED.edges())
SOURCE = nx.Graph(EDGES.tolist())
ORDER = list(SOURCE)
BY_NUMBER = np.maximum(np.random.default_rng(2).normal(size=(120, 6)), 0)
TRUSTED = advgpu.from_networkx(SOURCE, nodelist=ORDER)
ADVICE = r"sorted\(graph.names, key=int\)"


def trained(graph: Any, **options: Any) -> bytes:
    return advgpu.train(graph, epochs=2, **options).vectors.tobytes()


@pytest.mark.parametrize(
    "source",
    [
        SOURCE,
        nx.relabel_nodes(SOURCE, lambda node: node + 1),
        nx.relabel_nodes(SOURCE, np.int64),
        nx.relabel_nodes(SOURCE, str),
        EDGES.astype(str),
        pickle.loads(pickle.dumps(advgpu.as_graph(SOURCE))),
    ],
)
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_features_must_say_whose_rows_they_are(source: Any, form: Any) -> None:
    graph = advgpu.as_graph(source)
    with pytest.raises(advgpu.InputError, match=ADVICE):
        trained(source, model="gae", features=form(BY_NUMBER))
    expected = trained(TRUSTED, model="gae", features=form(BY_NUMBER[ORDER]))
    for features in (
        (sorted(graph.names, key=int), form(BY_NUMBER)),
        (graph.names, form(BY_NUMBER[ORDER])),
    ):
        assert trained(source, model="gae", features=features) == expected


def test_the_doubt_reaches_frames_splits_and_embed() -> None:
    frame = pd.DataFrame(BY_NUMBER, columns=list("abcdef"))
    model: Any = advgpu.train(SOURCE, model="gae", epochs=2, features=dict(enumerate(BY_NUMBER)))
    with pytest.raises(advgpu.InputError, match=r"\(graph.names, features\).*\(range\(len"):
        trained(SOURCE, model="gae", features=frame)
    for features in (
        frame.rename(index=str),
        frame.iloc[ORDER].reset_index(drop=True).set_axis(ORDER),
        (ORDER, frame.iloc[ORDER].reset_index(drop=True)),
        (range(120), frame),
        (range(120), pa.table(frame)),
    ):
        assert trained(SOURCE, model="gae", features=features) == model.vectors.tobytes()
    for call in (
        lambda: trained(SOURCE, model="gae", features=pa.table(frame)),
        lambda: trained(advgpu.split_edges(SOURCE).train, model="gae", features=BY_NUMBER),
        lambda: advgpu.embed(model.encoder, SOURCE, BY_NUMBER),
    ):
        with pytest.raises(advgpu.InputError, match=ADVICE):
            call()


def test_labels_must_say_whose_they_are(tmp_path: Path) -> None:
    model = advgpu.train(SOURCE, dim=8)
    expected = advgpu.evaluate_classes(model.vectors.copy(), CLASSES[ORDER])
    assert expected.micro_f1 > 90
    for vectors in (model, model.vectors, pickle.loads(pickle.dumps(model)).vectors):
        for score in (advgpu.evaluate_classes, advgpu.evaluate_clusters):
            with pytest.raises(advgpu.InputError, match=ADVICE):
                score(vectors, CLASSES)
        for labels in (
            (sorted(model.names, key=int), CLASSES),
            (model.names, list(CLASSES[ORDER])),
            dict(enumerate(CLASSES)),
        ):
            assert advgpu.evaluate_classes(vectors, labels) == expected
    with pytest.raises(advgpu.InputError, match=ADVICE):
        advgpu.write_report(tmp_path / "page.html", model.names, model.vectors, labels=CLASSES)


def test_init_must_say_whose_rows_it_has() -> None:
    with pytest.raises(advgpu.InputError, match=ADVICE):
        trained(SOURCE, init=BY_NUMBER)
    expected = trained(TRUSTED, init=(range(120), BY_NUMBER))
    assert trained(SOURCE, init=(sorted(SOURCE), BY_NUMBER)) == expected
    earlier = advgpu.train(SOURCE, dim=6)
    assert trained(SOURCE, init=earlier.vectors) == trained(SOURCE, init=earlier)


def test_numbers_are_not_taken_for_rows_when_they_may_be_nodes() -> None:
    graph = advgpu.as_graph(SOURCE)
    model = advgpu.train(graph, dim=8)
    split = advgpu.split_edges(graph, valid=0.1)
    as_nodes = tuple(np.array(ORDER)[pairs] for pairs in split.valid)
    for call in (
        lambda: advgpu.walks(graph, starts=[5]),
        lambda: advgpu.neighbors(model, [5]),
        lambda: advgpu.neighbors(model.vectors, 5),
        lambda: advgpu.walks(graph, starts=np.array([5], np.int32)),
        lambda: advgpu.evaluate_links(model.vectors, as_nodes),
        lambda: advgpu.evaluate_links(model, (as_nodes[0].astype(np.int32), split.valid[1])),
        lambda: trained(split.train, model="gae", valid=as_nodes),
    ):
        with pytest.raises(advgpu.InputError, match=r"graph.rows\(numpy.array.*numpy.take"):
            call()
    assert ORDER[advgpu.walks(graph, starts=graph.rows(np.array([5])))[0, 0]] == 5
    assert advgpu.walks(graph, starts=graph.rows(np.take(graph.names, [5])))[0, 0] == 5
    as_rows = (graph.rows(as_nodes[0]), graph.rows(as_nodes[1]))
    assert advgpu.evaluate_links(model, as_rows) == advgpu.evaluate_links(model, split.valid)


def test_the_packages_own_rows_may_be_passed_back(tmp_path: Path) -> None:
    graph = advgpu.as_graph(SOURCE)
    model = advgpu.train(graph, dim=8)
    split = advgpu.split_edges(graph, valid=0.1)
    np.savetxt(tmp_path / "pairs.tsv", EDGES, fmt="%d")
    for rows in (
        advgpu.neighbors(model).rows[3],
        advgpu.walks(graph)[[4, 9], -1].astype(np.int64),
        advgpu.read_pairs(tmp_path / "pairs.tsv", graph.names)[:, 0],
        graph.csr()[1][:9],
        graph.edges().ravel(),
        graph.rows(np.take(graph.names, 5)).reshape(1),
        np.vstack([split.test.edges, split.valid.non_edges, split.train_non_edges])[:, 1],
        pickle.loads(pickle.dumps(split)).test.non_edges[0],
    ):
        assert advgpu.walks(graph, starts=rows, walks_per_node=1)[:, 0].tolist() == rows.tolist()
        assert isinstance(rows.max(), np.integer) and type(rows + 1) is np.ndarray
    assert advgpu.walks(graph, starts=graph.rows([5])[0])[0, 0] == ORDER.index(5)
    assert advgpu.evaluate_links(model, split, fit=split).auc > 60


def test_a_nodelist_settles_every_array() -> None:
    graph = advgpu.from_networkx(SOURCE, nodelist=sorted(SOURCE))
    expected = trained(PLANTED, model="gae", features=BY_NUMBER)
    assert trained(graph, model="gae", features=BY_NUMBER) == expected
    with pytest.raises(advgpu.OptionError, match="each of the graph's nodes once"):
        advgpu.from_networkx(SOURCE, nodelist=[0, *range(119)])


def test_names_that_ascend_or_are_words_leave_no_doubt() -> None:
    expected = trained(TRUSTED, model="gae", features=BY_NUMBER)
    for rename in (lambda node: 3 * ORDER.index(node), lambda node: f"n{node}"):
        source = nx.relabel_nodes(SOURCE, rename)
        assert trained(source, model="gae", features=BY_NUMBER) == expected
