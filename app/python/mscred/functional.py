"""Typed entry points to the operators in torch.ops.mscred.

Tensors are float32, with any strides; under torch.autocast, float16 and bfloat16 arguments are
converted. Feature maps are returned channels-last. `backend` is one of `BACKENDS`, or "auto" for
the fastest on the tensors' device.
"""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor

from mscred import _operators, _signatures  # noqa: F401  (They register the operators.)


def signatures(
    series: Tensor,
    lengths: Sequence[int] = (10, 30, 60),
    stride: int = 10,
    correlation: bool = False,
) -> Tensor:
    """Maps [batch, rows, sensors] to [batch, frames, scales, sensors, sensors].

    The batch dimension may be omitted. Frame f ends at row lengths[-1] - 1 + f * stride. A cell
    is the mean product of two sensors over a scale's rows or, with `correlation`, their
    correlation, with each sensor's log power on the diagonal.
    """
    return cast(Tensor, torch.ops.mscred.signatures(series, lengths, stride, correlation))


def conv2d(x: Tensor, weight: Tensor, stride: int = 1, backend: str = "auto") -> Tensor:
    """A convolution with `weight` [out, in, kernel, kernel] and "same" padding.

    It gives ceil(size / stride) outputs; an odd padding has its extra element at the end.
    """
    return cast(Tensor, torch.ops.mscred.conv2d(x, weight, stride, backend))


def conv_transpose2d(
    x: Tensor,
    weight: Tensor,
    stride: int = 1,
    output_size: Sequence[int] | None = None,
    backend: str = "auto",
) -> Tensor:
    """The transpose of `conv2d`, with `weight` [in, out, kernel, kernel].

    `output_size` is the height and width to restore, by default `stride` times those of `x`.
    """
    size = [length * stride for length in x.shape[2:]] if output_size is None else output_size
    return cast(Tensor, torch.ops.mscred.conv_transpose2d(x, weight, stride, size, backend))


def attention_conv_lstm(
    x: Tensor, input_weight: Tensor, recurrent_weight: Tensor, bias: Tensor, backend: str = "auto"
) -> Tensor:
    """A ConvLSTM over [batch, steps, C, height, width], then attention over its steps.

    Both weights are [4C, C, 2, 2], with the gates in the order input, candidate, forget, output.
    The forget gate has an additional bias of 1. The result is [batch, C, height, width].
    """
    y = torch.ops.mscred.attention_conv_lstm(x, input_weight, recurrent_weight, bias, backend)
    return cast(Tensor, y)
