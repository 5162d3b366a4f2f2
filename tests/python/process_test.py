"""The package as a guest in a Python process: signals, threads, forks and other libraries."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import advgpu


def python(code: str) -> str:
    return subprocess.check_output(
        [sys.executable, "-c", code], text=True, stderr=subprocess.STDOUT, timeout=120
    )


def test_ctrl_c_from_another_thread_stops_training_and_saves(tmp_path: Path) -> None:
    graph, _ = advgpu.generate_planted(nodes=100)
    started = threading.Event()

    # It can run only if training has released the GIL.
    def interrupt() -> None:
        started.wait()
        threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()

    threading.Thread(target=interrupt).start()
    path = tmp_path / "run.model"
    with pytest.raises(KeyboardInterrupt):
        advgpu.train(graph, epochs=100_000, checkpoint=path, progress=lambda *_: started.set())
    assert not advgpu.Checkpoint(path).finished


@pytest.mark.parametrize("model", ["deepwalk", "gae"])
def test_progress_is_reported_and_can_stop_the_run(
    model: Any, capsys: pytest.CaptureFixture[str]
) -> None:
    graph, _ = advgpu.generate_planted(nodes=100)
    calls: list[tuple[float, float | None]] = []
    trained = advgpu.train(graph, model=model, progress=lambda *call: calls.append(call))
    assert (calls[0], calls[-1]) == ((0, None), (1, trained.history[-1]["loss"]))
    with pytest.raises(ZeroDivisionError):
        advgpu.train(graph, model=model, progress=lambda fraction, _: 1 / fraction)
    advgpu.train(graph, model=model)
    assert capsys.readouterr().err == ""
    advgpu.train(graph, model=model, progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("stderr", ["None", "open('/dev/full', 'w')"])
def test_a_broken_stderr_does_not_cost_the_result(stderr: str) -> None:
    code = f"""if True:
        import advgpu, os, sys
        sys.stderr = {stderr}
        model = advgpu.train(advgpu.generate_planted(nodes=100)[0], progress=True)
        print(len(model.vectors), flush=True)
        os._exit(0)"""
    assert python(code) == "100\n"


def test_a_graph_from_standard_input_is_not_replaced(tmp_path: Path) -> None:
    path = tmp_path / "edges.tsv"
    path.write_text("a\tb\nb\tc\nc\td\n")
    code = f"import advgpu; advgpu.train('-').save({str(path)!r})"
    with path.open() as edges:
        run = subprocess.run([sys.executable, "-c", code], stdin=edges, capture_output=True)
    assert b"would replace a graph" in run.stderr and path.read_text().startswith("a\tb")


@pytest.mark.parametrize("model", ["deepwalk", "gae"])
def test_a_failed_checkpoint_does_not_cost_the_result(tmp_path: Path, model: Any) -> None:
    graph, _ = advgpu.generate_planted(nodes=100)
    folder = tmp_path / "saves"
    folder.mkdir()
    with (
        pytest.warns(UserWarning, match="training goes on"),
        pytest.raises(advgpu.CheckpointError, match="run.model") as caught,
    ):
        advgpu.train(
            graph,
            model=model,
            epochs=3,
            checkpoint=folder / "run.model",
            checkpoint_every=1,
            progress=lambda *_: shutil.rmtree(folder, ignore_errors=True),
        )
    expected = advgpu.train(graph, model=model, epochs=3)
    assert np.array_equal(caught.value.result.vectors, expected.vectors)


def test_a_stopped_run_resumes_to_the_same_bytes(tmp_path: Path) -> None:
    graph, _ = advgpu.generate_planted(nodes=100)
    path = tmp_path / "run.model"
    with pytest.raises(ZeroDivisionError):
        advgpu.train(graph, checkpoint=path, progress=lambda fraction, _: 1 / fraction)
    resumed = advgpu.train(graph, checkpoint=path, resume=True)
    assert np.array_equal(resumed.vectors, advgpu.train(graph).vectors)
    with pytest.raises(advgpu.InputError):
        advgpu.train(graph, checkpoint=path, resume=True, seed=2)


def test_a_forked_child_can_train_after_its_parent() -> None:
    code = """if True:
        import advgpu, multiprocessing
        def run(graph):
            return advgpu.train(graph, threads=2, device="cpu").vectors.tobytes()
        graph, _ = advgpu.generate_planted(nodes=200)
        first = run(graph)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(run, [graph]).get(60) == first == run(graph))"""
    assert python(code) == "True\n"


@pytest.mark.parametrize("options", ["epochs=1", "epochs=10**5"])
def test_python_can_exit_while_a_daemon_thread_trains(options: str) -> None:
    code = f"""if True:
        import advgpu, sys, threading, time
        graph, _ = advgpu.generate_planted(nodes=200)
        started = threading.Event()
        def run():
            while True:
                advgpu.train(graph, threads=2, {options}, progress=lambda *_: started.set())
        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.5)
        sys.modules["slow_exit"] = SlowExit()
        threading.Thread(target=run, daemon=True).start()
        started.wait()"""
    assert python(code) == ""


@pytest.mark.parametrize("order", ["advgpu, torch", "torch, advgpu"])
def test_it_loads_beside_torch(order: str) -> None:
    pytest.importorskip("torch")
    code = f"""if True:
        import {order}
        torch.set_num_threads(2)
        graph, _ = advgpu.generate_planted(nodes=500)
        for threads in (3, 1):
            rows = torch.from_dlpack(advgpu.train(graph, threads=threads).vectors)
            print(round((rows @ rows.T).trace().item()), torch.get_num_threads())"""
    assert python(code) == "500 2\n500 2\n"


def test_the_wheel_brings_its_libraries_licences_and_stubs() -> None:
    folder = Path(advgpu.__file__).resolve().parent
    maps = python("import advgpu; print(open('/proc/self/maps').read())")
    for name in ("libadvgpu", "libfmt", "libhwy"):
        loaded = {
            Path(line.split()[-1]).parent for line in maps.splitlines() if f"/{name}.so" in line
        }
        assert loaded == {folder / "lib"}, name
    for name in ("libfmt-dev", "libhwy-dev", "nanobind", "robin-map"):
        assert "Copyright" in (folder / "licences" / f"{name}.txt").read_text()
    assert (folder / "py.typed").exists() and "class Encoder" in (folder / "_core.pyi").read_text()
