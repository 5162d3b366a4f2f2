"""The kernels' arguments and results. Each option's default is that of its C++ struct."""

from typing import Any, Literal, NamedTuple, Required, TypeAlias, TypedDict

Array: TypeAlias = Any
"""Any array that DLPack can share."""
Tables: TypeAlias = Any
"""Two arrays, as (target, context). With `one_table`, it is one array."""


class Loss(NamedTuple):
    """A batch's losses, summed over its pairs. Divide them by `pairs` for a mean."""

    clean: float
    adversarial: float
    pairs: float


class DirectionBasis(NamedTuple):
    """A frozen N × d table, and each row's nearest rows and distances, both N × BASIS_SIZE."""

    rows: Array
    neighbors: Array
    distances: Array


class SampleOptions(TypedDict, total=False):
    p: float
    q: float
    plus: bool
    restart: float
    seed: int
    epoch: int


class WalkOptions(SampleOptions, total=False):
    first_walk: int


class PairSampleOptions(SampleOptions, total=False):
    length: int
    window: int
    edges: bool
    first_pair: int


class TileLossOptions(TypedDict, total=False):
    window: int
    negatives: int
    radius: float
    lambda_: float


class AdversaryOptions(TypedDict, total=False):
    adversary: Literal["advt", "iadvt", "random", "none"]
    epsilon: float
    lambda_: float
    seed: int


class PairLossOptions(AdversaryOptions, total=False):
    one_table: bool
    step: int


class PairInputs(TypedDict, total=False):
    scales: Array
    target_basis: DirectionBasis | None
    context_basis: DirectionBasis | None
    perturbations: Tables


class PairCallOptions(PairLossOptions, PairInputs, total=False):
    pass


class DecoderOptions(TypedDict, total=False):
    decoder: Literal["exact", "sampled"]
    seed: int
    epoch: int


class BatchSize(TypedDict, total=False):
    nodes: Required[int]
    dim: Required[int]
    batch: Required[int]
    steps: int
    check_nodes: bool
    measure_loss: bool


class TilePlanOptions(BatchSize, TileLossOptions, total=False):
    pass


class TileStepPlanOptions(TilePlanOptions, total=False):
    rate: float
    decay_steps: int


class PairPlanOptions(BatchSize, PairLossOptions, total=False):
    negatives: int
