"""Time reading an edge list into a graph: advgpu against pandas and SciPy, in one run.

Both sides turn the same generated file into a symmetric CSR matrix without repeats or loops, and
must agree on its edges. advgpu's time is a whole `advgpu info` process; the peer's leaves out
Python's start and imports. Prints one JSON object, with each side's best of several runs.
"""

import argparse
import gzip
import json
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

KINDS = ("integers", "weighted", "names", "gzip")


def write_graph(path: Path, edges: int, kind: str) -> None:
    """Ten edges a node, in random order, with heavy-tailed degrees."""
    rng = np.random.default_rng(1)
    ids = rng.permutation(edges // 10)
    block = 1_000_000
    with gzip.open(path, "wt", compresslevel=3) if kind == "gzip" else path.open("w") as file:
        for done in range(0, edges, block):
            count = min(block, edges - done)
            frame = pd.DataFrame(ids[(len(ids) * rng.random((count, 2)) ** 2).astype(int)])
            if kind == "names":
                frame = "user_" + frame.astype(str)
            if kind == "weighted":
                frame[2] = rng.integers(1, 1000, count) / 1000
            frame.to_csv(file, sep="\t", header=False, index=False)


def read_with_peer(path: Path, kind: str) -> int:
    frame = pd.read_csv(path, sep="\t", header=None)
    if kind == "names":
        codes, _ = pd.factorize(pd.concat([frame[0], frame[1]]))
        sources, targets = np.split(codes, 2)
    else:
        sources, targets = frame[0].to_numpy(), frame[1].to_numpy()
    weights = frame[2].to_numpy(np.float32) if kind == "weighted" else np.ones(len(frame), bool)
    nodes = max(sources.max(), targets.max()) + 1
    kept = sources != targets
    matrix = sparse.csr_array((weights[kept], (sources[kept], targets[kept])), (nodes, nodes))
    return int(matrix.maximum(matrix.T).nnz) // 2


def read_with_advgpu(program: Path, path: Path, threads: int) -> int:
    command = [str(program), "info", str(path), "--threads", str(threads)]
    return int(json.loads(subprocess.check_output(command))["edges"])


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def measure(read: Callable[[], int]) -> dict[str, float]:
    wall, cpu = time.perf_counter(), cpu_seconds()
    edges = read()
    return {"edges": edges, "wall_s": time.perf_counter() - wall, "cpu_s": cpu_seconds() - cpu}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("advgpu", type=Path, help="the command to time")
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--kind", choices=KINDS, default="integers")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / ("edges.tsv.gz" if args.kind == "gzip" else "edges.tsv")
        write_graph(path, args.edges, args.kind)
        readers: dict[str, Callable[[], int]] = {
            "pandas_scipy": partial(read_with_peer, path, args.kind)
        }
        for threads in args.threads:
            readers[f"advgpu_{threads}"] = partial(read_with_advgpu, args.advgpu, path, threads)
        # Taking turns spreads the machine's other load over all of them.
        rounds = [
            {name: measure(read) for name, read in readers.items()} for _ in range(args.repeats)
        ]

    best = {
        name: {key: min(run[name][key] for run in rounds) for key in rounds[0][name]}
        for name in readers
    }
    if len({run["edges"] for run in best.values()}) != 1:
        raise SystemExit(f"the readers disagree: {best}")
    for run in best.values():
        run["speedup"] = best["pandas_scipy"]["wall_s"] / run["wall_s"]
        run["cpu_speedup"] = best["pandas_scipy"]["cpu_s"] / run["cpu_s"]
    print(json.dumps({"kind": args.kind, "records": args.edges, **best}))


if __name__ == "__main__":
    main()
