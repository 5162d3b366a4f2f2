"""Trains and scores one run of the experiments of Dai et al., and remembers the result."""

import json
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

from bench.advgpu_command import Argument, Command, Json
from bench.papers.dai_published import RATIOS

METHODS = ["Dwns", "Dwns_rand", "Dwns_AdvT", "Dwns_iAdvT", "default", "node2vec", "LINE"]
LINK_FILES = ["test-pos.tsv", "test-neg.tsv"]


def paper_epsilon(graph: str, task: str) -> float:
    if graph == "wiki" and task == "classes":
        return 0.6
    return {"cora-net": 0.9, "citeseer-net": 1.1}.get(graph, 0.5)


def method_flags(method: str, graph: str, task: str) -> dict[str, Argument]:
    paper: dict[str, Argument] = {"preset": "paper"}
    epsilon = paper_epsilon(graph, task)
    flags: dict[str, dict[str, Argument]] = {
        "Dwns": paper | {"adversary": "none"},
        "Dwns_rand": paper | {"adversary": "random", "epsilon": epsilon},
        "Dwns_AdvT": paper | {"epsilon": epsilon},
        "Dwns_iAdvT": paper | {"adversary": "iadvt"},
        # The published methods start at random, so these rows do too.
        "default": {"start": "random"},
        "node2vec": {"start": "random", "adversary": "none", "p": 1, "q": 0.5},
        "LINE": {"start": "random", "adversary": "none", "model": "line2"},
    }
    return flags[method]


@dataclass(frozen=True)
class Run:
    task: str  # "classes" or "links"
    method: str
    graph: str
    seed: int = 1
    changes: dict[str, Argument] = field(default_factory=dict)

    def flags(self) -> list[str]:
        chosen = method_flags(self.method, self.graph, self.task) | self.changes
        return ["--raw", f"--seed={self.seed}", *(f"--{k}={v}" for k, v in sorted(chosen.items()))]

    def key(self) -> str:
        return " ".join([self.task, self.graph, *self.flags()])


class Runner:
    """Results go to a file as they come, so a stopped experiment goes on where it was."""

    def __init__(self, advgpu: Command, folder: Path, jobs: int, device: str) -> None:
        self.advgpu, self.jobs, self.device = advgpu, jobs, device
        self.path = folder / "runs.jsonl"
        lines = self.path.read_text().splitlines() if self.path.exists() else []
        self.known: dict[str, Json] = dict(map(json.loads, lines))
        self.lock = Lock()

    def all(self, runs: Iterable[Run]) -> list[Json]:
        with ThreadPoolExecutor(self.jobs) as pool:
            return list(pool.map(self.one, runs))

    def one(self, run: Run) -> Json:
        return self.remembered(run.key(), lambda folder: self.score(run, folder))

    def remembered(self, key: str, compute: Callable[[Path], Json]) -> Json:
        if key not in self.known:
            with tempfile.TemporaryDirectory() as folder:
                result = compute(Path(folder))
            with self.lock, self.path.open("a") as file:
                self.known[key] = result
                print(json.dumps([key, result]), file=file)
        return self.known[key]

    def train(self, edges: Path, vectors: Path, *flags: Argument) -> None:
        threads = ["--threads", "1"] if self.jobs > 1 else []
        self.advgpu("train", edges, "-o", vectors, "--device", self.device, *threads, *flags)

    def classify(self, graph: str, vectors: Path, ratios: list[float]) -> list[Json]:
        labels = self.advgpu.labels(graph)
        flags = ["--paper", "--threads", "1", "--ratio", ",".join(map(str, ratios))]
        results: list[Json] = self.advgpu("eval", "classify", vectors, labels, *flags)["results"]
        return results

    def score(self, run: Run, folder: Path) -> Json:
        """Percentages by ratio, or under "auc". Empty if training collapsed."""
        edges, vectors = self.advgpu.edges(run.graph), folder / "vectors.npy"
        if run.task == "links":
            protocol = [
                "--test",
                "0.2",
                "--keep-degree",
                "--negative-ratio",
                "2",
                "--train-negative-ratio",
                "1",
            ]
            self.advgpu("split", edges, "-o", folder, "--seed", run.seed, *protocol)
            edges = folder / "train.tsv"
        try:
            self.train(edges, vectors, *run.flags())
        except RuntimeError as error:
            if "collapsed" not in str(error):
                raise
            return {}
        if run.task == "classes":
            return {
                str(r["ratio"]): r["micro_f1"] for r in self.classify(run.graph, vectors, RATIOS)
            }
        test = [folder / name for name in LINK_FILES]
        fit: list[Argument] = ["--fit", edges, folder / "train-neg.tsv"]
        return {"auc": self.advgpu("eval", "link", vectors, *test, *fit)["auc"]}
