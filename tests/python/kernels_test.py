"""advgpu.kernels on NumPy's arrays. The C++ tests hold the kernels themselves to a reference."""

import gc
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest

import advgpu
from advgpu import kernels

N, DIM = 50, 12
GRAPH, _ = advgpu.generate_planted(nodes=N, communities=2, degree=6)
CONTEXT = kernels.Context()
PREPARED = kernels.PreparedGraph(CONTEXT, GRAPH)
SIZE: dict[str, Any] = {"nodes": N, "dim": DIM, "batch": 8}


def random_tables(seed: int = 1) -> Any:
    return tuple(np.random.default_rng(seed).normal(0, 0.3, (2, N, DIM)).astype(np.float32))


def zero_tables(*shape: int) -> Any:
    return tuple(np.zeros((2, N, *shape), np.float32))


def some_tiles(dtype: Any = np.int32, **options: Any) -> Any:
    tiles = np.empty((8, kernels.TILE_COLUMNS), dtype)
    kernels.sample_tiles(CONTEXT, PREPARED, tiles, **options)
    return tiles


def some_pairs(dtype: Any = np.int32, **options: Any) -> Any:
    pairs = np.empty((8, 4), dtype)
    kernels.sample_pairs(CONTEXT, PREPARED, pairs, **options)
    return pairs


def basis_of(rows: Any, dtype: Any = np.int32) -> kernels.DirectionBasis:
    shape = (N, kernels.BASIS_SIZE)
    return kernels.DirectionBasis(rows, np.empty(shape, dtype), np.empty(shape, np.float32))


def test_importing_the_package_does_not_import_pytorch() -> None:
    code = "import sys, advgpu; advgpu.kernels.Context(); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int64])
def test_walks_are_the_packages_in_any_type_of_id(dtype: Any) -> None:
    chain = advgpu.from_edges([(0, 1), (1, 2), (1, 3), (3, 0)], directed=True)
    prepared = kernels.PreparedGraph(CONTEXT, chain)
    options: dict[str, Any] = {"q": 2, "seed": 5}
    expected = advgpu.walks(chain, walks_per_node=3, length=6, starts=[3, 0], **options)
    assert (expected == kernels.NO_NODE).any()
    walks, starts = np.empty((6, 6), dtype), np.array([3, 0] * 3, dtype)
    kernels.random_walks(CONTEXT, prepared, walks, starts, **options)
    assert np.array_equal(walks, expected.astype(dtype))

    plan = kernels.RandomWalksPlan(CONTEXT, prepared, **options)
    del chain, prepared
    gc.collect()
    walks[:] = 0
    plan.run(walks[:2], starts[:2])
    plan.run(walks[2:], starts[2:])
    assert np.array_equal(walks, expected.astype(dtype))


