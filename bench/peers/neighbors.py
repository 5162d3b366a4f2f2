"""iAdvT's basis, each row's five nearest, against PyTorch. The rows are normal, and resident.

Run as: python -m bench.peers.neighbors
"""

import argparse
from functools import cache, partial

from bench.advgpu_command import Json
from bench.suite.part import Part


def main() -> None:
    part = Part(argparse.ArgumentParser(description=__doc__))
    ours = cache(partial(part.kernel_row, "direction_basis"))

    def with_torch(precision: str) -> Json:
        from bench.peers.torch_neighbors import time_search

        return time_search(part, int(ours()["rows"]), precision)

    part.measure("basis/advgpu", ours)
    for precision in ("tf32", "bf16") if part.device == "cuda" else ("fp32",):
        part.measure(f"basis/torch_{precision}", partial(with_torch, precision))


if __name__ == "__main__":
    main()
