"""The default's steps against the same loss in PyTorch, on the same tiles of the large graph.

Run as: python -m bench.peers.tile_loss
"""

import argparse
from functools import cache, partial

from bench.advgpu_command import Json
from bench.suite.part import Part


def main() -> None:
    part = Part(argparse.ArgumentParser(description=__doc__))
    tiles = part.folder / "tiles.bin"
    ours = cache(partial(part.kernel_row, "tile_steps/dim:128/advt", tiles=tiles))

    def theirs(mode: str) -> Json:
        from bench.peers.torch_tiles import time_tiles

        return time_tiles(part, tiles, int(ours()["nodes"]), int(ours()["batch"]), mode)

    part.measure("tile_loss/advgpu", ours)
    for mode in part.launch_modes:
        part.measure(f"tile_loss/torch_{mode}", partial(theirs, mode))


if __name__ == "__main__":
    main()
