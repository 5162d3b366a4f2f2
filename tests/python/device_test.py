"""What the package does for a GPU, tested with stand-ins for its arrays and its libraries."""

import contextlib
import dataclasses
import pickle
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest

import advgpu

GRAPH, CLASSES = advgpu.generate_planted(nodes=60, communities=2)


class OnGpu:
    """Has DLPack and nothing else. Its values are written only once stream 1 waits for them."""

    def __init__(self, values: Any) -> None:
        self.values = values

    def __dlpack_device__(self) -> tuple[int, int]:
        return 2, 1

    def __dlpack__(self, *, stream: int = -1, **_: Any) -> Any:
        return (self.values if stream == 1 else np.zeros_like(self.values)).__dlpack__()


def test_a_device_array_is_read_only_after_its_producers_work() -> None:
    vectors = advgpu.train(GRAPH, dim=4).vectors
    assert np.array_equal(advgpu.neighbors(OnGpu(vectors)).rows, advgpu.neighbors(vectors).rows)
    assert np.array_equal(advgpu.as_graph(OnGpu(GRAPH.edges())).edges(), GRAPH.edges())
    found, expected = (
        advgpu.train(GRAPH, model="gae", epochs=2, features=features).vectors
        for features in (OnGpu(vectors), vectors)
    )
    assert np.array_equal(found, expected)
    with pytest.raises(advgpu.InputError, match="float32 matrix"):
        advgpu.neighbors(OnGpu(vectors.astype(float)))


def test_a_tensor_is_converted_and_then_exported_from_its_own_device(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    current = [0]

    class Tensor(OnGpu):
        def detach(self) -> "Tensor":
            return self

        def float(self) -> "Tensor":
            return Tensor(self.values.astype(np.float32))

        def contiguous(self) -> "Tensor":
            return Tensor(np.ascontiguousarray(self.values))

        def __dlpack__(self, **options: Any) -> Any:
            assert current[-1] == 1
            return super().__dlpack__(**options)

    @contextlib.contextmanager
    def device_of(tensor: Tensor) -> Iterator[None]:
        current.append(tensor.__dlpack_device__()[1])
        yield
        current.pop()

    torch = SimpleNamespace(Tensor=Tensor, cuda=SimpleNamespace(device_of=device_of))
    monkeypatch.setitem(sys.modules, "torch", torch)
    vectors = np.random.default_rng(1).normal(size=(4, 30)).T
    assert np.array_equal(advgpu.neighbors(Tensor(vectors)).rows, advgpu.neighbors(vectors).rows)


def test_a_model_on_a_gpu_does_all_that_one_on_the_host_does(tmp_path: Path) -> None:
    host = advgpu.train(GRAPH, dim=4)
    vectors: Any = OnGpu(host.vectors)
    kept = dataclasses.replace(host, vectors=vectors)
    split = advgpu.split_edges(GRAPH)

    def results(model: advgpu.Model) -> list[Any]:
        model.save(tmp_path / "out.txt")
        advgpu.write_report(tmp_path / "page.html", model.names, model.vectors)
        return [
            model.vector(59).tolist(),
            (tmp_path / "out.txt").read_bytes(),
            (tmp_path / "page.html").read_bytes(),
            advgpu.train(GRAPH, init=model, epochs=1).vectors.tolist(),
            advgpu.evaluate_classes(model, CLASSES),
            advgpu.evaluate_clusters(model.vectors, CLASSES),
            advgpu.evaluate_links(model, split),
            advgpu.layout(model).tolist(),
            advgpu.neighbors(model).rows.tolist(),
            pickle.loads(pickle.dumps(model)).vectors.tolist(),
        ]

    assert results(kept) == results(host)


# As NVIDIA's wheels lay them out. Each library needs the one before it, if any.
WHEELS = {
    "12.6": [
        ["nvjitlink/lib/libnvJitLink.so.12", "cusparse/lib/libcusparse.so.12"],
        ["cublas/lib/libcublasLt.so.12", "cublas/lib/libcublas.so.12"],
    ],
    "13.0": [
        ["cu13/lib/libnvJitLink.so.13", "cu13/lib/libcusparse.so.12"],
        ["cu13/lib/libcublasLt.so.13", "cu13/lib/libcublas.so.13"],
    ],
}


@pytest.fixture(scope="module")
def site(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder of packages, with empty libraries for both versions of CUDA."""
    folder = tmp_path_factory.mktemp("site")
    for chain in (chain for chains in WHEELS.values() for chain in chains):
        files = [folder / "nvidia" / name for name in chain]
        for at, file in enumerate(files):
            file.parent.mkdir(parents=True, exist_ok=True)
            flags = ["-shared", f"-Wl,-soname,{file.name},--no-as-needed", "-o", file, *files[:at]]
            subprocess.run(["cc", *flags, "-x", "c", "/dev/null"], check=True)
    return folder


def loaded_by(call: str, site: Path, build: str, problem: str = "") -> set[str]:
    code = f"""if True:
        import sys, types
        sys.path.insert(0, {str(site)!r})
        import advgpu, numpy
        info = types.SimpleNamespace(build={build!r}, problem={problem!r})
        advgpu._core.cuda_info = lambda index: info
        graph, _ = advgpu.generate_planted(nodes=60, communities=2)
        x = numpy.eye(60)
        encoder = advgpu.train(graph, model="gae", epochs=1, features=x, device="cpu").encoder
        {call}
        print(open("/proc/self/maps").read())"""
    words = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    return {word.removeprefix(f"{site}/nvidia/") for word in words if word.startswith(str(site))}


needs_no_gpu = pytest.mark.skipif(
    not advgpu.cuda_info().problem, reason="a GPU would call the empty libraries"
)


@needs_no_gpu
@pytest.mark.parametrize(
    ("build", "call"),
    [
        ("12.6", "advgpu.train(graph, model='gae', epochs=1)"),
        ("13.0", "advgpu.embed(encoder, graph, x)"),
    ],
)
def test_an_autoencoder_loads_pips_libraries_for_its_cuda(
    site: Path, build: str, call: str
) -> None:
    assert loaded_by(call, site, build) == {name for chain in WHEELS[build] for name in chain}


@needs_no_gpu
def test_nothing_is_loaded_without_need(site: Path) -> None:
    assert not loaded_by("advgpu.train(graph, epochs=1)", site, "13.0")
    assert not loaded_by("advgpu.embed(encoder, graph, x)", site, "13.0", "there is no driver")
