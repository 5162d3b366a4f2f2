"""The kernels as functions, which wait for their results.

In the shapes, N is the number of nodes, d the dimension, and K a pair's number of negatives.
"""

from collections.abc import Mapping
from typing import Any, Literal, Unpack

from advgpu import _core
from advgpu._device import load_vendor_libraries
from advgpu._options import ModelOptions, from_json
from advgpu.kernels._context import Context, PreparedGraph, prepared_core
from advgpu.kernels._types import (
    Array,
    DecoderOptions,
    DirectionBasis,
    Loss,
    PairCallOptions,
    PairInputs,
    PairLossOptions,
    PairSampleOptions,
    Tables,
    TileLossOptions,
    WalkOptions,
)


def start_tables(
    context: Context,
    graph: PreparedGraph,
    tables: Tables,
    squares: Tables = None,
    **options: Unpack[ModelOptions],
) -> dict[str, Any]:
    """Writes what `advgpu.train` starts from, and returns its options with the defaults filled in.

    Each table is N × dim. `squares` are Adagrad's sums for a loop on tiles, with N values each.
    """
    return from_json(
        _core.start_tables(context._core, dict(options), prepared_core(graph), tables, squares)
    )


def random_walks(
    context: Context,
    graph: PreparedGraph,
    walks: Array,
    starts: Array = None,
    **options: Unpack[WalkOptions],
) -> None:
    """Fills each row of `walks` with a walk, and with -1 after a dead end.

    Walk i begins at `starts[i]`, or by default at node i modulo N.
    """
    _core.random_walks(context._core, dict(options), prepared_core(graph), walks, starts)


def sample_tiles(
    context: Context, graph: PreparedGraph, tiles: Array, **options: Unpack[WalkOptions]
) -> None:
    """Fills `tiles`, T × TILE_COLUMNS, with an epoch's tiles from `first_walk` on."""
    _core.sample_tiles(context._core, dict(options), prepared_core(graph), tiles)


def sample_pairs(
    context: Context, graph: PreparedGraph, pairs: Array, **options: Unpack[PairSampleOptions]
) -> int:
    """Fills `pairs`, B × (2 + K), from `first_pair` on. Returns the number of rows in an epoch."""
    return _core.sample_pairs(context._core, dict(options), prepared_core(graph), pairs)


def adaptive_scales(context: Context, graph: PreparedGraph, pairs: Array, scales: Array) -> None:
    """Writes each pair's adaptive scale to `scales`, which has B values."""
    _core.adaptive_scales(context._core, prepared_core(graph), pairs, scales)


def tile_gradients(
    context: Context,
    tiles: Array,
    tables: Tables,
    gradients: Tables,
    **options: Unpack[TileLossOptions],
) -> Loss:
    """Returns the tiles' loss, and adds its gradients to `gradients`. Each table is N × d."""
    return Loss(*_core.tile_gradients(context._core, dict(options), tiles, tables, gradients))


def tile_step(
    context: Context,
    tiles: Array,
    tables: Tables,
    squares: Tables,
    *,
    rate: float,
    **options: Unpack[TileLossOptions],
) -> Loss:
    """Takes one step of row-wise Adagrad, and returns the loss before it.

    Each of the `squares` has N values, which are zeros at first.
    """
    return Loss(*_core.tile_step(context._core, dict(options), rate, tiles, tables, squares))


def pair_perturbations(
    context: Context,
    pairs: Array,
    tables: Tables,
    perturbations: Tables,
    *,
    scales: Array = None,
    target_basis: DirectionBasis | None = None,
    context_basis: DirectionBasis | None = None,
    **options: Unpack[PairLossOptions],
) -> None:
    """Writes the adversary's perturbation of each row that the pairs touch. Each is N × d."""
    inputs = (scales, target_basis, context_basis, None)
    _core.pair_perturbations(context._core, dict(options), pairs, tables, perturbations, inputs)


def pair_gradients(
    context: Context,
    pairs: Array,
    tables: Tables,
    gradients: Tables,
    **options: Unpack[PairCallOptions],
) -> Loss:
    """Returns the pairs' loss, and adds its gradients to `gradients`. Each table is N × d.

    `perturbations` of your own take the place of the adversary's, and count as constants.
    """
    given, inputs = _split_inputs(options)
    return Loss(*_core.pair_gradients(context._core, given, pairs, tables, gradients, inputs))


def pair_step(
    context: Context,
    pairs: Array,
    tables: Tables,
    first_moments: Tables,
    second_moments: Tables,
    *,
    rate: float,
    **options: Unpack[PairCallOptions],
) -> Loss:
    """Takes one Adam step, and returns the loss before it. Raise `step` by one after each call.

    The moments have the tables' shape, and are zeros at first.
    """
    given, inputs = _split_inputs(options)
    arrays = (pairs, tables, first_moments, second_moments)
    return Loss(*_core.pair_step(context._core, given, rate, *arrays, inputs))


def _split_inputs(options: Mapping[str, Any]) -> tuple[dict[str, Any], tuple[Any, ...]]:
    given = dict(options)
    return given, tuple(given.pop(name, None) for name in PairInputs.__annotations__)


def find_direction_basis(context: Context, basis: DirectionBasis) -> None:
    """Fills `basis.neighbors` and `basis.distances` from `basis.rows`."""
    _core.find_direction_basis(context._core, basis)


def find_neighbors(
    context: Context,
    vectors: Array,
    nodes: Array,
    distances: Array,
    *,
    metric: Literal["cosine", "l2"] | None = None,
    queries: Array = None,
    eligible: Array = None,
    query_vectors: Array = None,
) -> None:
    """Fills `nodes` and `distances`, both Q × k, with the nearest rows of `vectors` to each query.

    `queries` lists Q rows of `vectors`, or of `query_vectors` if that is given; by default all.
    Only the rows whose float32 value in `eligible` is above 0 can be neighbours.
    """
    inputs = (queries, eligible, query_vectors)
    _core.find_neighbors(context._core, {"metric": metric}, vectors, nodes, distances, *inputs)


def propagate(context: Context, graph: PreparedGraph, rows: Array, out: Array) -> None:
    """Writes D^-1/2 (A + I) D^-1/2 times `rows` to `out`. Both are N × d.

    A's weights are divided by their mean.
    """
    load_vendor_libraries({"device": context.device})
    _core.propagate(context._core, prepared_core(graph), rows, out)


def decoder_loss(
    context: Context,
    graph: PreparedGraph,
    vectors: Array,
    gradient: Array,
    **options: Unpack[DecoderOptions],
) -> float:
    """Returns the reconstruction loss, and adds its gradient to `gradient`. Both are N × d."""
    load_vendor_libraries({"device": context.device})
    return _core.decoder_loss(context._core, dict(options), prepared_core(graph), vectors, gradient)
