"""Where the kernels run, and the graphs and arrays that lie there."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from advgpu import _core
from advgpu._arrays import to_numpy
from advgpu._convert import as_graph
from advgpu._core import InputError
from advgpu.kernels._exchange import Exchange
from advgpu.kernels._types import Array


class Context:
    """The CPU or one GPU. `device` is "cpu", "cuda", "cuda:N", "auto" or a torch.device.

    On a GPU, each call works on the current stream of PyTorch or CuPy, unless `stream` names one.
    """

    def __init__(
        self, device: Any = "cpu", *, threads: int | None = None, stream: Any = None
    ) -> None:
        self._exchange = Exchange()
        self._exchange.choose(stream)
        self._core = _core.KernelContext({"device": device, "threads": threads}, self._exchange)
        self.device: str = self._core.device()
        """Where the arrays must lie: "cpu" or "cuda:N"."""

    def use_stream(self, stream: Any) -> None:
        """Queues later work on this stream, or with None on the current one again.

        It neither waits nor orders the two streams. On the CPU it does nothing.
        """
        self._exchange.choose(stream)

    def wait(self) -> None:
        """Waits for the stream, and raises InputError if a plan has met a bad id meanwhile."""
        self._core.wait()


class PreparedGraph:
    """A graph in a context's memory, from anything that `advgpu.as_graph` takes."""

    def __init__(self, context: Context, graph: Any) -> None:
        source = as_graph(graph)
        self._core = _core.KernelGraph(context._core, source._core_for({"device": context.device}))
        self.num_nodes: int = source.num_nodes


def prepared_core(graph: PreparedGraph) -> _core.KernelGraph:
    if not isinstance(graph, PreparedGraph):
        raise InputError(
            f"a kernel takes a prepared graph, not {type(graph).__name__}; make one with "
            "kernels.PreparedGraph(context, graph)"
        )
    return graph._core


def matrix(context: Context, values: Any) -> Array:
    """Copies values to the context's memory. Floating-point values become float32.

    On the CPU it returns a NumPy array that is aligned, and in huge pages if it is large. On a GPU
    it returns a DLPack array. `torch.from_dlpack` takes either without a copy.
    """
    array = to_numpy(values)
    if array.dtype.kind not in "iuf":
        raise InputError(f"a matrix holds integers or floating-point numbers, not {array.dtype}")
    dtype = np.float32 if array.dtype.kind == "f" else array.dtype.newbyteorder("=")
    return context._core.copy(np.require(array, dtype, ["C", "A"]))


def zeros(context: Context, shape: int | tuple[int, ...], dtype: DTypeLike = np.float32) -> Array:
    """Returns an array of zeros, as `matrix` would."""
    return matrix(context, np.zeros(shape, dtype))
