"""GRAPE's DeepWalk (Cappelletti et al. 2023). Its walks are timed, but not reading the graph."""

from ensmallen import Graph, models

from bench.peers.race import DIM, Race

# The defaults of GRAPE's class DeepWalkSkipGramEnsmallen, which passes them to this model.
SETTINGS = {
    "iterations": 10,
    "walk_length": 128,
    "window_size": 5,
    "number_of_negative_samples": 10,
    "max_neighbours": 100,
    "learning_rate": 0.01,
    "learning_rate_decay": 0.9,
    "clipping_value": 6.0,
    "use_scale_free_distribution": True,
    "random_state": 42,
}


def train(race: Race, epochs: int = 30) -> float:
    weighted = race.part.advgpu("info", race.edges)["weighted"]
    graph = Graph.from_csv(
        edge_path=str(race.plain_edges()),
        directed=False,
        edge_list_separator="\t",
        edge_list_header=False,
        sources_column_number=0,
        destinations_column_number=1,
        weights_column_number=2 if weighted else None,
        verbose=False,
    )
    graph.enable()  # This spends memory on speed, as its authors advise.
    model = models.SkipGram(embedding_size=DIM, epochs=epochs, verbose=False, **SETTINGS)
    start = race.part.clock()
    vectors, _ = model.fit_transform(graph)
    seconds = race.part.clock() - start
    race.save(graph.get_node_names(), vectors)
    return seconds
