"""Reads and writes network weights in the workbench's HDF5 format."""

import ctypes
import io
import os
import tempfile
from ctypes import POINTER, c_int32
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import torch
from torch import Tensor

from mscred._native import is_model_file, try_call_library
from mscred.functional import signatures
from mscred.modules import Mscred


@dataclass(frozen=True)
class Framing:
    """The parameters of `signatures`. The defaults are the paper's."""

    lengths: tuple[int, ...] = (10, 30, 60)
    stride: int = 10
    correlation: bool = False

    def span(self, steps: int) -> int:
        """Returns the number of rows that a window of `steps` frames covers."""
        return self.lengths[-1] + (steps - 1) * self.stride

    def __call__(self, series: Tensor) -> Tensor:
        return signatures(series, self.lengths, self.stride, self.correlation)


def _permute_to_file_layout(parameter: Tensor) -> Tensor:
    """Returns a view of a convolution's weight [out, in, ky, kx] as [ky, kx, in, out]."""
    return parameter.permute(2, 3, 1, 0) if parameter.dim() == 4 else parameter


class _NetworkView(ctypes.Structure):
    """Mirrors NetworkView in model_binding.cpp."""

    _fields_ = (
        ("sequence_length", c_int32),
        ("width", c_int32),
        ("has_selu_output", c_int32),
        ("frame_stride", c_int32),
        ("is_correlation", c_int32),
        ("scale_count", c_int32),
        ("scale_lengths", POINTER(c_int32)),
        ("parameters", POINTER(ctypes.c_float)),
        ("parameter_count", ctypes.c_int64),
    )


def load_model(path: str | os.PathLike[str], backend: str = "auto") -> tuple[Mscred, Framing]:
    """Reads a workbench model, or what `save_weights` wrote, onto the CPU."""
    file_image = Path(path).read_bytes()
    results = []

    def copy_network(pointer: Any) -> None:
        view = pointer.contents
        settings = (view.scale_count, view.sequence_length, view.width, bool(view.has_selu_output))
        lengths = tuple(view.scale_lengths[: view.scale_count])
        values = np.ctypeslib.as_array(view.parameters, (view.parameter_count,)).copy()
        results.append(
            (settings, Framing(lengths, view.frame_stride, bool(view.is_correlation)), values)
        )

    callback = ctypes.CFUNCTYPE(None, POINTER(_NetworkView))(copy_network)
    arguments = (file_image, ctypes.c_size_t(len(file_image)), os.fsencode(path), callback)
    if (message := try_call_library("mscredReadNetwork", *arguments)) is not None:
        raise ValueError(message)
    ((settings, framing, values),) = results

    with torch.device("meta"):  # Skips the random initialisation.
        model = Mscred(*settings, backend)
    parameters = model.to_empty(device="cpu").engine_parameters()
    blocks = torch.from_numpy(values).split([parameter.numel() for parameter in parameters])
    for parameter, block in zip(parameters, blocks, strict=True):
        destination = _permute_to_file_layout(parameter.detach())
        destination.copy_(block.view(destination.shape))
    return model, framing


def save_weights(model: Mscred, framing: Framing, path: str | os.PathLike[str]) -> None:
    """Writes, atomically, a file for `mscred train --init-weights`, which adds the threshold."""
    path = Path(path)
    if len(framing.lengths) != model.scales:
        raise ValueError(f"framing has {len(framing.lengths)} scales, and model {model.scales}")
    if is_model_file(path):
        raise FileExistsError(
            f"{path} is a calibrated model, whose scaling and threshold would be lost"
        )

    file_image = io.BytesIO()
    with h5py.File(file_image, "w") as file:
        settings = file.create_group("settings")
        settings["scales"] = np.array(framing.lengths, np.int32)
        settings.attrs["preset"] = np.bytes_("default" if framing.correlation else "paper")
        settings.attrs["stride"] = np.int32(framing.stride)
        for name in ("steps", "width", "selu_output"):
            settings.attrs[name] = np.int32(getattr(model, name))
        for name, parameter in model.named_parameters():
            file[f"weights/{name}"] = _permute_to_file_layout(parameter).float().numpy(force=True)

    with tempfile.TemporaryDirectory(dir=path.parent) as temporary_directory:
        with open(Path(temporary_directory, path.name), "wb") as temporary_file:
            temporary_file.write(file_image.getbuffer())
            temporary_file.flush()
            os.fsync(temporary_file.fileno())
        os.replace(temporary_file.name, path)
