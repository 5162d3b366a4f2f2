"""The scikit-learn transformers, and results as frames."""

import inspect
import pickle
import subprocess
import sys
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import advgpu
from advgpu.sklearn import FeatureEmbedding, NodeEmbedding

PLANTED, CLASSES = advgpu.generate_planted(nodes=150, communities=3, degree=12, mixing=0.1)
NAMES = np.array([f"n{node}" for node in range(150)])
GRAPH = advgpu.from_edges(NAMES[PLANTED.edges()])
ROWS = np.eye(3)[CLASSES] + np.random.default_rng(1).normal(size=(150, 3))
FEATURES = pd.DataFrame(ROWS, NAMES, ["a", "b", "c"])
SMALL: Any = {"dim": 8, "epochs": 3}


@pytest.mark.parametrize("options", [{}, {"model": "gae", "features": FEATURES}])
def test_nodes_get_the_vectors_that_train_gives(options: Any) -> None:
    expected = advgpu.train(GRAPH, **SMALL, **options).to_frame().loc[["n7", "n3", "n7"]]
    embedding = NodeEmbedding(GRAPH, **SMALL, **options).fit(NAMES)
    names = list(expected.index)
    for column in (names, [[name] for name in names], pd.Series(names), pd.DataFrame({"a": names})):
        assert np.array_equal(embedding.transform(column), expected)
    with pytest.raises(advgpu.InputError, match="no node 'new'.*FeatureEmbedding"):
        embedding.transform(["n1", "new"])
    with pytest.raises(advgpu.InputError, match="one column of node names"):
        embedding.fit(FEATURES)


def test_names_match_as_tuples_and_across_text_and_numbers() -> None:
    grid = NodeEmbedding(nx.grid_2d_graph(3, 3), **SMALL).fit()
    assert np.array_equal(grid.transform([(1, 2)])[0], grid.model_.vector((1, 2)))
    digits = NodeEmbedding(PLANTED.edges().astype(str), **SMALL).fit()
    assert np.array_equal(digits.transform(np.array([[5.0]]))[0], digits.model_.vector("5"))


@pytest.mark.parametrize(("kind", "table"), [(NodeEmbedding, NAMES), (FeatureEmbedding, FEATURES)])
def test_parameters_clones_pickles_and_outputs_follow_the_conventions(
    kind: Any, table: Any
) -> None:
    name = kind.__name__
    assert repr(kind(dim=8)) == f"{name}(dim=8)"
    assert set(kind().get_params()) == set(inspect.signature(kind).parameters) > {"seed", "lambda_"}
    with pytest.raises(TypeError, match="dims"):
        kind(dims=8)
    with pytest.raises(advgpu.OptionError, match="give the graph"):
        kind().fit(table)
    embedding = kind().set_params(graph=GRAPH, **SMALL).set_output(transform="pandas")
    with pytest.raises(NotFittedError):
        embedding.transform(table)
    frame = embedding.fit_transform(table)
    columns = [f"{name.lower()}{column}" for column in range(8)]
    assert list(frame.columns) == list(embedding.get_feature_names_out()) == columns
    assert frame.index.equals(getattr(table, "index", pd.RangeIndex(150)))

    copy = clone(embedding)
    assert copy.graph is GRAPH and not hasattr(copy, "model_")
    assert copy.fit(table).transform(table).equals(frame)
    assert not copy.set_params(seed=2).fit_transform(table).equals(frame)
    assert pickle.loads(pickle.dumps(embedding)).transform(table).equals(frame)


def test_a_search_tunes_both_families_beside_other_columns() -> None:
    table = FEATURES.reset_index(names="person")
    columns = make_column_transformer((NodeEmbedding(GRAPH), ["person"]), remainder="passthrough")
    prefix = "columntransformer__nodeembedding__"
    grid = {f"{prefix}model": ["deepwalk", "gae"], f"{prefix}dim": np.array([1, 8])}
    pipeline = make_pipeline(columns, LogisticRegression())
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(table, CLASSES)
    assert search.best_params_[f"{prefix}dim"] == 8
    assert search.best_score_ > 0.9
    assert search.best_estimator_[0].get_feature_names_out()[0] == "nodeembedding__nodeembedding0"


