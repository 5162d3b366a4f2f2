"""PyTorch Geometric's Node2Vec, with the settings of its own example. Its walks come free."""

from collections.abc import Callable, Iterator

import torch

from bench.peers.race import BUDGETS, DIM, Attempt, Race
from bench.peers.torch_tools import configure, free_walks, seconds_of, torch_geometric_layers

LENGTH, CONTEXT, WALKS_EACH, RATE = 20, 10, 10, 0.01


class GivenWalks(torch_geometric_layers().Node2Vec):  # type: ignore[misc]
    """Its own constructor insists on pyg-lib, which only draws the walks."""

    def __init__(self, nodes: int, draw_walks: Callable[..., torch.Tensor], each: int = 1) -> None:
        torch.nn.Module.__init__(self)
        self.num_nodes, self.embedding_dim, self.EPS = nodes, DIM, 1e-15
        self.walk_length, self.context_size = LENGTH - 1, CONTEXT
        self.walks_per_node = each
        self.num_negative_samples = self.p = self.q = 1
        self.rowptr = self.col = None
        self.embedding = torch.nn.Embedding(nodes, DIM, sparse=True)
        self.random_walk_fn = draw_walks


def attempts(race: Race) -> Iterator[Attempt]:
    configure(race.part)
    names, walks = free_walks(race.part, race.edges, 4 * WALKS_EACH, LENGTH)
    model = GivenWalks(len(names), lambda _rowptr, _col, numbers, *_law: walks[numbers])
    adam = torch.optim.SparseAdam(list(model.parameters()), RATE)
    # The example's 128 nodes a batch would leave a GPU idle on a larger graph.
    batch = WALKS_EACH * max(128, len(names) // 20)

    def epoch() -> None:
        for numbers in torch.randperm(len(walks))[: WALKS_EACH * len(names)].split(batch):
            adam.zero_grad()
            model.loss(model.pos_sample(numbers), model.neg_sample(walks[numbers, 0])).backward()
            adam.step()

    epoch_pairs = WALKS_EACH * len(names) * (LENGTH - CONTEXT + 1) * (CONTEXT - 1)
    seconds, done = 0.0, 0
    for budget in BUDGETS:
        seconds, done = seconds + seconds_of(race.part, epoch, budget - done), budget
        race.save(names, model().detach().cpu().numpy())
        yield Attempt(seconds, budget * epoch_pairs, f"W = {CONTEXT - 1}, K = 1, {budget} epochs")