def test_the_samplers_go_on_from_run_to_run_and_can_seek() -> None:
    tiles, pairs = some_tiles(np.int64), some_pairs(np.int64)
    tile_plan = kernels.SampleTilesPlan(CONTEXT, PREPARED, p=2)
    pair_plan = kernels.SamplePairsPlan(CONTEXT, PREPARED, length=9, window=2)
    for plan, out in ((tile_plan, tiles), (pair_plan, pairs)):
        plan.seek(3, 8)
        plan.run(out)
        plan.run(out)
    assert np.array_equal(tiles, some_tiles(p=2, epoch=3, first_walk=16))
    assert np.array_equal(pairs, some_pairs(length=9, window=2, epoch=3, first_pair=16))
    in_epoch = kernels.sample_pairs(CONTEXT, PREPARED, pairs, length=9, window=2)
    assert pair_plan.epoch_runs(8) == -(-in_epoch // 8)


def test_a_tile_step_is_adagrad_on_the_tile_gradients() -> None:
    options: dict[str, Any] = {"window": 3, "negatives": 2, "radius": 0.1, "lambda_": 0.5}
    tiles, tables, gradients = some_tiles(), random_tables(), zero_tables(DIM)
    loss = kernels.tile_gradients(CONTEXT, tiles, tables, gradients, **options)
    assert 0 < loss.clean < loss.adversarial
    squares = np.mean(np.square(gradients), axis=2, keepdims=True)
    expected = tables - 0.2 * np.array(gradients) / np.sqrt(squares + 1e-10)
    assert kernels.tile_step(CONTEXT, tiles, tables, zero_tables(), rate=0.2, **options) == loss
    np.testing.assert_allclose(tables, expected, atol=1e-5)

    planned, planned_gradients = random_tables(), zero_tables(DIM)
    kernels.TileGradientsPlan(CONTEXT, **SIZE, **options).run(tiles, planned, planned_gradients)
    assert np.array_equal(planned_gradients, gradients)
    step = kernels.TileStepPlan(CONTEXT, rate=0.2, decay_steps=4, window=3, negatives=2, **SIZE)
    step.set_adversary(0.1, 0.5)
    view = step.loss_view()
    step.run(tiles.astype(np.int64), planned, zero_tables(1))
    assert step.loss() == loss == tuple(view)
    assert np.array_equal(planned, tables)
    step.seek(4)
    step.run(tiles, planned, zero_tables())
    assert np.array_equal(planned, tables)


@pytest.mark.parametrize("adversary", ["advt", "iadvt", "random"])
def test_the_adversarys_perturbations_can_be_given_back_as_ones_own(adversary: str) -> None:
    pairs, tables, scales = some_pairs(), random_tables(), np.empty(8, np.float32)
    kernels.adaptive_scales(CONTEXT, PREPARED, pairs, scales)
    planned_scales = np.zeros_like(scales)
    kernels.AdaptiveScalesPlan(CONTEXT, PREPARED).run(pairs, planned_scales)
    assert np.array_equal(planned_scales, scales) and scales.any()
    inputs: dict[str, Any] = {"scales": scales}
    if adversary == "iadvt":
        inputs |= {"target_basis": basis_of(tables[0]), "context_basis": basis_of(tables[1], "q")}
        kernels.find_direction_basis(CONTEXT, inputs["target_basis"])
        kernels.DirectionBasisPlan(CONTEXT, nodes=N, dim=DIM).run(inputs["context_basis"])
    options: dict[str, Any] = {"adversary": adversary, "epsilon": 0.7}
    moves, planned_moves, built_in, own, planned = (zero_tables(DIM) for _ in range(5))

    kernels.pair_perturbations(CONTEXT, pairs, tables, moves, **options, **inputs)
    plan = kernels.PairPerturbationsPlan(CONTEXT, negatives=2, **SIZE, **options)
    plan.run(pairs, tables, planned_moves, **inputs)
    assert np.array_equal(planned_moves, moves) and np.any(moves)
    loss = kernels.pair_gradients(CONTEXT, pairs, tables, built_in, **options, **inputs)
    given: dict[str, Any] = {"scales": scales, "perturbations": moves}
    assert kernels.pair_gradients(CONTEXT, pairs, tables, own, **given) == pytest.approx(loss)
    np.testing.assert_allclose(own, built_in, atol=1e-6)
    kernels.PairGradientsPlan(CONTEXT, negatives=2, **SIZE).run(pairs, tables, planned, **given)
    assert np.array_equal(planned, own)


def test_a_loop_of_plans_gives_trains_bytes() -> None:
    options: dict[str, Any] = {"dim": DIM, "epochs": 3, "start": "spectral", "raw": True}
    trained = advgpu.train(GRAPH, device="cpu", context_vectors=True, **options)
    tables, squares = zero_tables(DIM), zero_tables()
    chosen = kernels.start_tables(CONTEXT, PREPARED, tables, squares, **options)
    assert chosen == trained.options
    steps, tiles = -(-N // chosen["batch"]), np.empty((chosen["batch"], 64), np.int64)
    sampler = kernels.SampleTilesPlan(CONTEXT, PREPARED)
    shared = {key: chosen[key] for key in ("dim", "batch", "window", "rate")}
    plan = kernels.TileStepPlan(CONTEXT, nodes=N, decay_steps=3 * steps, **shared)
    for epoch in trained.history:
        plan.set_adversary(epoch["radius"], 1 if epoch["radius"] else 0)
        for _ in range(steps):
            sampler.run(tiles)
            plan.run(tiles, tables, squares)
    assert np.array_equal(tables, [trained.vectors, trained.context_vectors])


def test_a_plan_counts_adams_steps_on_one_table() -> None:
    called, planned = ([random_tables()[0], *zero_tables(DIM)] for _ in range(2))
    plan = kernels.PairStepPlan(CONTEXT, rate=0.05, negatives=2, one_table=True, **SIZE)
    for step in range(3):
        pairs = some_pairs(epoch=step)
        loss = kernels.pair_step(CONTEXT, pairs, *called, rate=0.05, step=step, one_table=True)
        plan.run(pairs, *planned)
        assert plan.loss() == loss
    assert np.array_equal(planned, called) and not np.array_equal(called[0], random_tables()[0])


def test_neighbors_are_the_packages() -> None:
    vectors, queries = random_tables()
    nodes, distances = np.empty((2, 3), np.int64), np.empty((2, 3), np.float32)
    eligible = (np.arange(N) % 2).astype(np.float32)
    inputs = {"queries": np.array([7, 4]), "eligible": eligible, "query_vectors": queries}
    kernels.find_neighbors(CONTEXT, vectors, nodes, distances, metric="l2", **inputs)
    among = range(1, N, 2)
    expected = advgpu.neighbors(vectors, [7, 4], queries=queries, among=among, k=3, metric="l2")
    assert np.array_equal(nodes, expected.rows) and np.array_equal(distances, expected.distances)


def test_the_layers_plans_give_their_functions_results() -> None:
    rows = random_tables()[0]
    called, planned = zero_tables(DIM)
    kernels.propagate(CONTEXT, PREPARED, rows, called)
    kernels.PropagatePlan(CONTEXT, PREPARED, dim=DIM).run(rows, planned)
    assert np.array_equal(planned, called) and called.any()
    loss = kernels.decoder_loss(CONTEXT, PREPARED, rows, called, decoder="sampled", epoch=2)
    plan = kernels.DecoderLossPlan(CONTEXT, PREPARED, dim=DIM, decoder="sampled")
    plan.seek(2)
    plan.run(rows, planned)
    assert plan.loss() == loss == plan.loss_view()[0]
    assert np.array_equal(planned, called)


@pytest.mark.parametrize(
    ("dtype", "bad"),
    [("int64", 2**32 + 1), ("int64", 2**32 - 1), ("int64", 1 - 2**32), ("int64", -2)]
    + [("int64", N), ("int32", -2), ("uint32", N)],
)
def test_an_id_out_of_range_is_reported_and_never_wrapped(dtype: str, bad: int) -> None:
    tiles, skipped = some_tiles(dtype), some_tiles()
    tiles[5, 3], skipped[5, 3] = bad, kernels.NO_NODE
    found, expected = zero_tables(DIM), zero_tables(DIM)
    with pytest.raises(advgpu.InputError, match="row 5 of tiles"):
        kernels.tile_gradients(CONTEXT, tiles, random_tables(), found)
    plan = kernels.TileGradientsPlan(CONTEXT, **SIZE)
    plan.run(tiles, random_tables(), found)
    with pytest.raises(advgpu.InputError, match="row 5 of tiles"):
        CONTEXT.wait()
    kernels.tile_gradients(CONTEXT, skipped, random_tables(), expected)
    assert np.array_equal(found, expected)


class Immutable:
    """As JAX's array does, it shares its memory with no mark that it is read-only."""

    __module__ = "jaxlib._jax"

    def __init__(self, values: Any) -> None:
        self.values = values

    def __dlpack__(self, **_: Any) -> Any:
        return self.values.__dlpack__()


def read_only(array: Any) -> Any:
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (read_only, "out is read-only"),
        (Immutable, "out is a JAX array"),
        (np.asfortranarray, "out is transposed or has gaps"),
        (lambda out: np.hstack([out, out])[:, :DIM], "out is transposed or has gaps"),
        (lambda out: out[::-1], "out is transposed or has gaps"),
        (lambda out: out.astype(float), "out must be float32, not float64"),
        (lambda out: out.astype(">f4"), "out must be an array of numbers"),
        (lambda out: out.tolist(), "out must be an array of numbers"),
        (lambda out: out[None], "out must have 1 or 2 dimensions"),
        (lambda out: out[1:], "must be 50 by 12, not 49 by 12"),
        (lambda out: np.zeros(out.nbytes + 1, "B")[1:].view("f"), "out is not aligned"),
    ],
)
def test_an_output_that_cannot_be_written_in_place_is_refused(
    spoil: Callable[[Any], Any], cause: str
) -> None:
    rows, out = random_tables()
    with pytest.raises(advgpu.InputError, match=cause):
        kernels.propagate(CONTEXT, PREPARED, rows, spoil(out))
    with pytest.raises(advgpu.InputError, match=cause):
        kernels.PropagatePlan(CONTEXT, PREPARED, dim=DIM).run(rows, spoil(out))


