"""The library's kernels under their C++ names, for a training loop of your own.

They work in place on any array that DLPack can share. docs/pytorch.md shows a loop.
"""

from advgpu import _core
from advgpu._arrays import to_numpy
from advgpu.kernels._context import Context, PreparedGraph, matrix, zeros
from advgpu.kernels._functions import (
    adaptive_scales,
    decoder_loss,
    find_direction_basis,
    find_neighbors,
    pair_gradients,
    pair_perturbations,
    pair_step,
    propagate,
    random_walks,
    sample_pairs,
    sample_tiles,
    start_tables,
    tile_gradients,
    tile_step,
)
from advgpu.kernels._plans import (
    AdaptiveScalesPlan,
    DecoderLossPlan,
    DirectionBasisPlan,
    PairGradientsPlan,
    PairPerturbationsPlan,
    PairStepPlan,
    Plan,
    PropagatePlan,
    RandomWalksPlan,
    SamplePairsPlan,
    SampleTilesPlan,
    SkipGramPlan,
    TileGradientsPlan,
    TileStepPlan,
)
from advgpu.kernels._types import DirectionBasis, Loss

BASIS_SIZE: int = _core.basis_size
NO_NODE = -1
TILE_COLUMNS: int = _core.tile_columns
TILE_WALK: int = _core.tile_walk

__all__ = [
    "BASIS_SIZE",
    "NO_NODE",
    "TILE_COLUMNS",
    "TILE_WALK",
    "AdaptiveScalesPlan",
    "Context",
    "DecoderLossPlan",
    "DirectionBasis",
    "DirectionBasisPlan",
    "Loss",
    "PairGradientsPlan",
    "PairPerturbationsPlan",
    "PairStepPlan",
    "Plan",
    "PreparedGraph",
    "PropagatePlan",
    "RandomWalksPlan",
    "SamplePairsPlan",
    "SampleTilesPlan",
    "SkipGramPlan",
    "TileGradientsPlan",
    "TileStepPlan",
    "adaptive_scales",
    "decoder_loss",
    "find_direction_basis",
    "find_neighbors",
    "matrix",
    "pair_gradients",
    "pair_perturbations",
    "pair_step",
    "propagate",
    "random_walks",
    "sample_pairs",
    "sample_tiles",
    "start_tables",
    "tile_gradients",
    "tile_step",
    "to_numpy",
    "zeros",
]