def test_held_out_nodes_gain_from_their_edges_in_a_pipeline() -> None:
    def score(*steps: Any) -> float:
        pipeline = make_pipeline(StandardScaler(), *steps, LogisticRegression())
        pipeline.set_output(transform="pandas")
        return cross_val_score(pipeline, FEATURES, CLASSES, cv=3, error_score="raise").mean()

    assert score(FeatureEmbedding(GRAPH, dim=8)) > score() + 0.15


def test_new_nodes_go_through_the_encoder_and_take_no_part_in_fitting() -> None:
    edges = NAMES[PLANTED.edges()]
    earlier = advgpu.from_edges(edges[(PLANTED.edges() < 120).all(axis=1)])
    known, new = FEATURES.loc[earlier.names], FEATURES.iloc[120:]
    embedding = FeatureEmbedding(earlier, model="gae", **SMALL).fit(known)
    model = advgpu.train(earlier, features=known, model="gae", **SMALL)
    assert np.array_equal(embedding.model_.vectors, model.vectors)
    with pytest.raises(advgpu.InputError, match="no node 'n120': give set_params"):
        embedding.transform(new)
    assert model.encoder
    expected = advgpu.embed(model.encoder, GRAPH, FEATURES)[GRAPH.rows(new.index)]
    assert np.array_equal(embedding.set_params(graph=GRAPH).transform(new), expected)

    within = clone(embedding).fit(known).model_.graph
    assert (set(within.names), within.num_edges) == (set(earlier.names), earlier.num_edges)


def test_the_nodes_may_be_an_index_a_column_or_the_row_order() -> None:
    def vectors(table: Any, **options: Any) -> Any:
        embedding = FeatureEmbedding(PLANTED, **SMALL, **options)
        return embedding.fit(table[:100]).transform(table[90:])

    frame = FEATURES.reset_index(drop=True)
    expected = vectors(frame)
    numbered = np.column_stack([ROWS, np.arange(150)])
    assert np.array_equal(vectors(frame.reset_index(names="node")), expected)
    assert np.array_equal(vectors(frame.reset_index(), node_column="index"), expected)
    assert np.array_equal(vectors(numbered, node_column=-1), expected)
    assert np.allclose(vectors(sparse.csr_array(numbered), node_column=3), expected, atol=1e-3)
    whole = FeatureEmbedding(PLANTED, **SMALL)
    in_order = FeatureEmbedding(PLANTED, rows_follow_graph=True, **SMALL)
    assert np.array_equal(in_order.fit_transform(ROWS), whole.fit_transform(frame[::-1])[::-1])
    with pytest.raises(advgpu.InputError, match="150 nodes, and X has 100"):
        vectors(ROWS, rows_follow_graph=True)
    with pytest.warns(UserWarning, match="valid feature names"):
        found = in_order.fit(frame).transform(sparse.csr_array(ROWS))
    assert np.array_equal(found, whole.transform(frame))
    with pytest.raises(ValueError, match="feature names should match"):
        whole.transform(frame[["b", "a", "c"]])
    with pytest.raises(advgpu.InputError, match="two different rows"):
        whole.transform(pd.concat([frame, frame + 1]))
    assert np.array_equal(whole.transform(frame.iloc[[4, 4]])[1], whole.transform(frame)[4])
    with pytest.raises(advgpu.OptionError, match="NodeEmbedding"):
        vectors(frame, model="deepwalk")


