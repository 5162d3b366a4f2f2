"""Trains node vectors in a PyTorch loop, against a perturbation of its own.

The library's adversary moves a row along its gradient. This one moves each of its coordinates by
the same amount, as the fast gradient sign method does.

Usage: python torch_loop.py EDGES LABELS, such as Cora's edges.tsv and labels.tsv.
"""

import sys

import torch

import advgpu
from advgpu import kernels
from advgpu.torch import PairLoss

DIM, BATCH, NEGATIVES, EPOCHS = 64, 8192, 2, 3
RATE, COORDINATE_STEP = 0.01, 0.05


def train(graph: advgpu.Graph, device: str) -> torch.Tensor:
    context = kernels.Context(device)
    sampler = kernels.SamplePairsPlan(context, kernels.PreparedGraph(context, graph), length=20)
    pairs = torch.empty(BATCH, 2 + NEGATIVES, dtype=torch.long, device=device)

    start = torch.randn(graph.num_nodes, DIM, device=device) / DIM
    tables = [torch.nn.Parameter(start.clone()) for _side in ("targets", "contexts")]
    optimizer = torch.optim.SparseAdam(tables, lr=RATE)
    clean_loss, robust_loss = PairLoss(adversary="none"), PairLoss()

    for epoch in range(EPOCHS):
        for _ in range(sampler.epoch_runs(BATCH)):
            sampler.run(pairs)
            loss = clean_loss(pairs, *tables)
            if epoch > 0:  # At first the rows are so short that the perturbation would drown them.
                # These gradients are sparse, so the perturbations have only the batch's rows.
                gradients = torch.autograd.grad(loss, tables)
                moves = [COORDINATE_STEP * gradient.sign() for gradient in gradients]
                loss = robust_loss(pairs, *tables, perturbations=moves)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"Epoch {epoch + 1}: loss {loss.item():.3f}")
    return torch.nn.functional.normalize(tables[0].detach())


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    torch.manual_seed(1)
    graph = advgpu.read_graph(sys.argv[1])
    labels = advgpu.read_labels(sys.argv[2], graph.names)
    has_gpu = torch.cuda.is_available() and not advgpu.cuda_info().problem
    vectors = train(graph, "cuda" if has_gpu else "cpu")
    print(f"Micro F1: {advgpu.evaluate_classes(vectors, labels, ratio=0.1).micro_f1:.1f}")


if __name__ == "__main__":
    main()
