"""advgpu.kernels on the simulated GPU, whose streams run as late as they may."""

import textwrap
from pathlib import Path

from simulated_gpu_test import pytestmark, run

__all__ = ["pytestmark"]

START = """
import ctypes, gc, sys, types, weakref
from advgpu import kernels

start = np.random.default_rng(1).normal(0, 0.3, (40, 12))
size = dict(nodes=40, dim=12, batch=4)

def cuda(name, *arguments):
    library = ctypes.CDLL(os.environ["LD_LIBRARY_PATH"] + "/libadvgpu.so")
    assert getattr(library, "advgpu_simulated_" + name)(*arguments) == 0

def make_stream():
    stream = ctypes.c_void_p()
    cuda("make_stream", ctypes.byref(stream))
    return stream

def error_of(call, *arguments):
    try:
        call(*arguments)
    except advgpu.InputError as error:
        return str(error)

class Loop:
    def __init__(self, context, wrap=lambda array: array):
        self.sampler = kernels.SampleTilesPlan(context, kernels.PreparedGraph(context, graph))
        self.plan = kernels.TileStepPlan(context, **size)
        self.tiles = wrap(kernels.zeros(context, (4, 64), np.int64))
        self.own = [kernels.matrix(context, start) for side in range(2)]
        self.tables = [wrap(table) for table in self.own]
        self.squares = [wrap(kernels.zeros(context, 40)) for side in range(2)]

    def step(self):
        self.sampler.run(self.tiles)
        self.plan.run(self.tiles, self.tables, self.squares)

    def targets(self):
        return kernels.to_numpy(self.own[0])

class Foreign:
    'An array of another library, which notes the stream that it is asked for.'

    def __init__(self, array):
        self.array, self.asked = array, None

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, stream):
        self.asked = stream
        return self.array.__dlpack__()
"""


def run_loop(code: str, folder: Path) -> list[str]:
    return run(START + textwrap.dedent(code), folder)


def test_the_second_gpu_gives_the_cpus_results_in_place(tmp_path: Path) -> None:
    code = """
        def results(device):
            context = kernels.Context(device)
            prepared, loop = kernels.PreparedGraph(context, graph), Loop(context)
            pairs = kernels.zeros(context, (40, 3), np.int64)
            kernels.sample_pairs(context, prepared, pairs)
            gradients = [kernels.zeros(context, (40, 12)) for side in range(2)]
            kernels.pair_gradients(context, kernels.to_numpy(pairs), loop.tables, gradients)
            kernels.PropagatePlan(context, prepared, dim=12).run(*gradients)
            loop.step()
            loss, view = loop.plan.loss(), kernels.to_numpy(loop.plan.loss_view())
            print(context.device, loop.plan.device, loss == tuple(view))
            return [*map(kernels.to_numpy, (pairs, loop.tiles, gradients[1])), loss]

        for on_gpu, on_cpu, tolerance in zip(results("cuda:1"), results("cpu"), (0, 0, 1e-4, 1e-2)):
            print(np.abs(np.subtract(on_gpu, on_cpu)).max() <= tolerance * np.abs(on_cpu).max())

        context, cpu = kernels.Context("cuda:1"), kernels.Context()
        prepared, loop = kernels.PreparedGraph(context, graph), Loop(context)
        on_host = np.zeros((4, 64), np.int32)
        print(error_of(kernels.sample_tiles, context, prepared, on_host))
        print(error_of(loop.plan.run, on_host, loop.tables, loop.squares))
        print(error_of(loop.sampler.run, kernels.matrix(kernels.Context("cuda:0"), on_host)))
        print(error_of(Loop(cpu).sampler.run, loop.tiles))
        wrapping = kernels.matrix(context, np.array([0, 0, 2**32 + 1, 0]).repeat(64).reshape(4, 64))
        loop.plan.run(wrapping, loop.tables, loop.squares)
        print("row 2 of tiles" in error_of(context.wait), error_of(context.wait))

        built = advgpu.from_edges(kernels.matrix(context, graph.edges()), num_nodes=40)
        walks = kernels.zeros(context, (40, 5), np.int32)
        kernels.random_walks(context, kernels.PreparedGraph(context, built), walks)
        expected = advgpu.walks(graph, walks_per_node=1, length=5, device="cpu")
        print(np.array_equal(kernels.to_numpy(walks), expected), "_core" in vars(built))
    """
    assert run_loop(code, tmp_path) == [
        "cuda:1 cuda:1 True",
        "cpu cpu True",
        *["True"] * 4,
        *["tiles is on cpu, but the kernel works in place on cuda:1"] * 2,
        "tiles is on cuda:0, but the kernel works in place on cuda:1",
        "tiles is on cuda:1, but the kernel works in place on cpu",
        "True None",
        "True False",
    ]


