"""The paper preset's AdvT step against the same step in PyTorch, on a graph of Cora's size.

PyTorch is timed with autograd, with the gradients written out, and with fixed shapes, which a CUDA
graph needs. We are timed with free samples too, and also with our own sampling.
Run as: python -m bench.peers.pair_step
"""

import argparse
from functools import partial

from bench.advgpu_command import Json
from bench.suite.part import Part


def with_torch(part: Part, form: str) -> Json:
    from bench.peers.torch_pairs import time_step

    # This is advgpu_bench's own graph.
    options = ("--nodes", 2708, "--communities", 7, "--degree", 3.9)
    part.advgpu("generate", "planted", "-o", part.folder, *options)
    return time_step(part, part.folder / "edges.tsv", form)


def with_advgpu(part: Part, name: str) -> Json:
    return part.kernel_row(name) | part.core_distance()


def main() -> None:
    part = Part(argparse.ArgumentParser(description=__doc__))
    part.measure("paper_step/advgpu", partial(with_advgpu, part, "pair_steps"))
    part.measure("paper_step/advgpu_with_sampling", partial(with_advgpu, part, "paper_epoch/advt"))
    for form in ("eager_autograd", "eager_by_hand", *(f"{m}_fixed" for m in part.launch_modes)):
        part.measure(f"paper_step/torch_{form}", partial(with_torch, part, form))


if __name__ == "__main__":
    main()
