"""Five nearest neighbours in PyTorch, by chunked `torch.mm` and `topk`.

A precision below fp32 keeps spare candidates and re-ranks them in fp32.
"""

import torch
from torch import Tensor

from bench.advgpu_command import Json
from bench.peers.torch_tools import configure, seconds_of
from bench.suite.part import Part, check, timing

DIM, K, SPARE = 128, 5, 11
RECALL_QUERIES = 200


def search(rows: Tensor, queries: int, precision: str) -> Tensor:
    """The neighbours of the first `queries` rows, by Euclidean distance."""
    torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
    chunk = 2048 if rows.is_cuda else 256
    coarse = rows.bfloat16() if precision == "bf16" else rows
    bias = (rows.square().sum(1) / -2).to(coarse.dtype)
    spare = SPARE if precision in ("tf32", "bf16") else 0
    found = []
    for first in range(0, queries, chunk):
        some = slice(first, min(first + chunk, queries))
        scores = torch.addmm(bias, coarse[some], coarse.T)
        scores.diagonal(first).fill_(-torch.inf)
        nearest = scores.topk(K + spare, sorted=not spare).indices
        if spare:
            distances = (rows[nearest] - rows[some, None]).square().sum(2)
            nearest = nearest.gather(1, distances.topk(K, largest=False).indices)
        found.append(nearest)
    return torch.cat(found)


def time_search(part: Part, count: int, precision: str) -> Json:
    """Every chunk costs the same, so at most 131,072 of the queries are timed."""
    configure(part)
    rows = torch.randn(count, DIM) / DIM**0.5
    truth = search(rows.double(), RECALL_QUERIES, "fp64")
    found = search(rows, RECALL_QUERIES, precision)
    recall = (found[:, :, None] == truth[:, None, :]).sum().item() / truth.numel()
    check(recall > 0.9, f"its recall is {recall}")
    queries = min(count, 1 << 17)
    seconds = min(seconds_of(part, lambda: search(rows, queries, precision)) for _ in range(2))
    return timing(seconds, queries, "queries") | {"recall": recall}
