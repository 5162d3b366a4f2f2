"""bench/peers/reading.py's comparison with pandas and SciPy, as rows."""

import argparse
import importlib
import json
import sys
from functools import cache, partial

from bench.advgpu_command import Json
from bench.suite.part import Part, run_timed, timing


def main() -> None:
    part = Part(argparse.ArgumentParser(description=__doc__))
    edges = part.by_scale(100_000, 10_000_000, 10_000_000)

    @cache
    def compare() -> Json:
        peer = importlib.import_module("bench.peers.reading").__name__
        done = run_timed(
            *(sys.executable, "-m", peer, part.advgpu.program, "--edges", edges),
            *("--threads", part.threads, "--repeats", part.by_scale(1, 2, 3)),
        )
        result: Json = json.loads(done.output)
        return result

    def side(key: str) -> Json:
        return timing(compare()[key]["wall_s"], edges, "edges") | {"peak_bytes": None}

    part.measure("reading/pandas_scipy", partial(side, "pandas_scipy"))
    part.measure("reading/advgpu", partial(side, f"advgpu_{part.threads}"))


if __name__ == "__main__":
    main()
