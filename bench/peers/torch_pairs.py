"""The paper preset's AdvT step in PyTorch, which gets its pairs, negatives and scales free."""

import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import normalize, softplus

from bench.advgpu_command import Json
from bench.peers.torch_tools import configure, free_walks, launched, time_steps
from bench.suite.part import Part, check

BATCH, DIM, LENGTH, WINDOW, EPSILON, RATE = 1024, 128, 40, 5, 0.9, 0.001
Batch = tuple[Tensor, Tensor, Tensor]  # Each term's target row, context row and scale.


class PairModel:
    """Both tables as one, so that a step has one gather, one Adam update and one scatter."""

    def __init__(self, nodes: int) -> None:
        self.rows = torch.randn(2 * nodes, DIM) / DIM**0.5
        self.means = torch.zeros_like(self.rows)
        self.squares = torch.zeros_like(self.rows)
        self.labels = (torch.arange(2 * BATCH) < BATCH).float()
        self.steps = 0
        self.powers = torch.ones(2)  # Of Adam's two decays, for the step with fixed shapes.
        self.decays = torch.tensor([0.9, 0.999])

    def by_autograd(self, rows: Tensor, targets: Tensor, contexts: Tensor, scale: Tensor) -> Tensor:
        rows = rows.requires_grad_()
        t, c = rows.index_select(0, targets), rows.index_select(0, contexts)
        signs = 1 - 2 * self.labels
        (clean,) = torch.autograd.grad(
            softplus(signs * (t * c).sum(1)).sum(), rows, retain_graph=True
        )
        shift = EPSILON * normalize(clean)
        t, c = t + scale * shift[targets], c + scale * shift[contexts]
        return clean + torch.autograd.grad(softplus(signs * (t * c).sum(1)).sum(), rows)[0]

    def by_hand(self, rows: Tensor, targets: Tensor, contexts: Tensor, scale: Tensor) -> Tensor:
        gradient = torch.zeros_like(rows)

        def add_gradients(t: Tensor, c: Tensor) -> None:
            slopes = ((t * c).sum(1).sigmoid_() - self.labels)[:, None]
            gradient.index_add_(0, targets, slopes * c).index_add_(0, contexts, slopes * t)

        t, c = rows.index_select(0, targets), rows.index_select(0, contexts)
        add_gradients(t, c)
        shift = normalize(gradient).mul_(EPSILON)
        t.addcmul_(scale, shift.index_select(0, targets))
        add_gradients(t, c.addcmul_(scale, shift.index_select(0, contexts)))
        return gradient

    def step(self, batch: Batch, gradient_of: Callable[..., Tensor]) -> None:
        touched, local = torch.unique(torch.cat(batch[:2]), return_inverse=True)
        rows = self.rows.index_select(0, touched)
        gradient = gradient_of(rows, *local.chunk(2), batch[2])
        self.steps += 1
        means = self.means.index_select(0, touched).lerp_(gradient, 0.1)
        squares = self.squares.index_select(0, touched).mul_(0.999)
        squares.addcmul_(gradient, gradient, value=0.001)
        self.means.index_copy_(0, touched, means)
        self.squares.index_copy_(0, touched, squares)
        rate = RATE * (1 - 0.999**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        rows = rows.detach().addcdiv_(means, squares.sqrt_().add_(1e-8), value=-rate)
        self.rows.index_copy_(0, touched, rows)

    def fixed_step(self, batch: Batch) -> None:
        """Works on whole tables under a mask, since a CUDA graph cannot hold torch.unique."""
        gradient = self.by_hand(self.rows, *batch)
        touched = torch.zeros(len(self.rows), 1).index_fill_(0, torch.cat(batch[:2]), 1)
        self.means.lerp_(gradient, 0.1 * touched)
        self.squares.lerp_(gradient.square_(), 0.001 * touched)
        left = 1 - self.powers.mul_(self.decays)
        sizes = touched * (-RATE * left[1].sqrt() / left[0])
        self.rows.addcmul_(self.means / self.squares.sqrt().add_(1e-8), sizes)

    def margin(self, batch: Batch) -> float:
        scores = (self.rows[batch[0]] * self.rows[batch[1]]).sum(1)
        return float((scores * (2 * self.labels - 1)).sum())


def draw_batches(walks: Tensor, nodes: int, count: int) -> list[Batch]:
    negatives = torch.bincount(walks.flatten(), minlength=nodes) ** 0.75
    batches = []
    for _ in range(count):
        walk = torch.randint(len(walks), (BATCH,))
        place = torch.randint(LENGTH - WINDOW, (BATCH,))
        targets = walks[walk, place]
        contexts = walks[walk, place + torch.randint(1, WINDOW + 1, (BATCH,))]
        drawn = torch.multinomial(negatives, BATCH, replacement=True)
        scale = torch.cat([torch.rand(BATCH), torch.ones(BATCH)])[:, None]
        batches.append((targets.repeat(2), nodes + torch.cat([contexts, drawn]), scale))
    return batches


def time_step(part: Part, edges: Path, form: str) -> Json:
    configure(part)
    names, walks = free_walks(part, edges, 1, LENGTH)
    batches = draw_batches(walks, len(names), part.by_scale(10, 100, 300))
    upcoming = itertools.cycle(batches)
    model = PairModel(len(names))
    before = model.margin(batches[0])
    if form.endswith("fixed"):
        held: Batch = (batches[0][0].clone(), batches[0][1].clone(), batches[0][2].clone())
        replay = launched(form.split("_")[0], partial(model.fixed_step, held))

        def step() -> None:
            for place, values in zip(held, next(upcoming), strict=True):
                place.copy_(values)
            replay()
    else:
        gradient_of = model.by_autograd if form.endswith("autograd") else model.by_hand

        def step() -> None:
            model.step(next(upcoming), gradient_of)

    row = time_steps(part, step, BATCH, "pairs", len(batches))
    check(model.margin(batches[0]) > before, "the positives did not gain on the negatives")
    return row
