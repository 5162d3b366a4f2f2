"""Arrays that lie on a GPU, and the libraries that autoencoders need there."""

import contextlib
import ctypes
import functools
import os
import pathlib
import sys
from collections.abc import Mapping
from typing import Any, cast

from numpy.typing import NDArray

from advgpu import _core

DLPACK_CUDA = 2
DLPACK_DEFAULT_STREAM = 1  # CUDA itself calls its legacy default stream 0.


def on_gpu(value: Any) -> bool:
    return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] == DLPACK_CUDA


def export(array: Any, stream: int = DLPACK_DEFAULT_STREAM) -> object:
    """A DLPack capsule, whose data is ready for the stream on which the binding reads it.

    The stream has to be named: without it, PyTorch does not order its own work before ours.
    """
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(array, torch.Tensor):
        return array.__dlpack__(stream=stream)
    with torch.cuda.device_of(array):  # It exports only from its current device.
        return array.__dlpack__(stream=stream)


def unwrapped(array: Any) -> Any:
    """PyG's Index and EdgeIndex have no memory of their own, so this is the tensor inside."""
    return array.as_tensor() if hasattr(array, "as_tensor") else array


def hold(array: Any) -> _core.StridedArray:
    """An array on a GPU as it lies there, with its type and strides."""
    array = unwrapped(array)
    return _core.StridedArray(export(array.detach() if hasattr(array, "detach") else array))


def packed(array: Any, *, floats: bool = False) -> Any:
    """The array with no gaps between its rows, and as float32 if asked, still on its GPU."""
    if hasattr(array, "detach"):  # PyTorch
        return (array.detach().float() if floats else array.detach()).contiguous()
    if hasattr(array, "flags"):  # CuPy
        return array.astype("float32" if floats else array.dtype, order="C", copy=False)
    return array.astype("float32") if floats and hasattr(array, "astype") else array


def to_host(array: Any, row: int | None = None) -> NDArray[Any]:
    """A copy of an array that is on a GPU, or of one of its rows."""
    return cast(NDArray[Any], _core.to_host(export(packed(array)), row))


def load_vendor_libraries(options: Mapping[str, Any]) -> None:
    """Loads cuBLAS and cuSPARSE from pip's packages, if a call with these options will use a GPU.

    The library asks the loader for them by name, and so gets the ones that are already loaded.
    """
    kind, _, index = str(options.get("device")).partition(":")
    if kind == "cpu":  # Even asking about a GPU starts CUDA, which a forked child then cannot use.
        return
    info = _core.cuda_info(int(index) if index.isdecimal() and len(index) < 9 else 0)
    if not info.problem:
        _load_from_packages(int(info.build.partition(".")[0]))


@functools.cache
def _load_from_packages(cuda: int) -> None:
    # pip's copies go before the system's, because a PyTorch that loads later must share them.
    for package, pattern in (
        ("nvjitlink", f"libnvJitLink.so.{cuda}"),
        ("cusparse", "libcusparse.so.1[2-9]"),
        ("cublas", f"libcublasLt.so.{cuda}"),
        ("cublas", f"libcublas.so.{cuda}"),
    ):
        # The folder tells the versions apart, since cuSPARSE has one name in CUDA 12 and 13.
        folder = f"nvidia/{package if cuda == 12 else f'cu{cuda}'}/lib"
        files = (file for root in sys.path for file in pathlib.Path(root, folder).glob(pattern))
        file = next(files, None)
        if file is not None and not _try_load(file.name, os.RTLD_NOLOAD):
            _try_load(str(file.absolute()), os.RTLD_LOCAL)


def _try_load(name: str, mode: int) -> bool:
    """A failure is left to the library, which tries the system's copy or says what it lacks."""
    with contextlib.suppress(OSError):
        ctypes.CDLL(name, mode)
        return True
    return False
