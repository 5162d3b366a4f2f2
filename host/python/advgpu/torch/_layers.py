"""A graph autoencoder's propagation and loss."""

from typing import Any, Unpack

import torch
from torch import Tensor

from advgpu import kernels
from advgpu._convert import as_graph
from advgpu.kernels._types import DecoderOptions
from advgpu.torch._module import KernelModule, KnownGradients, as_floats, require_table


class Propagate(KernelModule):
    """Multiplies N × d rows by D^-1/2 (A + I) D^-1/2, as a GCN layer does.

    `graph` is undirected, and is anything that `advgpu.as_graph` takes.
    """

    def __init__(self, graph: Any) -> None:
        super().__init__()
        self.graph = as_graph(graph)

    def forward(self, rows: Tensor) -> Tensor:
        require_table("rows", rows)
        context, dim = self._context(rows.device), rows.shape[1]
        graph = self._prepared(context, self.graph)
        plan = self._keep((context, dim), lambda: kernels.PropagatePlan(context, graph, dim=dim))
        return _Propagated.apply(rows, plan)


class _Propagated(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, plan: kernels.PropagatePlan) -> Tensor:
        ctx.plan = plan
        floats = as_floats(rows)
        out = torch.empty_like(floats)
        plan.run(floats, out)
        return out.to(rows.dtype)

    @staticmethod
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor, None]:
        return _Propagated.apply(outer.to_dense(), ctx.plan), None  # The matrix is symmetric.


class DecoderLoss(KernelModule):
    """The loss of reconstructing an undirected graph from the dot products of N × d vectors.

    With `decoder="sampled"`, each call draws new partners.
    """

    def __init__(self, graph: Any, **options: Unpack[DecoderOptions]) -> None:
        super().__init__()
        self.graph = as_graph(graph)
        self._options = options

    def forward(self, vectors: Tensor) -> Tensor:
        require_table("vectors", vectors)
        context, dim = self._context(vectors.device), vectors.shape[1]
        graph = self._prepared(context, self.graph)

        def make_plan() -> tuple[kernels.DecoderLossPlan, Tensor]:
            plan = kernels.DecoderLossPlan(context, graph, dim=dim, **self._options)
            return plan, torch.from_dlpack(plan.loss_view())

        plan, loss = self._keep((context, dim), make_plan)
        floats = as_floats(vectors)
        gradient = torch.zeros_like(floats)
        plan.run(floats, gradient)
        return KnownGradients.apply(loss[0], loss.new_ones(()), [gradient], vectors)
