"""Graphs from edges that lie on a GPU. Arrays that only claim to lie there take the same path in
the package, and the CPU builds their graph. simulated_gpu_test.py has real device memory.
"""

import pickle
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest

import advgpu

RANDOM = np.random.default_rng(1)
ENDS = RANDOM.integers(30, size=(2, 200))
WEIGHTS = RANDOM.random(200)
BOTH_WAYS = np.hstack([ENDS, ENDS[::-1]])


class Claimed:
    """Has DLPack and nothing else, and says that it lies on the first GPU."""

    def __init__(self, values: Any) -> None:
        self.values = np.asarray(values)

    def __dlpack_device__(self) -> tuple[int, int]:
        return 2, 0

    def __dlpack__(self, **_: Any) -> Any:
        return self.values.__dlpack__()


@pytest.fixture(autouse=True)
def usable_gpu(monkeypatch: pytest.MonkeyPatch) -> None:
    info = SimpleNamespace(problem="", build="0.0")
    monkeypatch.setattr(advgpu._core, "cuda_info", lambda index: info)


def was_read_in_place(graph: advgpu.Graph) -> bool:
    return isinstance(graph._built, advgpu._core.GpuGraph)


def contents(graph: advgpu.Graph) -> list[Any]:
    arrays = [None if array is None else array.tobytes() for array in graph.csr()]
    return [*arrays, repr(graph), graph.names, graph.self_loops, graph.total_weight]


@pytest.mark.parametrize("dtype", [np.int64, np.int32, np.uint32, np.uint64])
@pytest.mark.parametrize("directed", [False, True])
def test_any_layout_gives_the_hosts_graph(dtype: type, directed: bool) -> None:
    ends = ENDS.astype(dtype)
    for ids, weights in [
        (ends, None),
        (np.asfortranarray(ends), WEIGHTS.astype(np.float32)),
        (ends[::-1, ::-2], WEIGHTS[::2, None]),
    ]:
        expected = advgpu.from_edge_index(ids, weights, directed=directed)
        for given in (weights, None if weights is None else Claimed(weights)):
            for graph in (
                advgpu.from_edge_index(Claimed(ids), given, directed=directed),
                advgpu.from_edges(Claimed(ids.T), given, directed=directed),
            ):
                assert was_read_in_place(graph) and not was_read_in_place(expected)
                assert contents(graph) == contents(expected)


def test_training_and_walks_do_not_copy_the_graph_and_other_calls_do() -> None:
    x = RANDOM.random((33, 5))
    data = SimpleNamespace(edge_index=Claimed(BOTH_WAYS), num_nodes=33, x=x)
    graph, host = advgpu.as_graph(data), advgpu.from_edge_index(BOTH_WAYS, num_nodes=33)

    def results(graph: advgpu.Graph) -> list[bytes]:
        fitted = advgpu.train(graph, model="gae", features=x, dim=4, epochs=2)
        assert fitted.encoder
        trained = advgpu.train(graph, dim=4, epochs=1).vectors
        arrays = [trained, fitted.vectors, advgpu.embed(fitted.encoder, graph, x)]
        return [array.tobytes() for array in [*arrays, advgpu.walks(graph, length=5)]]

    assert results(graph) == results(host)
    assert "_core" not in vars(graph)
    assert np.array_equal(advgpu.split_edges(graph).test.edges, advgpu.split_edges(host).test.edges)
    copy = pickle.loads(pickle.dumps(graph))
    assert (copy.device, contents(copy)) == ("cpu", contents(host))


@pytest.mark.parametrize(
    "call",
    [
        lambda on: advgpu.as_graph(on(ENDS)),
        lambda on: advgpu.from_edge_index(on(BOTH_WAYS), on(RANDOM.random(400))),
        lambda on: advgpu.from_edge_index(on(BOTH_WAYS - 1)),
        lambda on: advgpu.from_edge_index(on(BOTH_WAYS), num_nodes=7),
        lambda on: advgpu.from_edge_index(on(BOTH_WAYS), num_nodes=-1),
        lambda on: advgpu.from_edge_index(on(BOTH_WAYS << 20)),
        lambda on: advgpu.from_edge_index(on(BOTH_WAYS / 2)),
        lambda on: advgpu.from_edge_index(on(ENDS.T.copy())),
        lambda on: advgpu.from_edges(on(ENDS[0])),
        lambda on: advgpu.from_edges(on(ENDS.T.copy()), on(-WEIGHTS)),
        lambda on: advgpu.from_edges(on(ENDS.T.copy()), on(WEIGHTS * 1e-60)),
        lambda on: advgpu.from_edges(on(ENDS.T.copy()), on(WEIGHTS[1:])),
    ],
)
def test_a_fault_has_the_hosts_message(call: Callable[[Any], Any]) -> None:
    with pytest.raises(advgpu.Error) as expected:
        call(np.asarray)
    with pytest.raises(type(expected.value)) as found:
        call(Claimed)
    assert str(found.value) == str(expected.value)


def test_the_host_builds_what_the_gpu_cannot(monkeypatch: pytest.MonkeyPatch) -> None:
    expected = contents(advgpu.as_graph(BOTH_WAYS))
    assert contents(advgpu.as_graph(Claimed(BOTH_WAYS.astype(float)))) == expected

    def run_out(*_: Any) -> None:
        raise advgpu.OutOfMemory("it is full")

    monkeypatch.setattr(advgpu._core, "build_on_gpu", run_out)
    with pytest.warns(UserWarning, match="on the host.*it is full"):
        assert contents(advgpu.as_graph(Claimed(BOTH_WAYS))) == expected


def test_pygs_own_tensors_are_read_in_place(monkeypatch: pytest.MonkeyPatch) -> None:
    torch, pyg = pytest.importorskip("torch"), pytest.importorskip("torch_geometric")
    monkeypatch.setattr("advgpu._convert.on_gpu", torch.is_tensor)
    monkeypatch.setattr("advgpu._device.export", lambda tensor: tensor.__dlpack__())
    ids = torch.from_numpy(BOTH_WAYS)
    for dtype in (torch.float32, torch.bfloat16, torch.int64):
        weights = (1 + ids.sum(0)).to(dtype).requires_grad_(dtype.is_floating_point)
        expected = advgpu.from_edge_index(BOTH_WAYS, 1 + BOTH_WAYS.sum(0))
        for index in (ids.t().contiguous().t(), pyg.EdgeIndex(ids)):
            data = pyg.data.Data(edge_index=index, edge_weight=weights, num_nodes=30)
            graph = advgpu.as_graph(data)
            assert was_read_in_place(graph) and contents(graph) == contents(expected)
