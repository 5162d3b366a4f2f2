"""Finds the caller's stream, and has each array's own library share it for that stream."""

import sys
from typing import Any

from advgpu._core import InputError, OptionError
from advgpu._device import DLPACK_CUDA, DLPACK_DEFAULT_STREAM, export, unwrapped

_DLPACK_CUDA_MANAGED = 13


class Exchange:
    """The binding asks this for a stream once in each call on a GPU, and then for each array."""

    def __init__(self) -> None:
        self._chosen: Any = None  # It is kept, since a stream can end with its object.
        self._handle: int | None = None
        self._library: str | None = None

    def choose(self, stream: Any) -> None:
        self._handle = None if stream is None else _handle_of(stream)
        self._chosen = stream

    def stream(self, first_array: Any, device: int) -> int:
        if self._handle is not None:
            return self._handle
        self._library = _library_of(first_array) or self._library
        return _current_stream(self._library or _library_in_use(), device)

    def export(self, name: str, array: Any, stream: int, writes: bool) -> tuple[object, bool]:
        """Returns what the binding imports, and whether the array may be dropped while in use.

        PyTorch and CuPy hand freed memory only to later work on the same stream. So an array of
        theirs needs no keeping if the work is on their current stream.
        """
        library = _library_of(array)
        if writes and type(array).__module__.startswith("jax"):
            raise InputError(f"{name} is a JAX array, which cannot be written in place")
        try:
            if library == "torch":
                return self._export_tensor(unwrapped(array), stream, writes)
            place = array.__dlpack_device__() if hasattr(array, "__dlpack_device__") else (0, 0)
            if place[0] not in (DLPACK_CUDA, _DLPACK_CUDA_MANAGED):
                return array, False
            return _export_with_flags(array, stream), self._is_current(library, place[1], stream)
        except (BufferError, RuntimeError) as error:
            raise InputError(f"{name} cannot be used in place: {error}") from None

    def _export_tensor(self, tensor: Any, stream: int, writes: bool) -> tuple[object, bool]:
        torch = sys.modules["torch"]
        if tensor.layout != torch.strided:
            raise BufferError("it is not a dense tensor")
        if writes:  # Autograd then notices if it has saved the old values.
            torch.autograd.graph.increment_version(tensor)
        if not tensor.is_cuda or self._is_current("torch", tensor.get_device(), stream):
            return torch.utils.dlpack.to_dlpack(tensor), True
        return export(tensor.detach(), stream or DLPACK_DEFAULT_STREAM), False

    def _is_current(self, library: str | None, device: int, stream: int) -> bool:
        if library is None:
            return False
        followed = self._handle is None and library == self._library
        return followed or _current_stream(library, device) == stream


def _export_with_flags(array: Any, stream: int) -> object:
    """Only DLPack 1.0 can say that an array is read-only, and promise not to copy it."""
    stream = stream or DLPACK_DEFAULT_STREAM
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
    except TypeError:
        return export(array, stream)


def _library_of(array: Any) -> str | None:
    for library, kind in (("torch", "Tensor"), ("cupy", "ndarray")):
        if isinstance(array, getattr(sys.modules.get(library), kind, ())):
            return library
    return None


def _library_in_use() -> str | None:
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        return "torch"
    return "cupy" if "cupy" in sys.modules else None


def _current_stream(library: str | None, device: int) -> int:
    if library == "torch" and sys.modules["torch"].cuda.is_initialized():
        return int(sys.modules["torch"].cuda.current_stream(device).cuda_stream)
    if library == "cupy":
        return int(sys.modules["cupy"].cuda.get_current_stream(device).ptr)
    return 0


def _handle_of(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        handle = stream.__cuda_stream__()[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if type(handle) is not int or handle < 0:
        raise OptionError(f"stream cannot be {stream!r}; it is a CUDA stream or its handle")
    return 0 if handle == DLPACK_DEFAULT_STREAM else handle
