"""OMP_NUM_THREADS limits the default number of threads, and nothing else."""

import os
import subprocess
import sys

import pytest


def workers_started(variable: str, threads: int) -> int:
    code = f"""if True:
        import advgpu, os
        before = len(os.listdir("/proc/self/task"))
        graph, _ = advgpu.generate_planted(nodes=500)
        advgpu.train(graph, epochs=1, device="cpu", threads={threads})
        print(len(os.listdir("/proc/self/task")) - before)"""
    environment = os.environ | {"OMP_NUM_THREADS": variable}
    return int(subprocess.check_output([sys.executable, "-c", code], env=environment))


@pytest.mark.parametrize("variable", ["1", "1,4"])
def test_the_variable_limits_only_the_default(variable: str) -> None:
    assert workers_started(variable, threads=0) == 0
    assert workers_started(variable, threads=3) == 2
