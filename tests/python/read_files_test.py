"""Files that pandas, networkx and SciPy write are read as their writers meant."""

from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

import advgpu


def test_users_and_items_stay_apart_through_a_split(tmp_path: Path) -> None:
    rows = [(user, film) for user in range(1, 9) for film in range(1, 13) if (user + film) % 3 == 0]
    path = tmp_path / "ratings.csv"
    path.write_text("userId,movieId,seen\n" + "".join(f"{u},{f},2020\n" for u, f in rows))
    graph = advgpu.read_graph(path)
    assert (graph.num_nodes, graph.num_edges) == (20, len(rows))
    assert "'userId' (left)" in graph.reading
    assert "no weights; ignored column 3 'seen'" in graph.reading
    assert advgpu.read_graph(path, bipartite=False).num_nodes == 12
    split = advgpu.split_edges(graph)
    sides = np.array([name.split(":")[0] for name in graph.names])
    assert (sides[split.train_non_edges] == ["left", "right"]).all()


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
@pytest.mark.parametrize("compressed", [False, True])
def test_scipy_features_train_as_the_same_array_does(
    tmp_path: Path, layout: str, compressed: bool
) -> None:
    (tmp_path / "g").write_text("0 1\n1 2\n2 0\n")
    values = np.array([[1, 0], [0, 2.5], [3, 4]])
    np.save(tmp_path / "x.npy", values)
    scipy.sparse.save_npz(
        tmp_path / "x.npz", scipy.sparse.coo_array(values).asformat(layout), compressed
    )
    found = [
        advgpu.read_graph_and_features(tmp_path / "g", tmp_path / f) for f in ("x.npy", "x.npz")
    ]
    first, second = (advgpu.train(g, model="gae", features=x, epochs=2).vectors for g, x in found)
    assert np.array_equal(first, second)
