"""Calls into the engine with PyTorch's pointers, device and stream."""

import ctypes
import os
import threading
import weakref
import zlib
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from ctypes import byref, c_int32, c_int64, c_size_t, c_void_p
from enum import IntEnum
from functools import cache, lru_cache
from pathlib import Path

import torch
import torch.compiler.config
from torch import Tensor

BACKENDS = ("cpu", "cuda-global", "cuda-shared", "cuda-cublas", "cuda-fused")

_library_path = Path(__file__).with_name("libmscred-torch.so")
_library = ctypes.CDLL(str(_library_path))

# Compiled graphs are cached on disk with the size of what a layer saves for its backward pass. That
# size depends on the build and, on a CPU, on the thread count.
torch.compiler.config.cache_key_tag += (
    f"mscred-{zlib.crc32(_library_path.read_bytes()):08x}-{torch.get_num_threads()}"
)


class OperationKind(IntEnum):
    CONV = 0
    CONV_TRANSPOSED = 1
    LSTM = 2
    NETWORK = 3


_BUFFER_NAMES = ("x", "y", "saved", "scratch", "dy", "dx")


def try_call_library(name: str, *arguments: object) -> str | None:
    """Calls a function of the C interface, and returns its error message if it fails."""
    if not hasattr(_library, name):
        raise RuntimeError(f"mscred: {name} is absent, as the package was built without HDF5")
    function = getattr(_library, name)
    function.restype = ctypes.c_char_p
    message: bytes | None = function(*arguments)
    return None if message is None else message.decode(errors="replace")


def _call_library(name: str, *arguments: object) -> None:
    if (message := try_call_library(name, *arguments)) is not None:
        raise RuntimeError(f"mscred: {message}")


def _to_int32_array(*values: int) -> ctypes.Array[c_int32]:
    return (c_int32 * len(values))(*values)


class Engine:
    """One backend on one device."""

    def __init__(self, name: str, device: torch.device, thread_count: int) -> None:
        self.name = name
        self.device = device
        self._lock = threading.Lock()
        self._handle = c_void_p()
        with self._select_device():
            _call_library(
                "mscredCreateEngine",
                name.encode(),
                device.index or 0,
                thread_count,
                byref(self._handle),
            )

    def _select_device(self) -> torch.cuda.device | nullcontext[None]:
        return torch.cuda.device(self.device) if self.device.type == "cuda" else nullcontext()

    def call_library(self, name: str, *arguments: object) -> None:
        with self._lock, self._select_device():
            stream = torch.cuda.current_stream().cuda_stream if self.device.type == "cuda" else 0
            _call_library(name, self._handle, c_void_p(stream), *arguments)

    def compute_signatures(
        self,
        series: Tensor,
        end_rows: Tensor,
        lengths: Sequence[int],
        correlation: bool,
        output: Tensor,
    ) -> None:
        sensor_count = series.shape[-1]
        pointers = (c_void_p(tensor.data_ptr()) for tensor in (series, end_rows, output))
        shape = _to_int32_array(end_rows.numel(), sensor_count, sensor_count, len(lengths))
        self.call_library(
            "mscredComputeSignatures", int(correlation), _to_int32_array(*lengths), *pointers, shape
        )


class Plan:
    """One operation on tensors of one shape. It owns no tensor memory."""

    def __init__(self, engine: Engine, request: tuple[int, ...]) -> None:
        self.engine = engine
        self._handle = c_void_p()
        saved_byte_count, scratch_byte_count = c_size_t(), c_size_t()
        outputs = (byref(self._handle), byref(saved_byte_count), byref(scratch_byte_count))
        engine.call_library("mscredCreateOperation", _to_int32_array(*request), *outputs)
        weakref.finalize(self, _call_library, "mscredDestroyOperation", self._handle)
        self.saved_byte_count = saved_byte_count.value
        self._scratch_byte_count = scratch_byte_count.value

    def run(self, parameters: Sequence[Tensor], **tensors: Tensor) -> None:
        """Runs the forward pass or, if `dy` is given, the backward pass.

        The backward pass writes the weight gradients to `parameters`. An empty tensor is passed to
        the engine as a null pointer.
        """
        tensors["scratch"] = tensors["x"].new_empty(self._scratch_byte_count, dtype=torch.uint8)
        pointers = [tensors[name].data_ptr() if name in tensors else 0 for name in _BUFFER_NAMES]
        parameter_descriptors: list[int] = []
        for parameter in parameters:
            out_count, in_count, height, width, *_ = (*parameter.shape, 1, 1, 1)
            parameter_descriptors += (parameter.data_ptr(), out_count, in_count, height * width)
        arrays = ((c_int64 * len(values))(*values) for values in (pointers, parameter_descriptors))
        self.engine.call_library("mscredRunOperation", self._handle, *arrays, len(parameters))


@cache
def _get_cached_engine(
    name: str, device: torch.device, thread_count: int, process_id: int
) -> Engine:
    """`process_id` is in the cache key because a forked child has none of its parent's threads."""
    if name != "auto":
        return Engine(name, device, thread_count)
    for candidate in ("cuda-fused", "cuda-cublas"):
        with suppress(RuntimeError):
            return _get_cached_engine(candidate, device, thread_count, process_id)
    return _get_cached_engine("cuda-shared", device, thread_count, process_id)


def get_engine(backend: str, device: torch.device) -> Engine:
    if device.type == "cpu":
        return _get_cached_engine("cpu", device, torch.get_num_threads(), os.getpid())
    return _get_cached_engine(backend, device, 0, os.getpid())


get_cached_plan = lru_cache(maxsize=256)(Plan)


def is_model_file(path: Path) -> bool:
    is_model = ctypes.c_bool()
    _call_library("mscredIsModelFile", os.fsencode(path), byref(is_model))
    return is_model.value


def available_backends() -> list[str]:
    """Returns the backends that can run on the CPU or on the current GPU, slowest first."""
    names = ["cpu"]
    for name in BACKENDS[1:] if torch.cuda.is_available() else ():
        with suppress(RuntimeError):
            names.append(get_engine(name, torch.device("cuda", torch.cuda.current_device())).name)
    return names
