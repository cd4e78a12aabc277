"""The operator mscred::signatures."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor

from mscred._autocast import disable_autocast, register_float32_autocast
from mscred._native import get_engine
from mscred._validation import MAX_SCALE_COUNT, check_range, check_shape, check_size, check_tensors


def _allocate_frames(
    series: Tensor, lengths: Sequence[int], stride: int, correlation: bool = False
) -> Tensor:
    check_tensors("auto", series=series)
    check_shape("series", series, *["batch"] * (series.dim() > 2), "rows", "sensors")
    *batch, row_count, sensor_count = series.shape
    check_range("the number of lengths", len(lengths), MAX_SCALE_COUNT)
    if any(shorter >= longer for shorter, longer in pairwise((0, *lengths))):
        raise ValueError(f"lengths must be positive and increasing, not {list(lengths)}")
    if row_count < lengths[-1]:
        raise ValueError(f"series must have at least {lengths[-1]} rows, not {row_count}")
    if stride < 1:
        raise ValueError(f"stride must be positive, not {stride}")
    frame_count = (row_count - lengths[-1]) // stride + 1
    shape = (*batch, frame_count, sensor_count, sensor_count, len(lengths))
    check_size("the result", shape)
    return series.new_empty(shape).movedim(-1, -3).detach()


@torch.library.custom_op("mscred::signatures", mutates_args=())
def signatures(
    series: Tensor, lengths: Sequence[int], stride: int, correlation: bool = False
) -> Tensor:
    frames = _allocate_frames(series, lengths, stride)
    rows = torch.arange(series.shape[:-1].numel(), dtype=torch.int32, device=series.device)
    end_rows = rows.view(series.shape[:-1])[..., lengths[-1] - 1 :: stride].contiguous()
    engine = get_engine("cuda-shared", series.device)  # The CUDA backends share this kernel.
    engine.compute_signatures(series.contiguous(), end_rows, lengths, correlation, frames)
    return frames


signatures.register_fake(_allocate_frames)
register_float32_autocast("signatures")


def _save_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    series, ctx.lengths, ctx.stride, ctx.correlation = inputs
    ctx.save_for_backward(series, output if ctx.correlation else None)


def _backpropagate_correlation(gradient: Tensor, frames: Tensor) -> Tensor:
    """Maps the symmetrised gradient of correlations and log powers to that of mean products."""
    inverse_rms = torch.exp(-frames.diagonal(0, -2, -1) / 2)
    diagonal = gradient.diagonal(0, -2, -1)
    off_diagonal = gradient - torch.diag_embed(diagonal)
    d_log_power = diagonal - (off_diagonal * frames).sum(-1)
    return (
        (off_diagonal + torch.diag_embed(d_log_power))
        * inverse_rms[..., None]
        * inverse_rms[..., None, :]
    )


def _compute_series_gradient(ctx: Any, d_frames: Tensor) -> tuple[Tensor | None, ...]:
    series, frames = ctx.saved_tensors
    gradient = d_frames + d_frames.mT
    if ctx.correlation:
        gradient = _backpropagate_correlation(gradient, frames)
    max_length, dim = ctx.lengths[-1], series.dim() - 2
    rows = series.unfold(dim, max_length, ctx.stride)  # [..., frames, sensors, max_length]
    d_rows = torch.zeros_like(rows)
    with disable_autocast(series):  # Autocast would compute the product in 16 bits.
        for scale, length in enumerate(ctx.lengths):
            d_rows[..., -length:] += gradient[..., scale, :, :] @ rows[..., -length:] / length
    d_series = torch.ops.aten.unfold_backward(d_rows, series.shape, dim, max_length, ctx.stride)
    return d_series, None, None, None


signatures.register_autograd(_compute_series_gradient, setup_context=_save_context)
