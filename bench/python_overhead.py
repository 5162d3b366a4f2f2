"""Compares the CPU time of training and saving in Python and in the command, on one thread.

Usage: python -m bench.python_overhead COMMAND GRAPH. It needs the installed package.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time

import advgpu

RUNS = 25


def cpu_seconds(*command: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([*command, "--threads", "1"], check=True, capture_output=True)
    return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def main() -> None:
    command, path = sys.argv[1:]
    graph = advgpu.read_graph(path)
    cpp, python = [], []
    with tempfile.TemporaryDirectory() as folder:
        output = os.path.join(folder, "out.npy")
        for _ in range(RUNS):
            whole = cpu_seconds(command, "train", path, "-o", output, "--device", "cpu")
            cpp.append(whole - cpu_seconds(command, "info", path))  # Less starting and reading.
            start = time.thread_time()
            advgpu.train(graph, device="cpu", threads=1, progress=lambda *_: None).save(output)
            python.append(time.thread_time() - start)
    low, middle, high = statistics.quantiles(p / c - 1 for p, c in zip(python, cpp, strict=True))
    print(f"Medians of {RUNS}: C++ {statistics.median(cpp):.3f} s", end=", ")
    print(f"Python {statistics.median(python):.3f} s")
    print(f"Run by run: {middle:+.1%}, with quartiles {low:+.1%} and {high:+.1%}")


if __name__ == "__main__":
    main()
