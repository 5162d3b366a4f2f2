"""What the modules share: their contexts and plans, and a loss whose gradients are known."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

import torch
from torch import Tensor

from advgpu import kernels
from advgpu._core import InputError

T = TypeVar("T")


class KernelModule(torch.nn.Module):
    """Makes contexts and plans when a device first needs them. A copy or a pickle has none."""

    def __init__(self) -> None:
        super().__init__()
        self._made: dict[Hashable, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_made": {}}

    def _keep(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        return cast(T, self._made[key])

    def _context(self, device: torch.device) -> kernels.Context:
        threads = torch.get_num_threads() if device.type == "cpu" else None
        return self._keep((device, threads), lambda: kernels.Context(device, threads=threads))

    def _prepared(self, context: kernels.Context, graph: Any) -> kernels.PreparedGraph:
        return self._keep((context, "graph"), lambda: kernels.PreparedGraph(context, graph))


class KnownGradients(torch.autograd.Function):
    """Joins a loss to its inputs. Their gradients are `scale` times those that a kernel found."""

    @staticmethod
    def forward(
        ctx: Any, loss: Tensor, scale: Tensor, gradients: list[Tensor], *inputs: Tensor
    ) -> Tensor:
        ctx.save_for_backward(scale, *gradients)
        return (loss * scale).to(torch.promote_types(inputs[0].dtype, torch.float32))

    @staticmethod
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise InputError("this loss has no second derivative, so create_graph must be False")
        scale, *gradients = ctx.saved_tensors
        factor = (outer * scale).float()
        wanted = zip(gradients, ctx.needs_input_grad[3:], strict=True)
        return None, None, None, *(each * factor if needed else None for each, needed in wanted)


def require_table(name: str, table: Any) -> None:
    if not isinstance(table, Tensor) or table.dim() != 2 or not table.is_floating_point():
        raise InputError(f"{name} must be a floating-point tensor with a row for each node")


def as_floats(tensor: Tensor) -> Tensor:
    """The tensor as a kernel reads it. This copies only what is not in that form already."""
    return tensor.detach().float().contiguous()
