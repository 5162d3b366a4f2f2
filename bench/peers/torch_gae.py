"""The paper's GAE with the exact decoder, in PyTorch and in PyTorch Geometric."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from bench.advgpu_command import Json
from bench.peers.torch_tools import configure, launched, time_steps, torch_geometric_layers
from bench.suite.part import Part, check

HIDDEN, DIM, RATE = 32, 16, 0.01
Encoder = tuple[list[Tensor], Callable[[], Tensor]]  # Its weights, and what gives the vectors.


class SparseProduct(torch.autograd.Function):
    """With the transpose stored, which PyTorch would otherwise form in each backward pass."""

    @staticmethod
    def forward(context: object, matrix: Tensor, transpose: Tensor, rows: Tensor) -> Tensor:
        vars(context)["transpose"] = transpose
        return matrix @ rows

    @staticmethod
    def backward(context: object, *gradients: Tensor) -> tuple[None, None, Tensor]:
        return None, None, vars(context)["transpose"] @ gradients[0]


def multiplier(matrix: Tensor) -> Callable[[Tensor], Tensor]:
    both = [m.coalesce().to_sparse_csr() for m in (matrix, matrix.t())]
    return lambda rows: SparseProduct.apply(*both, rows)


class Gae:
    """From an edge list numbered from 0, and features in Matrix Market's coordinate form."""

    def __init__(self, edges: Path, features: Path) -> None:
        table = torch.tensor(np.loadtxt(features, comments="%"))
        self.nodes, columns = map(int, table[0, :2])
        self.features = torch.sparse_coo_tensor(
            table[1:, :2].T.long() - 1, table[1:, 2].float(), (self.nodes, columns)
        )
        ends = torch.tensor(np.loadtxt(edges, dtype=np.int64).T)
        loops = torch.arange(self.nodes).expand(2, -1)
        self.pairs = torch.cat([ends, ends.flip(0), loops], 1).unique(dim=1)
        arcs = self.pairs.shape[1] - self.nodes
        self.rest = self.nodes**2 - arcs
        self.weight = torch.tensor(self.rest / arcs)

    def torch_encoder(self) -> Encoder:
        scales = torch.bincount(self.pairs[0]) ** -0.5
        propagate = multiplier(torch.sparse_coo_tensor(self.pairs, scales[self.pairs].prod(0)))
        weigh = multiplier(self.features)
        first, second = (
            torch.nn.init.xavier_uniform_(torch.empty(shape)).requires_grad_()
            for shape in ((self.features.shape[1], HIDDEN), (HIDDEN, DIM))
        )
        return [first, second], lambda: propagate(propagate(weigh(first)).relu() @ second)

    def pyg_encoder(self) -> Encoder:
        pyg = torch_geometric_layers()
        x = self.features.to_dense()
        first, second = (
            (pyg.GCNConv(*shape, cached=True, bias=False), "x, edges -> x")
            for shape in ((x.shape[1], HIDDEN), (HIDDEN, DIM))
        )
        model = pyg.GAE(pyg.Sequential("x, edges", [first, torch.nn.ReLU(), second]))
        return list(model.parameters()), lambda: model.encode(x, self.pairs)

    def loss_with_labels(self) -> Callable[[Tensor], Tensor]:
        """The usual form, on a matrix of labels."""
        labels = torch.zeros(self.nodes, self.nodes)
        labels[self.pairs[0], self.pairs[1]] = 1
        return lambda z: binary_cross_entropy_with_logits(
            z @ z.T, labels, pos_weight=self.weight, reduction="sum"
        )

    def corrected_loss(self, z: Tensor) -> Tensor:
        """Softplus over all pairs, with a correction on the edges."""
        scores = (z.index_select(0, self.pairs[0]) * z.index_select(0, self.pairs[1])).sum(1)
        return softplus(z @ z.T).sum() + (self.weight * softplus(-scores) - softplus(scores)).sum()


def time_epoch(part: Part, edges: Path, features: Path, form: str) -> Json:
    """The loss after 30 epochs shows that both sides do the same work."""
    library, mode, *variant = form.split("_")
    configure(part)
    gae = Gae(edges, features)
    weights, encode = gae.pyg_encoder() if library == "pyg" else gae.torch_encoder()
    loss_of = gae.loss_with_labels() if variant else gae.corrected_loss
    adam = torch.optim.Adam(weights, RATE, fused=True, capturable=mode == "graph")
    last = torch.zeros(())

    def epoch() -> None:
        adam.zero_grad()
        loss = loss_of(encode()) / (2 * gae.rest)
        loss.backward()
        adam.step()
        last.copy_(loss.detach())

    step = launched(mode, epoch)
    row = time_steps(part, step, gae.nodes, "nodes", 8)
    for _ in range(2 if mode == "graph" else 5):
        step()
    check(float(last) < math.log(2), "the loss is no better than chance")
    return row | {"loss_at_epoch_30": float(last)}


def time_decoder(part: Part, nodes: int, precision: str) -> Json:
    """The dense part alone, with its gradient written out."""
    configure(part)
    z = (torch.randn(nodes, DIM) / DIM**0.5).to(getattr(torch, precision))

    def loss_and_gradient() -> tuple[Tensor, Tensor]:
        scores = z @ z.T
        return softplus(scores).sum(dtype=torch.float32), 2 * (scores.sigmoid_() @ z)

    first = z[:1].float()
    expected = 2 * (first @ z.float().T).sigmoid() @ z.float()
    error = (loss_and_gradient()[1][:1] - expected).norm() / expected.norm()
    check(float(error) < 0.02, "the gradient is wrong")
    return time_steps(part, loss_and_gradient, nodes**2, "pairs", 5)
