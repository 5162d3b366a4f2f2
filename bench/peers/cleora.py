"""Cleora (Rychalska et al. 2021), which takes no weights. Building its graph is not timed."""

from pycleora import SparseMatrix, embed

from bench.peers.race import DIM, SPACE, Race


def train(race: Race, iterations: int | None = None) -> float:
    """By default it iterates 40 times, and whitens the vectors each time.

    With `iterations` it does not whiten, as in its paper. That is faster, and often scores higher.
    """
    options = {"num_iterations": iterations, "whiten": False} if iterations else {}
    lines = race.plain_edges().read_text().replace(" ", SPACE).split("\n")[:-1]
    edges = (" ".join(line.split("\t")[:2]) for line in lines)
    threads = race.part.threads
    graph = SparseMatrix.from_iterator(edges, "complex::reflexive::node", num_workers=threads)
    start = race.part.clock()
    vectors = embed(graph, feature_dim=DIM, num_workers=threads, **options)
    seconds = race.part.clock() - start
    race.save([name.replace(SPACE, " ") for name in graph.entity_ids], vectors)
    return seconds
