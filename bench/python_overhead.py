"""Counts the instructions of advgpu.train in Python, and of the C++ call inside the command.

Usage: python bench/python_overhead.py COMMAND GRAPH. It needs valgrind and the installed package.
"""

import os
import re
import subprocess
import sys
import tempfile


def instructions(folder: str, *command: str) -> int:
    valgrind = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={folder}/profile"]
    # Nothing else in the process may vary from run to run.
    steady = {**os.environ, "PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [*valgrind, *command], env=steady, check=True, capture_output=True, text=True
    )
    return int(re.findall(r"Collected : (\d+)", done.stderr)[-1])


def main() -> None:
    command, graph = sys.argv[1:]
    read = f"import advgpu; graph = advgpu.read_graph({graph!r}, threads=1)"
    train = "advgpu.train(graph, device='cpu', threads=1, progress=True).vectors"
    with tempfile.TemporaryDirectory() as folder:
        python = instructions(folder, sys.executable, "-c", f"{read}; {train}")
        python -= instructions(folder, sys.executable, "-c", read)
        words = ["train", graph, "-o", f"{folder}/out.npy", "--device", "cpu", "--threads", "1"]
        cpp = instructions(folder, "--toggle-collect=advgpu::train(*", command, *words)
    print(f"C++ {cpp:,}, Python {python:,}: {python / cpp - 1:+.2%}")


if __name__ == "__main__":
    main()
