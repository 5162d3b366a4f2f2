"""Times advgpu.train in Python, in turn with the C++ call inside the command, on one CPU thread.

Usage: python bench/python_overhead.py COMMAND GRAPH. It needs the installed package.
"""

import json
import subprocess
import sys
import tempfile
import time

import advgpu

RUNS = 15


def main() -> None:
    command, path = sys.argv[1:]
    graph = advgpu.read_graph(path)
    cpp, python = [], []
    with tempfile.TemporaryDirectory() as folder:
        words = ["train", path, "-o", f"{folder}/out.npy", "--device", "cpu", "--threads", "1"]
        for _ in range(RUNS):
            done = subprocess.run([command, *words, "--json"], check=True, capture_output=True)
            cpp.append(json.loads(done.stdout)["seconds"])
            start = time.perf_counter()
            advgpu.train(graph, device="cpu", threads=1, progress=lambda *_: None)
            python.append(time.perf_counter() - start)
    print(f"Best of {RUNS}: C++ {min(cpp):.4f} s, Python {min(python):.4f} s", end=", ")
    print(f"{min(python) / min(cpp) - 1:+.1%}")


if __name__ == "__main__":
    main()
