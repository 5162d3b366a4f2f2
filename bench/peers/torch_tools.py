"""What the PyTorch peers share."""

import importlib
import statistics
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import torch
from torch import Tensor

from bench.advgpu_command import Json
from bench.suite.part import Part, timing

Step = Callable[[], object]


def torch_geometric_layers() -> ModuleType:
    # Its import scripts two classes that we do not use, and new PyTorch has no TorchScript.
    vars(torch.jit).setdefault("script", lambda unchanged: unchanged)
    return importlib.import_module("torch_geometric.nn")


def configure(part: Part) -> None:
    warnings.filterwarnings("ignore", "Sparse")
    torch.manual_seed(1)
    torch.set_num_threads(part.threads)
    if part.device != "cpu":  # It hooks every call, which costs microseconds.
        torch.set_default_device(part.device)
    torch.backends.cuda.matmul.allow_tf32 = True


def launched(mode: str, step: Step) -> Step:
    """For a CUDA graph, `step` must keep its shapes and addresses. It runs three times first."""
    if mode == "eager":
        return step
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    replay: Step = graph.replay
    return replay


def seconds_of(part: Part, step: Step, count: int = 1) -> float:
    """Of so many steps, to their end."""
    wait = torch.cuda.synchronize if part.device == "cuda" else lambda: None
    wait()
    start = time.perf_counter()
    for _ in range(count):
        step()
    wait()
    return time.perf_counter() - start


def time_steps(part: Part, step: Step, items: float, unit: str, count: int) -> Json:
    """A step's row: the median of three rounds of `count` steps, after one step to warm up."""
    step()
    if part.device == "cuda":
        torch.cuda.reset_peak_memory_stats()
    seconds = statistics.median(seconds_of(part, step, count) for _ in range(3)) / count
    peak = {"peak_bytes": torch.cuda.max_memory_allocated()} if part.device == "cuda" else {}
    return timing(seconds, items, unit) | peak


def free_walks(part: Part, edges: Path, each: int, length: int) -> tuple[list[str], Tensor]:
    """The nodes' names, and `each` walks from every node, which advgpu draws for the peer."""
    path = part.folder / "walks.tsv"
    part.advgpu("walk", edges, "-o", path, "--walks-per-node", each, "--length", length)
    rows: dict[str, int] = {}
    lines = (line.split("\t") for line in path.read_text().splitlines())
    walks = [[rows.setdefault(name, len(rows)) for name in walk] for walk in lines]
    whole = torch.tensor([walk for walk in walks if len(walk) == length])
    return list(rows), whole[torch.randperm(len(whole))]
