"""pandas' index and column names count, as a file's names and header do."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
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
    for table in (frame, pa.table(columns)):
        assert arcs(advgpu.from_edges(table, directed=True)) == arcs(expected)


RATINGS = {"userId": [5, 1, 5, 2], "movieId": [1, 5, 2, 2], "rating": [4, 3.5, 1, 2]}


@pytest.mark.parametrize("form", [pd.DataFrame, pa.table])
@pytest.mark.parametrize(
    ("columns", "bipartite"),
    [
        ({**RATINGS, "timestamp": [9, 8, 7, 6]}, None),
        ({"item": RATINGS["movieId"], "user": RATINGS["userId"]}, None),
        ({"user_id": ["ann", "bob", "ann"], "item_id": [7, 7, 8]}, None),
        ({"source": [1, 2, 1], "target": [2, 2, 3]}, True),
        ({"user": ["left:1", "left:2"], "item": ["right:1", "right:1"]}, None),
    ],
)
def test_two_sides_get_the_files_names_and_rows(
    tmp_path: Path, form: Any, columns: Any, bipartite: bool | None
) -> None:
    pd.DataFrame(columns).to_csv(tmp_path / "edges.csv", index=False)
    expected = advgpu.as_graph(tmp_path / "edges.csv", bipartite=bipartite)
    graph = advgpu.as_graph(form(columns), bipartite=bipartite)
    assert {name.partition(":")[0] for name in graph.names} == {"left", "right"}
    assert graph.names == expected.names
    assert all(map(np.array_equal, graph.csr(), expected.csr()))


def test_two_things_over_shared_ids_ask_which_they_are() -> None:
    frame = pd.DataFrame({"student": [1, 2, 3], "course": [2, 2, 1]})
    with pytest.raises(advgpu.InputError, match="'student' and 'course' share ids"):
        advgpu.train(frame)
    with pytest.raises(advgpu.InputError, match="bipartite=True"):
        advgpu.from_edges(pd.DataFrame(RATINGS), num_nodes=6)
    with pytest.raises(advgpu.OptionError, match="give it to as_graph"):
        advgpu.train(frame, bipartite=True)  # type: ignore[call-arg]
    assert advgpu.as_graph(frame, bipartite=True).num_nodes == 5
    assert advgpu.as_graph(frame, bipartite=False).names == [0, 1, 2, 3]
    assert advgpu.as_graph(frame.assign(course=[4, 4, 5])).num_nodes == 6


def test_a_frames_graph_says_how_it_was_read() -> None:
    assert advgpu.as_graph(pd.DataFrame({**RATINGS, "timestamp": 0})).reading == (
        "edges from 'userId' to 'movieId'; bipartite; weights from 'rating'; ignored 'timestamp'"
    )


@pytest.mark.parametrize("form", [pd.DataFrame, pa.table])
@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("target", [1, None, 3]),
        ("target", ["a", None, "c"]),
        ("target", pd.Series(["a", None, "c"], dtype="category")),
        ("source", [0, 1.5, 2]),
        ("weight", [1, None, 3]),
        ("weight", [1, -2, 3]),
        ("weight", ["low", "high", "low"]),
    ],
)
def test_an_error_in_the_edges_names_its_column(form: Any, name: str, column: Any) -> None:
    columns = {"source": [0, 1, 2], "target": [1, 2, 3], "weight": [1, 2, 3], name: column}
    with pytest.raises(advgpu.InputError, match=f"column '{name}'"):
        advgpu.as_graph(form(columns))


def test_weights_may_be_named_or_indexed() -> None:
    frame = pd.DataFrame({"x": ["a", "b"], "y": ["b", "c"], "cost": [2, 3]})
    expected = {("a", "b", 2), ("b", "c", 3)}
    assert arcs(advgpu.from_edges(frame, "cost", directed=True)) == expected
    assert arcs(advgpu.from_edges(frame[["x", "y"]][::-1], frame.cost, directed=True)) == expected
    with pytest.raises(advgpu.InputError, match="do not say which"):
        advgpu.as_graph(frame)
    assert advgpu.as_graph(frame[["x", "y"]]).names == ["a", "b", "c"]


def test_an_adjacency_frames_columns_follow_its_index() -> None:
    frame = pd.DataFrame([[0, 2, 0], [0, 0, 3], [0, 0, 0]], list("abc"), list("abc"))
    graph = advgpu.from_scipy(frame[["c", "a", "b"]], directed=True)
    assert arcs(graph) == {("0", "1", 2), ("1", "2", 3)}


def test_rows_are_matched_by_their_index(command: Any) -> None:
    model = advgpu.train("edges.tsv", dim=4, epochs=2)
    classes = np.ravel(advgpu.read_labels("labels.tsv", model.names).classes)
    # The index holds numbers, where the graph's names are strings.
    labels = pd.Series(classes, map(int, model.names)).sample(frac=1, random_state=1)
    expected = advgpu.evaluate_classes(model.vectors, classes)
    table = labels.reset_index().set_axis(["node", "label"], axis=1)
    for form in (labels, labels.to_frame(), pd.get_dummies(labels), table, pa.table(table)):
        assert advgpu.evaluate_classes(model, form) == expected
        with pytest.raises(advgpu.InputError, match="pass the Model"):
            advgpu.evaluate_classes(model.vectors, form)
    assert advgpu.evaluate_classes(model.vectors, pd.Series(classes)) == expected
    assert advgpu.evaluate_classes(model.vectors, pa.chunked_array([classes])) == expected
    with pytest.raises(advgpu.InputError, match="'label' is not such a column"):
        advgpu.evaluate_classes(model, table.assign(year=2000))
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
    model.save("vectors.csv")
    saved = pd.read_csv("vectors.csv")[::-1]
    for vectors in (saved, pa.table(saved)):
        assert trained(init=vectors) == trained(init=model)
        assert advgpu.evaluate_clusters(vectors, labels).nmi > 0
        assert advgpu.neighbors(vectors).rows.shape == (200, 10)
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


def test_a_number_and_its_text_are_not_made_two_nodes() -> None:
    edges = pd.DataFrame({"source": ["1", "2", "x"], "target": [2, 3, 1]})
    with pytest.raises(advgpu.InputError, match=r"astype\(str\)"):
        advgpu.as_graph(edges)
    assert advgpu.as_graph(edges.astype(str)).names == ["1", "2", "3", "x"]
