"""pandas' index and column names count, as a file's names and header do."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import advgpu


def arcs(graph: advgpu.Graph) -> set[tuple[str, str, float]]:
    weights = graph.csr()[2]
    values = np.ones(graph.num_edges) if weights is None else weights
    return {
        (str(graph.names[source]), str(graph.names[target]), float(weight))
        for (source, target), weight in zip(graph.edges(), values, strict=True)
    }


@pytest.mark.parametrize(
    "columns",
    [
        {"target": ["a", "b", "c"], "source": ["b", "c", "d"]},
        {"ToNodeId": [0, 1, 2], "Weight": [0.5, 2, 3], "FromNodeId": [1, 2, 3]},
        {"id": [1, 2, 3], "dst": ["a", "b", "c"], "src": ["b", "c", "d"], "score": [4, 5, 6]},
        {"user": ["a", "b", "c"], "item": ["x", "x", "y"], "timestamp": [7, 8, 9]},
    ],
)
def test_a_frame_is_the_graph_of_its_csv(tmp_path: Path, columns: Any) -> None:
    frame = pd.DataFrame(columns)
    frame.to_csv(tmp_path / "edges.csv", index=False)
    expected = advgpu.read_graph(tmp_path / "edges.csv", directed=True)
    assert arcs(advgpu.from_edges(frame, directed=True)) == arcs(expected)


def test_weights_may_be_named_or_indexed() -> None:
    frame = pd.DataFrame({"x": ["a", "b"], "y": ["b", "c"], "cost": [2, 3]})
    expected = {("a", "b", 2), ("b", "c", 3)}
    assert arcs(advgpu.from_edges(frame, "cost", directed=True)) == expected
    assert arcs(advgpu.from_edges(frame[["x", "y"]][::-1], frame.cost, directed=True)) == expected
    with pytest.raises(advgpu.InputError, match="do not say which"):
        advgpu.as_graph(frame)


def test_rows_are_matched_by_their_index(command: Any) -> None:
    model = advgpu.train("edges.tsv", dim=4, epochs=2)
    classes = np.ravel(advgpu.read_labels("labels.tsv", model.names).classes)
    # The index holds numbers, where the graph's names are strings.
    labels = pd.Series(classes, map(int, model.names)).sample(frac=1, random_state=1)
    expected = advgpu.evaluate_classes(model.vectors, classes)
    for form in (labels, labels.to_frame(), pd.get_dummies(labels)):
        assert advgpu.evaluate_classes(model, form) == expected
        with pytest.raises(advgpu.InputError, match="pass the Model"):
            advgpu.evaluate_classes(model.vectors, form)
    assert advgpu.evaluate_classes(model.vectors, pd.Series(classes)) == expected
    some = [label if label else None for label in classes]
    assert advgpu.evaluate_clusters(model, labels[labels > 0]) == advgpu.evaluate_clusters(
        model, some
    )

    frame = pd.DataFrame(model.vectors, model.names).sample(frac=1, random_state=2)
    advgpu.write_report("found.html", model.names, frame, labels=labels)
    advgpu.write_report("expected.html", model.names, model.vectors, labels=classes)
    assert Path("found.html").read_bytes() == Path("expected.html").read_bytes()

    def trained(**options: Any) -> bytes:
        return advgpu.train(model.graph, epochs=1, **options).vectors.tobytes()

    assert trained(init=frame) == trained(init=(model.names, frame)) == trained(init=model)
    assert trained(model="gae", features=frame) == trained(model="gae", features=model.vectors)


@pytest.mark.parametrize(
    ("index", "cause"),
    [
        (None, "number the rows or name the nodes"),
        (["0", "1", "1"], "repeats '1'"),
        (["0", "1", "x"], "no row for the node '2'"),
        (["x", "y", "z"], "names no node"),
    ],
)
def test_an_index_that_does_not_settle_the_rows_is_refused(index: Any, cause: str) -> None:
    graph = advgpu.from_edges([("2", "0"), ("0", "1")])
    with pytest.raises(advgpu.InputError, match=cause):
        advgpu.train(graph, model="gae", features=pd.DataFrame(np.eye(3), index))
