"""Layers and the whole network. Their parameters have PyTorch's standard shapes."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

import torch
from torch import Tensor, nn

from mscred._operators import LEVELS, compute_kernel_shapes
from mscred.functional import attention_conv_lstm, conv2d, conv_transpose2d


class _Convolution(nn.Module):
    _transposed = False

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int,
        stride: int = 1,
        bias: bool = False,
        backend: str = "auto",
    ) -> None:
        super().__init__()
        self.stride = stride
        self.backend = backend
        channel_counts = (
            (in_channels, out_channels) if self._transposed else (out_channels, in_channels)
        )
        self.weight = nn.Parameter(torch.empty(*channel_counts, kernel_size, kernel_size))
        self.bias = nn.Parameter(torch.empty(out_channels)) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        nn.init.xavier_uniform_(self.weight)
        if self.bias is not None:
            nn.init.zeros_(self.bias)

    def extra_repr(self) -> str:
        return f"weight={list(self.weight.shape)}, stride={self.stride}"

    def _add_bias(self, y: Tensor) -> Tensor:
        return y if self.bias is None else y + self.bias[:, None, None]


class Conv2d(_Convolution):
    """See `conv2d`."""

    def forward(self, x: Tensor) -> Tensor:
        return self._add_bias(conv2d(x, self.weight, self.stride, self.backend))


class ConvTranspose2d(_Convolution):
    """See `conv_transpose2d`."""

    _transposed = True

    def forward(self, x: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        return self._add_bias(
            conv_transpose2d(x, self.weight, self.stride, output_size, self.backend)
        )


class AttentionConvLstm(nn.Module):
    """See `attention_conv_lstm`."""

    def __init__(self, channels: int, backend: str = "auto") -> None:
        super().__init__()
        self.backend = backend
        self.input = Conv2d(channels, 4 * channels, 2, bias=True)
        self.recurrent = Conv2d(channels, 4 * channels, 2)

    def forward(self, x: Tensor) -> Tensor:
        assert self.input.bias is not None
        weights = (self.input.weight, self.recurrent.weight, self.input.bias)
        return attention_conv_lstm(x, *weights, self.backend)


class Mscred(nn.Module):
    """Reconstructs the last of `steps` frames of signature matrices, for any number of sensors.

    It runs as one operator, so its layers hold its parameters but are not called.
    """

    def __init__(
        self,
        scales: int = 3,
        steps: int = 5,
        width: int = 32,
        selu_output: bool = True,
        backend: str = "auto",
    ) -> None:
        super().__init__()
        self.scales = scales
        self.steps = steps
        self.width = width
        self.selu_output = selu_output
        self.backend = backend
        self.encoder, self.memory, self.decoder = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        for encoder_shape, decoder_shape, (kernel, stride) in zip(
            *compute_kernel_shapes(scales, width), LEVELS, strict=True
        ):
            self.encoder.append(
                Conv2d(encoder_shape[1], encoder_shape[0], kernel, stride, backend=backend)
            )
            self.memory.append(AttentionConvLstm(encoder_shape[0], backend))
            self.decoder.append(
                ConvTranspose2d(decoder_shape[0], decoder_shape[1], kernel, stride, backend=backend)
            )

    def engine_parameters(self) -> list[Tensor]:
        """Returns the parameters in the order that torch.ops.mscred.network expects."""
        parameters: list[Any] = [layer.weight for layer in self.encoder]
        for lstm in cast(Iterable[AttentionConvLstm], self.memory):
            parameters += [lstm.input.weight, lstm.recurrent.weight, lstm.input.bias]
        return parameters + [layer.weight for layer in self.decoder]

    def forward(self, frames: Tensor) -> Tensor:
        """Maps windows [batch, steps, scales, n, n] to [batch, scales, n, n].

        Given a frame sequence [frames, scales, n, n], it treats every `steps` consecutive frames as
        a window. Without gradients, it then encodes each frame only once.
        """
        y: Tensor
        y = torch.ops.mscred.network(frames, self.engine_parameters(), self.steps, self.backend)
        return torch.selu(y) if self.selu_output else y
