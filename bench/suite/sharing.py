"""The CPU time of three runs of `advgpu train` at once on two cores, by their threads."""

import argparse
import os
import resource
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from bench.advgpu_command import Argument, Json
from bench.suite.part import Part, Skipped, check, run_timed, timing

RUNS = 3
MODELS: dict[str, list[Argument]] = {
    "default": [],
    "paper": ["--preset", "paper", "--epochs", 2],
    "line": ["--model", "line2"],
    "gae": ["--model", "gae"],
}


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def at_once(part: Part, edges: Path, options: list[Argument], threads: int) -> Json:
    if len(os.sched_getaffinity(0)) < 2:
        raise Skipped("the machine has one processor")
    line = [part.advgpu.program, "train", edges, *options, "--device", "cpu", "--threads", threads]
    outputs = [part.folder / f"vectors{run}.npy" for run in range(RUNS)]
    before = cpu_seconds_of_children()
    with ThreadPoolExecutor(RUNS) as pool:
        runs = list(pool.map(lambda output: run_timed(*line, "-o", output), outputs))
    seconds = cpu_seconds_of_children() - before
    check(len({output.read_bytes() for output in outputs}) == 1, "the runs' vectors differ")
    return timing(seconds, RUNS, "runs") | {
        "peak_bytes": max(run.peak_bytes for run in runs),
        "wall_seconds": max(run.seconds for run in runs),
    }


def main() -> None:
    part = Part(argparse.ArgumentParser(description=__doc__))
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    edges, _ = part.planted(part.by_scale(200, 3000, 3000))
    for model, options in MODELS.items():
        for threads in (1, 2):
            row = partial(at_once, part, edges, options, threads)
            part.measure(f"sharing/{model}/threads:{threads}", row)


if __name__ == "__main__":
    main()
