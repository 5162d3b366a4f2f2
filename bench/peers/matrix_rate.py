"""The GPU's matrix ceiling: a large bf16 product through PyTorch's cuBLAS."""

import argparse

from bench.advgpu_command import Json
from bench.suite.part import Part


def matrix_rate(part: Part) -> Json:
    import torch

    from bench.peers.torch_tools import configure, time_steps

    configure(part)
    size = part.by_scale(256, 8192, 8192)
    left, right = torch.randn(2, size, size, dtype=torch.bfloat16)
    row = time_steps(part, lambda: left @ right, 2 * size**3, "flops", 10)
    return row | {"flops_per_second": row["rate"]}


if __name__ == "__main__":
    this = Part(argparse.ArgumentParser(description=__doc__))
    this.measure("ceiling/matrix_library", lambda: matrix_rate(this))
