"""How the whole `advgpu train` process grows with the edges, and gains from a second thread."""

import argparse
import json
import math
import os
import shutil
from functools import partial

from bench.advgpu_command import Json
from bench.suite.part import Part, Skipped, check, median_run, run_timed, timing


def by_edges(part: Part, edges: int) -> Json:
    """The default run on a power-law graph with 20 edges a node, from text to .npy."""
    folder = part.folder / "graph"
    part.advgpu("generate", "rmat", "-o", folder, "--nodes", edges // 20, "--edges", edges)
    done = run_timed(
        *(part.advgpu.program, "train", folder / "edges.tsv", "-o", folder / "vectors.npy"),
        *("--json", *part.processor),
    )
    shutil.rmtree(folder)
    result = json.loads(done.output)
    check(result["edges"] == edges, f"it trained on {result['edges']} edges")
    check(result["history"][-1]["loss"] < math.log(4), "the loss is no better than chance")
    sizes = {
        "nodes": result["nodes"],
        "edges": edges,
    }
    sizes |= {key: result["options"][key] for key in ("dim", "epochs")}
    return timing(part.seconds_of(done), edges, "edges") | {"peak_bytes": done.peak_bytes} | sizes


def by_threads(part: Part, threads: int) -> Json:
    if threads > len(os.sched_getaffinity(0)):
        raise Skipped("the machine has one processor")
    nodes = part.by_scale(1000, 10_000, 50_000)
    edges, labels = part.planted(nodes)
    vectors = part.folder / "vectors.npy"
    done = median_run(
        part.by_scale(1, 3, 3),
        *(part.advgpu.program, "train", edges, "-o", vectors),
        *("--device", "cpu", "--threads", threads),
    )
    figures = {"peak_bytes": done.peak_bytes, "score": part.micro_f1(vectors, labels)}
    return timing(done.seconds, nodes, "nodes") | figures | part.core_distance()


def main() -> None:
    part = Part(argparse.ArgumentParser(description=__doc__))
    if part.device == "cpu":
        for threads in (1, 2):
            part.measure(f"scaling/threads:{threads}", partial(by_threads, part, threads))
    for power in range(part.by_scale(4, 6, 6), part.by_scale(5, 7, 8) + 1):
        part.measure(f"scaling/edges:{10**power}", partial(by_edges, part, 10**power))


if __name__ == "__main__":
    main()
