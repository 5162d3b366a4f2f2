"""gensim's skip-gram with node2vec's usual settings. Its walks come free."""

import random
from collections.abc import Iterator
from pathlib import Path

from gensim.models import Word2Vec

from bench.peers.race import BUDGETS, DIM, SPACE, Attempt, Race, window_pairs

LENGTH, WINDOW, NEGATIVES = 80, 10, 5
# It draws each position's window from 1 to WINDOW.
WALK_PAIRS = sum(window_pairs(LENGTH, window + 1) for window in range(WINDOW)) / WINDOW
SETTINGS = f"W = {WINDOW}, K = {NEGATIVES}"


def train(race: Race, walks_each: int) -> Attempt:
    """From a corpus file, which is its fastest way and scales with threads."""
    walks: Path = race.part.folder / "walks.tsv"
    race.part.advgpu(
        "walk", race.edges, "-o", walks, "--walks-per-node", walks_each, "--length", LENGTH
    )
    lines = walks.read_text().replace(" ", SPACE).replace("\t", " ").split("\n")[:-1]
    random.Random(1).shuffle(lines)  # As node2vec does. It scores higher so.
    walks.write_text("\n".join(lines) + "\n")
    model = Word2Vec(
        vector_size=DIM,
        window=WINDOW,
        negative=NEGATIVES,
        sg=1,
        min_count=0,
        workers=race.part.threads,
    )
    model.build_vocab(corpus_file=str(walks))
    start = race.part.clock()
    model.train(corpus_file=str(walks), total_words=model.corpus_total_words, epochs=1)
    seconds = race.part.clock() - start
    race.save([name.replace(SPACE, " ") for name in model.wv.index_to_key], model.wv.vectors)
    return Attempt(seconds, model.corpus_count * WALK_PAIRS, f"{SETTINGS}, {walks_each} walks")


def attempts(race: Race) -> Iterator[Attempt]:
    return (train(race, budget) for budget in BUDGETS)
