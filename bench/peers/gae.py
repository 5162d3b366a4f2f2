"""An epoch of the paper's GAE, and its dense decoder alone, against PyTorch and PyTorch Geometric.

Without the public graphs, it generates graphs and features of their sizes.
Run as: python -m bench.peers.gae
"""

import argparse
import random
from functools import cache, partial
from pathlib import Path

from bench.advgpu_command import Json
from bench.suite.part import Part

# Nodes, mean degree, features, and features that a node has.
SIZES = {"cora": (2708, 3.9, 1433, 18), "pubmed": (19717, 4.5, 500, 50), "small": (300, 4, 50, 5)}


@cache
def files_of(part: Part, graph: str) -> tuple[Path, Path]:
    if not graph.startswith("like-"):
        return part.advgpu.edges(graph), next((part.args.data / graph).glob("features.mtx*"))
    nodes, degree, columns, each = SIZES[graph.removeprefix("like-")]
    folder = part.folder / graph
    part.advgpu("generate", "planted", "-o", folder, "--nodes", nodes, "--degree", degree)
    sample = random.Random(1).sample
    entries = (f"{n + 1} {c + 1} 1\n" for n in range(nodes) for c in sample(range(columns), each))
    header = f"%%MatrixMarket matrix coordinate real general\n{nodes} {columns} {nodes * each}\n"
    (folder / "features.mtx").write_text(header + "".join(entries))
    return folder / "edges.tsv", folder / "features.mtx"


def epoch(part: Part, graph: str, form: str) -> Json:
    edges, features = files_of(part, graph)
    if form == "advgpu":
        return part.kernel_row("gae_epoch", graph=edges, features=features)
    from bench.peers.torch_gae import time_epoch

    return time_epoch(part, edges, features, form)


def torch_decoder(part: Part, nodes: int, precision: str) -> Json:
    from bench.peers.torch_gae import time_decoder

    return time_decoder(part, nodes, precision)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", help="with features.mtx (default: cora, and pubmed)")
    part = Part(parser)
    gpu, smoke = part.device == "cuda", part.scale == "smoke"
    usual = ["small"] if smoke else ["cora", "pubmed"] if gpu else ["cora"]
    graphs = part.args.graphs or [g if part.has_public_graph(g) else f"like-{g}" for g in usual]

    nodes = SIZES["pubmed" if gpu and not smoke else "cora"][0]
    part.measure("decoder/advgpu", partial(part.kernel_row, f"all_pairs/nodes:{nodes}/dim:16"))
    for precision in ("float32", "bfloat16") if gpu else ("float32",):
        part.measure(f"decoder/torch_{precision}", partial(torch_decoder, part, nodes, precision))
    forms = ["advgpu", "torch_eager_labels", "torch_eager", "pyg_eager"]
    # A recording that fails can spoil the process, so those come last.
    for form in forms + (["torch_graph"] if gpu else []):
        for graph in graphs:
            part.measure(f"gae/{graph}/{form}", partial(epoch, part, graph, form))


if __name__ == "__main__":
    main()
