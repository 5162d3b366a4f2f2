"""Keyword arguments. Their defaults are the library's, and None stands for the default."""

import json
from typing import Any, Literal, TypedDict

from advgpu._arrays import Path


class DeviceOptions(TypedDict, total=False):
    device: str
    threads: int


class ResultOptions(DeviceOptions, total=False):
    keep_on_device: bool


class WalkLaw(DeviceOptions, total=False):
    p: float
    q: float
    plus: bool
    restart: float
    seed: int


class WalkOptions(WalkLaw, ResultOptions, total=False):
    pass


class NeighborOptions(ResultOptions, total=False):
    k: int
    metric: Literal["cosine", "l2"]


class LayoutOptions(DeviceOptions, total=False):
    k: int
    metric: Literal["cosine", "l2"]
    max_nodes: int
    seed: int


class ModelOptions(WalkLaw, total=False):
    model: Literal["deepwalk", "node2vec", "line1", "line2", "gae", "vgae", "rwr-gae", "rwr-vgae"]
    preset: Literal["default", "paper"]
    weights: Literal["balanced", "as-given"]
    dim: int
    epochs: int
    window: int
    length: int
    rate: float
    lambda_: float
    # For deepwalk, node2vec and LINE.
    adversary: Literal["advt", "iadvt", "random", "none"]
    start: Literal["spectral", "random"]
    clean_epochs: int
    negatives: int
    batch: int
    radius: float
    epsilon: float
    smoothing: float
    raw: bool
    context_vectors: bool
    # For autoencoders.
    decoder: Literal["exact", "sampled"]
    hidden: int
    final_rate: float
    decay: float
    unit_features: bool
    scale_features: bool
    keep_features: bool
    walks: int
    context_table: bool
    patience: int


class TrainOptions(ModelOptions, ResultOptions, total=False):
    checkpoint: Path
    checkpoint_every: int
    resume: bool
    freeze: bool


def from_json(options: str) -> dict[str, Any]:
    """Turns the library's JSON into the keyword arguments that repeat the run."""
    return {"lambda_" if key == "lambda" else key: v for key, v in json.loads(options).items()}