@pytest.mark.parametrize("share", [read_only, Immutable])
def test_an_input_need_not_be_writable(share: Callable[[Any], Any]) -> None:
    found, expected = zero_tables(DIM)
    kernels.propagate(CONTEXT, PREPARED, random_tables()[0], expected)
    kernels.propagate(CONTEXT, PREPARED, share(random_tables()[0]), found)
    assert np.array_equal(found, expected)


def test_other_mistakes_are_named() -> None:
    tiles, pairs, tables, out = some_tiles(), some_pairs(), random_tables(), zero_tables(DIM)
    wrong: Any = {"windw": 3}
    unprepared: Any = GRAPH
    calls: dict[str, Callable[[], Any]] = {
        "tiles must be int32, uint32 or int64, not float64": lambda: kernels.tile_gradients(
            CONTEXT, tiles.astype(float), tables, out
        ),
        "tables must be two arrays": lambda: kernels.tile_gradients(CONTEXT, tiles, tables[0], out),
        "overlap": lambda: kernels.tile_gradients(CONTEXT, tiles, tables, tables),
        "tables must be one array": lambda: kernels.pair_gradients(
            CONTEXT, pairs, tables, out, one_table=True
        ),
        "windw is not an option": lambda: kernels.TileStepPlan(CONTEXT, **SIZE, **wrong),
        "lambda_ must be from": lambda: kernels.TileStepPlan(CONTEXT, lambda_=-1, **SIZE),
        "context": lambda: kernels.sample_tiles(kernels.Context(), PREPARED, tiles),
        "a prepared graph, not Graph": lambda: kernels.SampleTilesPlan(CONTEXT, unprepared),
        "stream cannot be": lambda: kernels.Context(stream="main"),
    }
    for cause, call in calls.items():
        with pytest.raises(advgpu.InputError, match=cause):
            call()


def test_a_matrix_is_an_aligned_copy() -> None:
    values = np.arange(15.0).reshape(3, 5).T
    table = kernels.matrix(CONTEXT, values)
    assert np.array_equal(table, values) and table.dtype == np.float32
    assert table.flags.c_contiguous and table.flags.writeable and table.ctypes.data % 64 == 0
    ids = kernels.zeros(CONTEXT, 7, np.int64)
    assert ids.tolist() == [0] * 7 and ids.dtype == np.int64


def test_threads_take_turns_at_a_plan() -> None:
    plan = kernels.TileGradientsPlan(CONTEXT, **SIZE)

    def find_gradients(epoch: int) -> bytes:
        gradients = zero_tables(DIM)
        plan.run(some_tiles(np.int64, epoch=epoch), random_tables(), gradients)
        return np.array(gradients).tobytes()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(find_gradients, range(40))) == [*map(find_gradients, range(40))]
