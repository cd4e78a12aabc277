"""Validates arguments before they reach the engine. Each error names the argument and its value."""

from collections.abc import Sequence
from math import prod

import torch
from torch import Tensor

from mscred._native import BACKENDS

MAX_SEQUENCE_LENGTH = 16
MAX_SCALE_COUNT = 8
MAX_KERNEL_SIZE = 15
_MAX_ELEMENT_COUNT = 2**31 - 1


def check_tensors(backend: str, **tensors: Tensor) -> None:
    first_name, device = next((name, tensor.device) for name, tensor in tensors.items())
    for name, tensor in tensors.items():
        if tensor.dtype != torch.float32:
            raise TypeError(f"{name} must have dtype torch.float32, not {tensor.dtype}")
        if tensor.layout != torch.strided:
            raise TypeError(f"{name} must have layout torch.strided, not {tensor.layout}")
        if tensor.device != device:
            raise ValueError(
                f"{name} is on device {tensor.device}, but {first_name} is on {device}"
            )
        check_size(name, tensor.shape)
    if backend != "auto" and backend not in BACKENDS:
        raise ValueError(f"backend must be one of auto, {', '.join(BACKENDS)}, not {backend!r}")
    device_types = ("cpu", "cuda") if backend == "auto" else (backend.split("-")[0],)
    if device.type not in (*device_types, "meta"):
        raise ValueError(f"backend {backend!r} does not support {first_name} on device {device}")


def check_size(name: str, shape: Sequence[int]) -> None:
    if not 0 < prod(shape) <= _MAX_ELEMENT_COUNT:
        raise ValueError(f"{name} must have 1 to 2^31 - 1 elements, not shape {list(shape)}")


def check_shape(name: str, tensor: Tensor, *expected: int | str) -> None:
    """A string in `expected` names a dimension of any size."""
    if tensor.dim() != len(expected) or any(
        not isinstance(expected_size, str) and size != expected_size
        for size, expected_size in zip(tensor.shape, expected, strict=True)
    ):
        expected_text = ", ".join(map(str, expected))
        raise ValueError(f"{name} must have shape [{expected_text}], not {list(tensor.shape)}")


def check_shapes(tensors: dict[str, Tensor], expected: Sequence[tuple[int, ...]]) -> None:
    for (name, tensor), shape in zip(tensors.items(), expected, strict=True):
        if tensor.shape != shape:
            check_shape(name, tensor, *shape)


def check_range(name: str, value: int, maximum: int) -> None:
    if not 1 <= value <= maximum:
        raise ValueError(f"{name} must be from 1 to {maximum}, not {value}")
