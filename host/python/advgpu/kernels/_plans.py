"""The kernels as plans, which are sized once. A run takes the arrays that its function takes."""

from typing import Unpack

from advgpu import _core
from advgpu._device import load_vendor_libraries
from advgpu.kernels._context import Context, PreparedGraph, prepared_core
from advgpu.kernels._types import (
    Array,
    DecoderOptions,
    DirectionBasis,
    Loss,
    PairPlanOptions,
    PairSampleOptions,
    Tables,
    TilePlanOptions,
    TileStepPlanOptions,
    WalkOptions,
)


class Plan:
    """On a GPU, a plan's calls only queue work, so they can be captured in a CUDA graph.

    A bad node id is skipped, and is an InputError at the next `Context.wait` or `loss`.
    """

    _plan: _core.KernelPlan

    @property
    def device(self) -> str:
        """The context's device, unless the CPU has taken this kernel over from a GPU."""
        return self._plan.device()


class RandomWalksPlan(Plan):
    """The plan of `random_walks`. Each run goes on with the walk after its last."""

    _plan: _core.RandomWalksPlan

    def __init__(
        self, context: Context, graph: PreparedGraph, **options: Unpack[WalkOptions]
    ) -> None:
        self._plan = _core.RandomWalksPlan.make(context._core, prepared_core(graph), dict(options))

    def seek(self, epoch: int, first_walk: int = 0) -> None:
        self._plan.seek(epoch, first_walk)

    def run(self, walks: Array, starts: Array = None) -> None:
        self._plan.run(walks, starts)


class SampleTilesPlan(Plan):
    """The plan of `sample_tiles`. Each run goes on with the next tile, or the next epoch."""

    _plan: _core.SampleTilesPlan

    def __init__(
        self, context: Context, graph: PreparedGraph, **options: Unpack[WalkOptions]
    ) -> None:
        self._plan = _core.SampleTilesPlan.make(context._core, prepared_core(graph), dict(options))

    def seek(self, epoch: int, first_walk: int = 0) -> None:
        self._plan.seek(epoch, first_walk)

    def run(self, tiles: Array) -> None:
        self._plan.run(tiles)


class SamplePairsPlan(Plan):
    """The plan of `sample_pairs`. Each run goes on with the pair after its last."""

    _plan: _core.SamplePairsPlan

    def __init__(
        self, context: Context, graph: PreparedGraph, **options: Unpack[PairSampleOptions]
    ) -> None:
        self._plan = _core.SamplePairsPlan.make(context._core, prepared_core(graph), dict(options))

    def epoch_runs(self, rows: int) -> int:
        """Returns how many runs of this many rows make an epoch."""
        return self._plan.epoch_runs(rows)

    def seek(self, epoch: int, first_pair: int = 0) -> None:
        self._plan.seek(epoch, first_pair)

    def run(self, pairs: Array) -> None:
        self._plan.run(pairs)


class AdaptiveScalesPlan(Plan):
    """The plan of `adaptive_scales`."""

    _plan: _core.AdaptiveScalesPlan

    def __init__(self, context: Context, graph: PreparedGraph) -> None:
        self._plan = _core.AdaptiveScalesPlan.make(context._core, prepared_core(graph))

    def run(self, pairs: Array, scales: Array) -> None:
        self._plan.run(pairs, scales)


class DirectionBasisPlan(Plan):
    """The plan of `find_direction_basis`, for a table of exactly this size."""

    _plan: _core.DirectionBasisPlan

    def __init__(self, context: Context, *, nodes: int, dim: int) -> None:
        self._plan = _core.DirectionBasisPlan.make(context._core, nodes, dim)

    def run(self, basis: DirectionBasis) -> None:
        self._plan.run(basis)


class SkipGramPlan(Plan):
    """A plan for up to `steps` batches in a run, on tables of up to `nodes` rows."""

    _plan: _core.SkipGramPlan

    def set_adversary(self, size: float, lambda_: float) -> None:
        """Replaces the radius or epsilon, and lambda, for the runs that follow."""
        self._plan.set_adversary(size, lambda_)

    def seek(self, step: int) -> None:
        """Sets the number of steps taken so far."""
        self._plan.seek(step)

    def loss(self) -> Loss:
        """Waits, and returns the latest run's loss."""
        return Loss(*self._plan.loss())

    def loss_view(self) -> Array:
        """Returns the three float64 values on the plan's device where each run leaves its Loss."""
        return self._plan.loss_view()


