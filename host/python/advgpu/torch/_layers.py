"""A graph autoencoder's propagation and loss."""

from collections.abc import Callable
from typing import Any, Unpack

import torch
from torch import Tensor

from advgpu import kernels
from advgpu._convert import as_graph
from advgpu._core import InputError
from advgpu.kernels._types import DecoderOptions
from advgpu.torch._module import KernelModule, KnownGradients, T, as_floats, require_table

_MOST_COLUMNS = 1024  # A kernel takes no wider rows, but a graph's features often are.


class _GraphModule(KernelModule):
    def __init__(self, graph: Any) -> None:
        super().__init__()
        self.graph = as_graph(graph)

    def _require_rows(self, name: str, table: Tensor) -> None:
        require_table(name, table)
        if len(table) != self.graph.num_nodes:
            raise InputError(
                f"{name} has {len(table)} rows, but the graph has {self.graph.num_nodes} nodes; if "
                "the last nodes have no edges, make the graph with from_edge_index and num_nodes"
            )

    def _plan(self, make: Callable[..., T], table: Tensor) -> T:
        """Returns what `make(context, graph, dim=)` gave for this device and width."""
        context, dim = self._context(table.device), table.shape[1]
        graph = self._prepared(context, self.graph)
        return self._keep((context, dim), lambda: make(context, graph, dim=dim))


class Propagate(_GraphModule):
    """Multiplies N × d rows by D^-1/2 (A + I) D^-1/2, as a GCN layer does.

    `graph` is undirected, and is anything that `advgpu.as_graph` takes. Its weights are divided by
    their mean.
    """

    def forward(self, rows: Tensor) -> Tensor:
        self._require_rows("rows", rows)
        rows = rows.to_dense()
        if rows.shape[1] > _MOST_COLUMNS:
            return torch.cat([self.forward(part) for part in rows.split(_MOST_COLUMNS, 1)], dim=1)
        return _Propagated.apply(rows, self._plan(kernels.PropagatePlan, rows))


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


class DecoderLoss(_GraphModule):
    """The loss of reconstructing an undirected graph from the dot products of N × d vectors.

    With `decoder="sampled"`, each call draws new partners.
    """

    def __init__(self, graph: Any, **options: Unpack[DecoderOptions]) -> None:
        super().__init__(graph)
        self._options = options

    def forward(self, vectors: Tensor) -> Tensor:
        def make(
            context: kernels.Context, graph: kernels.PreparedGraph, dim: int
        ) -> tuple[kernels.DecoderLossPlan, Tensor]:
            plan = kernels.DecoderLossPlan(context, graph, dim=dim, **self._options)
            return plan, torch.from_dlpack(plan.loss_view())

        self._require_rows("vectors", vectors)
        plan, loss = self._plan(make, vectors)
        floats = as_floats(vectors)
        gradient = torch.zeros_like(floats)
        plan.run(floats, gradient)
        return KnownGradients.apply(loss[0], loss.new_ones(()), [gradient], vectors)
