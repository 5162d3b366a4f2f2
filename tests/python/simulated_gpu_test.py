"""The package on the simulated GPU, whose memory the host cannot touch."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

SIMULATED = Path(shutil.which("advgpu") or ".").parent.parent / "simulated"
pytestmark = pytest.mark.skipif(not SIMULATED.is_dir(), reason="advgpu_simulated is not built")

START = """
import advgpu, os, pickle, warnings
import numpy as np
warnings.simplefilter("error")
graph, classes = advgpu.generate_planted(nodes=40, communities=2, degree=4)
small = dict(dim=16, epochs=1, length=6)
"""


def run(code: str, folder: Path, fault: str = "") -> list[str]:
    environment = {**os.environ, "LD_LIBRARY_PATH": str(SIMULATED), "ADVGPU_SIMT_FAULT": fault}
    command = [sys.executable, "-c", START + textwrap.dedent(code)]
    output = subprocess.check_output(command, env=environment, cwd=folder, text=True, timeout=600)
    return output.splitlines()


def test_results_that_stay_on_the_second_gpu_serve_every_call(tmp_path: Path) -> None:
    code = """
        gpu = dict(device="cuda:1")
        kept = advgpu.train(graph, keep_on_device=True, **gpu, **small)
        copied = advgpu.train(graph, **gpu, **small)
        print(kept.device[:6], kept.vectors.__dlpack_device__())

        def results(model):
            model.save("out.txt")
            return (
                open("out.txt").read(),
                model.vector(39).tolist(),
                advgpu.neighbors(model, k=3, **gpu).rows.tolist(),
                advgpu.evaluate_clusters(model, classes),
                advgpu.train(graph, init=model, device="cpu").vectors.tolist(),
                pickle.loads(pickle.dumps(model)).vectors.tolist(),
            )

        print(results(kept) == results(copied))
        found = advgpu.neighbors(kept.vectors, [7], k=1, keep_on_device=True)
        none = advgpu.neighbors(kept, [], keep_on_device=True)
        print(found.rows.__dlpack_device__(), none.rows.__dlpack_device__())
        starts = advgpu.walks(graph, length=1, walks_per_node=1, keep_on_device=True, **gpu)
        print(advgpu._arrays.to_numpy(starts).ravel().tolist() == list(range(40)))
    """
    assert run(code, tmp_path) == ["cuda:1 (2, 1)", "True", "(2, 1) (2, 1)", "True"]


def test_edges_on_the_second_gpu_become_a_graph_that_stays_there(tmp_path: Path) -> None:
    code = """
        def ends(**options):
            return advgpu.walks(graph, starts=[0, 1], walks_per_node=1, length=99, **options)

        index = ends(keep_on_device=True, device="cuda:1")
        weights = np.arange(99)
        built = advgpu.from_edge_index(index, weights, directed=False)
        host = advgpu.from_edge_index(ends(device="cpu"), weights, directed=False)
        del index
        model = advgpu.train(built, **small)
        same = np.array_equal(model.vectors, advgpu.train(host, device="cuda:1", **small).vectors)
        print(built.device, model.device[:6], same, "_core" in vars(built))
        for device in ("cpu", "cuda:0"):
            walks = (advgpu.walks(each, length=4, device=device) for each in (built, host))
            print(np.array_equal(*walks), "_core" in vars(built))
    """
    assert run(code, tmp_path) == ["cuda:1 cuda:1 True False", "True True", "True True"]


def test_a_graph_says_so_if_the_cpu_had_to_build_it(tmp_path: Path) -> None:
    code = """
        warnings.simplefilter("ignore")
        pairs = advgpu.walks(graph, length=2, keep_on_device=True)
        built, host = advgpu.from_edges(pairs), advgpu.from_edges(advgpu.walks(graph, length=2))
        print(pairs.__dlpack_device__(), built.device, np.array_equal(built.edges(), host.edges()))
    """
    assert run(code, tmp_path, "wrong-sort") == ["(2, 0) cpu True"]


@pytest.mark.parametrize("fault", ["busy", "no-cublas"])
def test_each_call_that_passes_over_the_gpu_warns(tmp_path: Path, fault: str) -> None:
    code = """
        options = dict(model="gae", dim=16, epochs=2)
        expected = advgpu.train(graph, device="cpu", **options)
        for call in range(2):
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                model = advgpu.train(graph, keep_on_device=True, **options)
            same = np.array_equal(model.vector(3), expected.vector(3))
            lines = [str(each.message)[:22] for each in caught]
            print(lines, model.device == expected.device, same)
        for device in ("auto", "cuda"):
            try:
                advgpu.train(graph, device=device, **options)
            except (UserWarning, advgpu.Error) as error:
                print(isinstance(error, advgpu.Error))
    """
    warned = "['Using the CPU, because'] True True"
    assert run(code, tmp_path, fault) == [warned, warned, "False", "True"]


def test_a_kept_context_survives_its_thread_a_fork_and_the_exit(tmp_path: Path) -> None:
    code = """
        from concurrent.futures import ThreadPoolExecutor
        warnings.simplefilter("ignore", DeprecationWarning)

        def walk(device):
            return advgpu.walks(graph, length=4, device=device).tobytes()

        with ThreadPoolExecutor(1) as pool:
            print(pool.submit(walk, "cuda").result() == walk("cuda") == walk("cpu"), flush=True)
        if os.fork() == 0:
            print(len(walk("cpu")))
        else:
            print(os.wait()[1], len(walk("cuda")))
    """
    assert run(code, tmp_path) == ["True", "6400", "0 6400"]