@pytest.mark.parametrize(
    ("column", "index"), [("node", None), ("node", "row"), ("Unnamed: 0", None), ("pmid", None)]
)
def test_a_shuffled_frame_is_read_as_train_reads_it_or_refused(column: str, index: Any) -> None:
    frame = FEATURES.reset_index(drop=True)
    order = np.random.default_rng(2).permutation(150)
    shuffled = frame.iloc[order].reset_index(names=column).rename_axis(index)
    embedding, plain = FeatureEmbedding(PLANTED, **SMALL), FeatureEmbedding(PLANTED, **SMALL)
    expected = plain.fit_transform(frame)[order]
    assert np.array_equal(embedding.fit_transform(shuffled), expected)
    assert np.array_equal(embedding.transform(shuffled[5:7]), expected[5:7])

    fold = shuffled.iloc[order[:100]]
    try:
        embedding.fit(fold)
    except advgpu.InputError as error:
        assert (column, index) != ("node", None) and f"node_column={column!r}" in str(error)
        embedding.set_params(node_column=column).fit(fold)
    plain.fit(frame.loc[fold[column]])
    assert np.array_equal(embedding.model_.vectors, plain.model_.vectors)


def test_rows_that_have_lost_their_nodes_are_refused_with_advice_that_works() -> None:
    pipeline = make_pipeline(StandardScaler(), FeatureEmbedding(GRAPH, **SMALL))
    with pytest.raises(advgpu.InputError, match="which node each row is.*set_output"):
        pipeline.fit(FEATURES[::-1])
    pipeline.set_output(transform="pandas")
    backward, forward = pipeline.fit_transform(FEATURES[::-1]), pipeline.fit_transform(FEATURES)
    assert np.allclose(backward[::-1], forward, atol=1e-3)

    from_file = advgpu.from_edges(PLANTED.edges().astype(str))
    embedding, frame = FeatureEmbedding(from_file, **SMALL), FEATURES.reset_index(drop=True)
    with pytest.raises(advgpu.InputError, match="number the rows or name the nodes"):
        embedding.fit(frame)
    rows = [int(name) for name in from_file.names]
    by_name = embedding.fit_transform(frame.rename_axis("node"))[rows]
    assert np.array_equal(
        embedding.fit_transform(frame.iloc[rows].set_axis(from_file.names)), by_name
    )


@pytest.mark.parametrize(
    "names",
    [[7, 3, 5, 1], ["007", "NA", "", "b"], [(0, 1), (1, 0), (1, 1), (2, 0)], [1, 2.5, 2**70, 4]],
)
def test_frames_keep_the_names_as_they_are(names: list[Any]) -> None:
    def typed(values: Any) -> list[Any]:
        return [(type(value), value) for value in values]

    model = advgpu.train(nx.path_graph(names), **SMALL)
    frame = model.to_frame()
    assert typed(frame.index) == typed(names)
    assert (frame.index.name, frame.columns[7]) == ("node", "d7")
    assert np.array_equal(frame, model.vectors) and not np.shares_memory(frame, model.vectors)
    assert advgpu.train(model.graph, init=frame[::-1], epochs=1).warm_nodes == 4

    found = advgpu.neighbors(model, model.graph.rows(names[2:]), k=5)
    near = found.to_frame()
    assert typed(near["node"]) == typed([names[2]] * 3 + [names[3]] * 3)
    assert typed(near["neighbor"]) == typed(names[row] for row in found.rows[:, :3].ravel())
    assert found._replace(distances=2 * found.distances).to_frame()["node"].equals(near["node"])
    with pytest.raises(advgpu.InputError, match="whole result"):
        found._replace(rows=found.rows[1:]).to_frame()
    assert near["rank"].tolist() == [1, 2, 3] * 2
    assert np.array_equal(near["distance"], found.distances[:, :3].ravel())

    ranking = advgpu.predict(model.graph, k=2)
    links = ranking.to_frame()
    assert list(links) == list(ranking.table()) and len(links) > 0
    assert all(typed(links[name]) == typed(column) for name, column in ranking.table().items())


def test_the_package_needs_neither_library() -> None:
    code = """if True:
        import sys, advgpu
        print(sorted({"pandas", "sklearn", "scipy"} & set(sys.modules)))
        sys.modules.update(pandas=None, sklearn=None)
        model = advgpu.train([(0, 1), (1, 2), (2, 3)], dim=2)
        for need in (model.to_frame, lambda: __import__("advgpu.sklearn")):
            try:
                need()
            except ImportError as error:
                print("pip install" in str(error))"""
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [
        b"[]",
        b"True",
        b"True",
    ]
