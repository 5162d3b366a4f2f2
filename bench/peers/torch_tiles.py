"""The default's tile loss and its row-wise Adagrad in PyTorch, with the gradients written out."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, softplus

from bench.advgpu_command import Json
from bench.peers.race import BUDGETS, DIM, Attempt, Race, window_pairs
from bench.peers.torch_tools import Step, configure, free_walks, launched, seconds_of, time_steps
from bench.suite.part import Part, Skipped, check

WALK, SHARED, WINDOW, RADIUS = 40, 24, 5, 0.15
TILE_PAIRS = window_pairs(WALK, WINDOW)
SETTINGS = f"W = {WINDOW}, K = 1, M = {SHARED}"


class TileModel:
    """Both tables as one. No shape depends on the data, so a CUDA graph can hold a step."""

    def __init__(self, nodes: int, batch: int) -> None:
        self.nodes = nodes
        self.rows = torch.zeros(2 * nodes, DIM)
        self.rows[:nodes].uniform_(-1 / DIM, 1 / DIM)
        self.sums = torch.zeros_like(self.rows)
        self.squares = torch.zeros(2 * nodes)
        self.tiles = torch.zeros(batch, WALK + SHARED, dtype=torch.long)
        self.rate, self.radius = torch.tensor(0.1), torch.tensor(RADIUS)
        self.products = torch.bfloat16 if self.rows.is_cuda else torch.float32

        apart = (torch.arange(WALK)[:, None] - torch.arange(WALK)).abs()
        near = (apart > 0) & (apart <= WINDOW)
        negatives = (near.sum(1, keepdim=True) / SHARED).expand(WALK, SHARED)
        self.weights = torch.cat([near * 2 * (WINDOW + 1 - apart) / (WINDOW + 1), negatives], 1)
        self.is_negative = torch.arange(WALK + SHARED) >= WALK
        self.labels = 1 - self.is_negative.float()

    def step(self, measured: bool = False) -> Tensor | None:
        """If it is measured, returns the clean loss of a pair before the step."""
        walks = self.tiles[:, :WALK]
        touched = torch.cat([walks, self.tiles + self.nodes], 1).flatten()
        rows = self.rows.index_select(0, touched)
        own = rows.view(len(walks), -1, DIM)
        norms = torch.linalg.vector_norm(own, dim=2, keepdim=True)
        t, c = own.to(self.products).split([WALK, WALK + SHARED], 1)
        t_norms, c_norms = norms.split([WALK, WALK + SHARED], 1)

        scores = (t @ c.mT).float()
        weights = self.weights * ~((walks[:, :, None] == self.tiles[:, None]) & self.is_negative)
        signs = 1 - 2 * self.labels
        r = self.radius * signs
        moved = torch.addcmul((1 + r * r) * scores, t_norms, 2 * r * c_norms.mT)
        adversarial = moved.sigmoid_().sub_(self.labels).mul_(weights)
        slopes = torch.addcmul(adversarial, weights, scores.sigmoid() - self.labels)
        slopes, along = slopes.to(self.products), adversarial.mul_(r)
        factors = torch.cat([along @ c_norms, along.mT @ t_norms], 1) / norms.clamp_min(1e-20)
        gradients = torch.addcmul(torch.cat([slopes @ c, slopes.mT @ t], 1), factors, own)

        # Every copy of a row gets the same sum, and so writes the same values back.
        sums = self.sums.index_add_(0, touched, gradients.view(-1, DIM)).index_select(0, touched)
        self.sums.index_fill_(0, touched, 0)
        squares = self.squares[touched] + torch.linalg.vector_norm(sums, dim=1).square_() / DIM
        self.squares.index_copy_(0, touched, squares)
        rows.addcmul_(sums, (-self.rate * (squares + 1e-10).rsqrt_())[:, None])
        self.rows.index_copy_(0, touched, rows)
        if not measured:
            return None
        return (weights * softplus(signs * scores)).sum() / (len(walks) * TILE_PAIRS)


def time_tiles(part: Part, path: Path, nodes: int, batch: int, mode: str) -> Json:
    """On the tiles that advgpu_bench left in a file."""
    configure(part)
    drawn = np.fromfile(path, np.int32).reshape(-1, batch, WALK + SHARED)
    if drawn.min() < 0:
        raise Skipped("the peer needs walks without dead ends")
    batches = torch.tensor(drawn, dtype=torch.long)
    model = TileModel(nodes, batch)
    model.tiles.copy_(batches[0])
    losses = [float(model.step(measured=True) or 0) for _ in range(3)]
    check(losses[2] < losses[0], "the loss did not fall")
    step = launched(mode, model.step)

    def steps() -> None:
        for tiles in batches:
            model.tiles.copy_(tiles)
            step()

    return time_steps(part, steps, len(batches) * batch * TILE_PAIRS, "pairs", 1)


def attempts(race: Race) -> Iterator[Attempt]:
    part = race.part
    configure(part)
    names, walks = free_walks(part, race.edges, 10, WALK)
    chances = torch.bincount(walks.flatten()) ** 0.75
    negatives = torch.multinomial(chances, SHARED * len(walks), replacement=True)
    batch = max(len(names) // 16, 1)
    tiles = torch.cat([walks, negatives.view(-1, SHARED)], 1)
    batches = tiles[: len(tiles) // batch * batch].view(-1, batch, WALK + SHARED)
    epoch_steps = len(names) // batch

    def train(model: TileModel, step: Step, steps: int) -> None:
        for number in range(steps):
            if number % epoch_steps == 0:
                size = model.rows[: len(names)].norm(dim=1).mean().clamp_max(1)
                model.radius.copy_(RADIUS * size)
            model.rate.fill_(0.1 * (1 - number / steps))
            model.tiles.copy_(batches[number % len(batches)])
            step()

    for budget in BUDGETS:
        model = TileModel(len(names), batch)
        model.rate.zero_()  # Recording takes steps, which must not count.
        step = launched(part.launch_modes[-1], model.step)
        model.squares.zero_()
        seconds = seconds_of(part, partial(train, model, step, budget * epoch_steps))
        race.save(names, normalize(model.rows[: len(names)]).cpu().numpy())
        pairs = budget * epoch_steps * batch * TILE_PAIRS
        yield Attempt(seconds, pairs, f"{SETTINGS}, {budget} epochs")
