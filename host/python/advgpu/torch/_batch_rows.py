"""The rows of a table that a batch works on."""

import torch
from torch import Tensor

from advgpu import kernels
from advgpu._core import InputError
from advgpu.torch._module import as_floats

_ID_TYPES = (torch.int32, torch.int64)


class AllRows:
    """The whole table, used where it lies. Its gradient is dense, and no shape depends on data."""

    def __init__(self, name: str, ids: Tensor, nodes: int) -> None:
        if not isinstance(ids, Tensor) or ids.dim() != 2 or ids.dtype not in _ID_TYPES:
            raise InputError(f"{name} must be a 2-dimensional tensor of int32 or int64")
        self.ids = ids.contiguous()
        self.nodes = nodes
        self.most_rows = nodes
        """No batch of this shape gives the kernel more rows."""

    def take(self, table: Tensor) -> Tensor:
        return as_floats(table.to_dense())

    def take_bases(self, bases: list[kernels.DirectionBasis]) -> list[kernels.DirectionBasis]:
        return [
            kernels.DirectionBasis(as_floats(rows), neighbors.contiguous(), as_floats(distances))
            for rows, neighbors, distances in bases
        ]

    def gradient_for(self, table: Tensor, gradient: Tensor) -> Tensor:
        return gradient


class TouchedRows(AllRows):
    """Only the rows that the batch names, gathered and numbered afresh. The gradient is sparse."""

    def __init__(self, name: str, ids: Tensor, nodes: int) -> None:
        super().__init__(name, ids, nodes)
        touched, places = torch.unique(ids, return_inverse=True)
        lowest, highest = touched[[0, -1]].tolist() if len(touched) else (0, 0)
        if lowest < kernels.NO_NODE or highest >= nodes:
            bad = lowest if lowest < kernels.NO_NODE else highest
            raise InputError(f"{name} has the id {bad}, but the nodes are 0 to {nodes - 1}")
        skipped = int(lowest == kernels.NO_NODE)
        self.ids = places.sub_(skipped).contiguous()
        self.touched = touched[skipped:].long()
        # A kernel needs a table with a row, even if the batch names none.
        self.rows = self.touched if len(self.touched) else self.touched.new_zeros(1)
        self.most_rows = max(1, min(nodes, ids.numel()))

    def take(self, table: Tensor) -> Tensor:
        if table.layout == torch.strided:
            return as_floats(table.detach().index_select(0, self.rows))
        if table.layout != torch.sparse_coo or table.sparse_dim() != 1:
            raise InputError("a sparse table must list whole rows, as from tensor.to_sparse(1)")
        table = table.detach().coalesce()
        (listed,), values = table.indices(), table.values()
        if len(listed) == 0:
            return values.new_zeros(len(self.rows), table.shape[1], dtype=torch.float32)
        places = torch.searchsorted(listed, self.rows).clamp_(max=len(listed) - 1)
        absent = listed[places] != self.rows
        return as_floats(values.index_select(0, places).masked_fill_(absent[:, None], 0))

    def take_bases(self, bases: list[kernels.DirectionBasis]) -> list[kernels.DirectionBasis]:
        """Adds the rows' neighbours to the rows, so it comes before any other take."""
        own, local_neighbors = self.rows, []
        for basis in bases:
            neighbors = basis.neighbors[own].long()
            known = (neighbors >= 0) & (neighbors < self.nodes)
            places = torch.arange(neighbors.numel(), device=own.device) + len(self.rows)
            local_neighbors.append(places.view_as(known).where(known, kernels.NO_NODE))
            self.rows = torch.cat([self.rows, neighbors.where(known, 0).flatten()])
        self.most_rows *= 1 + kernels.BASIS_SIZE * len(bases)
        padding = (0, 0, 0, len(self.rows) - len(own))
        return [
            kernels.DirectionBasis(
                self.take(basis.rows),
                torch.nn.functional.pad(neighbors, padding, value=kernels.NO_NODE),
                self.take(basis.distances),
            )
            for basis, neighbors in zip(bases, local_neighbors, strict=True)
        ]

    def gradient_for(self, table: Tensor, gradient: Tensor) -> Tensor:
        sparse = torch.sparse_coo_tensor(
            self.touched[None],
            gradient[: len(self.touched)],
            table.shape,
            device=table.device,
            check_invariants=False,
            is_coalesced=True,
        )
        # Few operations take a sparse gradient, and a table that they made cost N × d already.
        return sparse.to_dense() if table.grad_fn is not None else sparse