def test_a_run_is_queued_on_the_chosen_stream_and_keeps_its_arrays(tmp_path: Path) -> None:
    code = """
        side = make_stream()
        context = kernels.Context("cuda", stream=side.value)
        loop = Loop(context, Foreign)
        loop.step()
        print(loop.tiles.asked == side.value, np.allclose(loop.targets(), start))
        cuda("wait", side)
        print(np.allclose(loop.targets(), start))

        # Freeing the simulator's memory would run the queue, so these rows lie in a NumPy array.
        class HostRows(Foreign):
            def __dlpack_device__(self):
                return 2, 0

            def __dlpack__(self, stream):
                capsule = self.array.__dlpack__()
                pointer = ctypes.pythonapi.PyCapsule_GetPointer
                pointer.restype = ctypes.c_void_p
                tensor = pointer(ctypes.py_object(capsule), b"dltensor")
                ctypes.c_int32.from_address(tensor + 8).value = 2
                return capsule

        tiles = np.zeros((4, 64), np.int32)
        alive = weakref.ref(tiles)
        loop.plan.run(HostRows(tiles), loop.tables, loop.squares)
        del tiles
        context.use_stream(0)
        context.wait()
        print(alive() is not None)
        context.use_stream(types.SimpleNamespace(cuda_stream=side.value))
        context.wait()
        print(alive() is not None)
    """
    assert run_loop(code, tmp_path) == ["True True", "False", "True", "False"]


def test_a_loop_follows_pytorchs_stream_into_a_captured_graph(tmp_path: Path) -> None:
    code = """
        class Tensor(Foreign):
            layout, is_cuda = "strided", True

            def get_device(self):
                return 0

        current, Space = ctypes.c_void_p(), types.SimpleNamespace
        sys.modules["torch"] = Space(
            Tensor=Tensor,
            strided="strided",
            autograd=Space(graph=Space(increment_version=lambda tensor: None)),
            utils=Space(dlpack=Space(to_dlpack=lambda tensor: tensor.array.__dlpack__())),
            cuda=Space(
                is_initialized=lambda: True,
                current_stream=lambda device: Space(cuda_stream=current.value or 0),
            ),
        )
        context = kernels.Context("cuda")
        eager, captured = Loop(context, Tensor), Loop(context, Tensor)
        eager.step()
        eager.plan.set_adversary(0.1, 0.5)
        eager.step()
        eager.step()
        expected = eager.plan.loss()

        captured.step()
        current, replayable = make_stream(), ctypes.c_void_p()
        cuda("begin_capture", current)
        captured.plan.set_adversary(0.1, 0.5)
        captured.step()
        cuda("end_capture", current, ctypes.byref(replayable))
        current = ctypes.c_void_p()
        cuda("replay", replayable, current)
        cuda("replay", replayable, current)
        print(captured.plan.loss() == expected, np.array_equal(captured.targets(), eager.targets()))
    """
    assert run_loop(code, tmp_path) == ["True True"]
