"""Holds the Python package, on PyTorch's tensors on a device, to its results on the CPU.

The package's own tests have only stand-ins for tensors on a GPU. Usage: beside_torch.py cuda|cpu
"""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

import advgpu
from advgpu import kernels
from advgpu.torch import DecoderLoss, PairLoss, Propagate, TileLoss

NODES, DIM, BATCH = 1000, 32, 50
GRAPH, _ = advgpu.generate_planted(nodes=NODES, communities=4, degree=10)
# Tensor cores round their inputs to 8 bits.
TOLERANCE = 0.02


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


def require_close(found: torch.Tensor, expected: torch.Tensor) -> None:
    error = float((found.detach().to_dense().cpu() - expected.detach().to_dense()).norm())
    size = float(expected.detach().to_dense().norm())
    require(
        size > 0 and error <= TOLERANCE * size, f"it is {error:.3g} from a result of {size:.3g}"
    )


@contextlib.contextmanager
def busy_side_stream(device: str) -> Iterator[None]:
    """Work that was queued on any other stream would run too early, and so give another result."""
    if device == "cpu":
        yield
        return
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        delay = torch.ones(4096, 4096, device=device)
        for _ in range(20):
            delay = delay @ delay / 4096
        yield
    torch.cuda.synchronize()


def an_edge_index_trains_where_it_lies(device: str) -> None:
    edges = torch.from_numpy(GRAPH.edges().astype(np.int64))
    index = torch.cat([edges, edges.flip(1)]).t()
    weights = 1 + index.sum(0) % 5 / 3
    expected = advgpu.from_edge_index(index, weights)
    ids, halves = index.to(device), (weights / 2).to(device)
    with busy_side_stream(device):
        graph = advgpu.from_edge_index(ids + 0, halves * 2)
    require(graph.device.startswith(device), f"the graph lies on {graph.device}")
    found: Any = advgpu.train(graph, dim=DIM, device=device, keep_on_device=True).vectors
    vectors = advgpu.train(expected, dim=DIM, device=device).vectors
    require(np.array_equal(torch.from_dlpack(found).cpu(), vectors), "the vectors differ")
    arrays: Any = zip(graph.csr(), expected.csr(), strict=True)
    require(all(np.array_equal(*both) for both in arrays), "the graphs differ")


def the_losses_and_their_gradients_are_the_cpus(device: str) -> None:
    tiles, pairs = (torch.randint(NODES, (BATCH, width)) for width in (kernels.TILE_COLUMNS, 4))
    losses: list[Callable[[torch.Tensor], torch.Tensor]] = [
        lambda rows: TileLoss()(tiles.to(rows.device), rows),
        lambda rows: PairLoss()(pairs.to(rows.device), rows),
        lambda rows: DecoderLoss(GRAPH)(Propagate(GRAPH)(rows)),
    ]
    start = 0.3 * torch.randn(NODES, DIM)
    for loss_of in losses:
        on_cpu = start.clone().requires_grad_()
        expected = loss_of(on_cpu)
        expected.backward()
        moved = start.to(device)
        with busy_side_stream(device):
            rows = moved.clone().requires_grad_()
            found = loss_of(rows)
            found.backward()
        require_close(found, expected)
        require_close(rows.grad, on_cpu.grad)


def plans_take_the_same_steps_in_a_cuda_graph(device: str) -> None:
    start = torch.randn(2, NODES, DIM) / DIM

    def trained(captured: bool) -> torch.Tensor:
        context = kernels.Context(device)
        sampler = kernels.SampleTilesPlan(context, kernels.PreparedGraph(context, GRAPH))
        step = kernels.TileStepPlan(context, nodes=NODES, dim=DIM, batch=BATCH, rate=0.1)
        tiles = torch.empty(BATCH, kernels.TILE_COLUMNS, dtype=torch.long, device=device)
        tables, squares = start.to(device, copy=True), torch.zeros(2, NODES, device=device)

        def take_step() -> None:
            sampler.run(tiles)
            step.run(tiles, (tables[0], tables[1]), (squares[0], squares[1]))

        take_step()
        repeat = take_step
        if captured:
            recording = torch.cuda.CUDAGraph()
            with torch.cuda.graph(recording):
                take_step()
            repeat = recording.replay
        for _ in range(20):
            repeat()
        return tables.cpu()

    plain = trained(captured=False)
    require(not torch.equal(plain, start), "the tables did not move")
    require(torch.equal(trained(captured=device != "cpu"), plain), "the tables differ")


def dense_losses_follow_their_table_in_a_cuda_graph(device: str) -> None:
    tiles, pairs = (
        torch.randint(NODES, (BATCH, width), device=device) for width in (kernels.TILE_COLUMNS, 4)
    )
    tile_loss, pair_loss = TileLoss(sparse=False), PairLoss(sparse=False)
    propagate, decoder_loss = Propagate(GRAPH), DecoderLoss(GRAPH)
    table = 0.3 * torch.randn(NODES, DIM, device=device)

    def find_gradients() -> list[torch.Tensor]:
        rows = table.detach().requires_grad_()
        losses = [tile_loss(tiles, rows), pair_loss(pairs, rows), decoder_loss(propagate(rows))]
        return [torch.autograd.grad(loss, rows)[0] for loss in losses]

    with busy_side_stream(device):  # PyTorch asks for a first run on a side stream.
        find_gradients()
    if device == "cpu":  # It has no graphs, so only the calls above can fail.
        return
    recording = torch.cuda.CUDAGraph()
    with torch.cuda.graph(recording):
        found = find_gradients()
    table.normal_(std=0.3)
    recording.replay()
    for replayed, expected in zip(found, find_gradients(), strict=True):
        require_close(replayed, expected.cpu())


def main() -> int:
    device, failures = sys.argv[1], 0
    torch.manual_seed(1)
    for check in (
        an_edge_index_trains_where_it_lies,
        the_losses_and_their_gradients_are_the_cpus,
        plans_take_the_same_steps_in_a_cuda_graph,
        dense_losses_follow_their_table_in_a_cuda_graph,
    ):
        try:
            check(device)
            print(f"ok on {device}: {check.__name__}")
        except Exception as error:  # Time on a GPU is scarce, so the other checks still run.
            failures += 1
            print(f"FAILED on {device}: {check.__name__}: {type(error).__name__}: {error}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