class TileGradientsPlan(SkipGramPlan):
    """The plan of `tile_gradients`."""

    _plan: _core.TileGradientsPlan

    def __init__(self, context: Context, **options: Unpack[TilePlanOptions]) -> None:
        self._plan = _core.TileGradientsPlan.make(context._core, dict(options))

    def run(self, tiles: Array, tables: Tables, gradients: Tables) -> None:
        self._plan.run(tiles, tables, gradients)


class TileStepPlan(SkipGramPlan):
    """The plan of `tile_step`. With `decay_steps`, the rate falls to zero at that step."""

    _plan: _core.TileStepPlan

    def __init__(self, context: Context, **options: Unpack[TileStepPlanOptions]) -> None:
        self._plan = _core.TileStepPlan.make(context._core, dict(options))

    def run(self, tiles: Array, tables: Tables, squares: Tables) -> None:
        self._plan.run(tiles, tables, squares)


class PairPerturbationsPlan(SkipGramPlan):
    """The plan of `pair_perturbations`. It takes one batch in a run, and its loss is zero."""

    _plan: _core.PairPerturbationsPlan

    def __init__(self, context: Context, **options: Unpack[PairPlanOptions]) -> None:
        self._plan = _core.PairPerturbationsPlan.make(context._core, dict(options))

    def run(
        self,
        pairs: Array,
        tables: Tables,
        perturbations: Tables,
        *,
        scales: Array = None,
        target_basis: DirectionBasis | None = None,
        context_basis: DirectionBasis | None = None,
    ) -> None:
        self._plan.run(pairs, tables, perturbations, (scales, target_basis, context_basis, None))


class PairGradientsPlan(SkipGramPlan):
    """The plan of `pair_gradients`."""

    _plan: _core.PairGradientsPlan

    def __init__(self, context: Context, **options: Unpack[PairPlanOptions]) -> None:
        self._plan = _core.PairGradientsPlan.make(context._core, dict(options))

    def run(
        self,
        pairs: Array,
        tables: Tables,
        gradients: Tables,
        *,
        scales: Array = None,
        target_basis: DirectionBasis | None = None,
        context_basis: DirectionBasis | None = None,
        perturbations: Tables = None,
    ) -> None:
        inputs = (scales, target_basis, context_basis, perturbations)
        self._plan.run(pairs, tables, gradients, inputs)


class PairStepPlan(SkipGramPlan):
    """The plan of `pair_step`. It counts Adam's steps itself, from `step` on."""

    _plan: _core.PairStepPlan

    def __init__(
        self, context: Context, *, rate: float, **options: Unpack[PairPlanOptions]
    ) -> None:
        self._plan = _core.PairStepPlan.make(context._core, dict(options), rate)

    def run(
        self,
        pairs: Array,
        tables: Tables,
        first_moments: Tables,
        second_moments: Tables,
        *,
        scales: Array = None,
        target_basis: DirectionBasis | None = None,
        context_basis: DirectionBasis | None = None,
        perturbations: Tables = None,
    ) -> None:
        inputs = (scales, target_basis, context_basis, perturbations)
        self._plan.run(pairs, tables, first_moments, second_moments, inputs)


class PropagatePlan(Plan):
    """The plan of `propagate`, for rows of `dim` columns."""

    _plan: _core.PropagatePlan

    def __init__(self, context: Context, graph: PreparedGraph, *, dim: int) -> None:
        load_vendor_libraries({"device": context.device})
        self._plan = _core.PropagatePlan.make(context._core, prepared_core(graph), dim)

    def run(self, rows: Array, out: Array) -> None:
        self._plan.run(rows, out)


class DecoderLossPlan(Plan):
    """The plan of `decoder_loss`. Each run raises the epoch by one, and so draws new partners."""

    _plan: _core.DecoderLossPlan

    def __init__(
        self, context: Context, graph: PreparedGraph, *, dim: int, **options: Unpack[DecoderOptions]
    ) -> None:
        load_vendor_libraries({"device": context.device})
        self._plan = _core.DecoderLossPlan.make(
            context._core, prepared_core(graph), dim, dict(options)
        )

    def seek(self, epoch: int) -> None:
        self._plan.seek(epoch)

    def run(self, vectors: Array, gradient: Array) -> None:
        self._plan.run(vectors, gradient)

    def loss(self) -> float:
        """Waits, and returns the latest run's loss."""
        return self._plan.loss()

    def loss_view(self) -> Array:
        """Returns the one float64 value on the plan's device where each run leaves its loss."""
        return self._plan.loss_view()
