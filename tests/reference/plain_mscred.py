"""MSCRED in plain PyTorch, the reference for the fixtures and the extension's tests."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

# Kernel size and stride of each level.
LEVELS = ((3, 1), (3, 2), (2, 2), (2, 2))
POWER_FLOOR = 0.15


def compute_signatures(
    series: Tensor, end_rows: Tensor, lengths: Sequence[int], correlation: bool = False
) -> Tensor:
    """Maps [rows, sensors] to [frames, scales, sensors, sensors]."""
    matrices = []
    for length in lengths:
        rows = series[end_rows[:, None] - torch.arange(length, device=series.device)]
        matrix = torch.einsum("fra,frb->fab", rows, rows) / length
        if correlation:
            power = matrix.diagonal(dim1=1, dim2=2) + POWER_FLOOR
            matrix = matrix * (power[:, :, None] * power[:, None, :]).rsqrt()
            matrix = matrix.diagonal_scatter(power.log(), dim1=1, dim2=2)
        matrices.append(matrix)
    return torch.stack(matrices, dim=1)


def _compute_same_padding(size: int, kernel: int, stride: int) -> tuple[int, int]:
    """Returns the padding (before, after) that gives ceil(size / stride) outputs."""
    total_padding = max(kernel - 1 - (size - 1) % stride, 0)
    return total_padding // 2, (total_padding + 1) // 2


def convolve(x: Tensor, weight: Tensor, stride: int = 1, bias: Tensor | None = None) -> Tensor:
    top, bottom = _compute_same_padding(x.shape[2], weight.shape[2], stride)
    left, right = _compute_same_padding(x.shape[3], weight.shape[2], stride)
    if (top, left) == (bottom, right):
        return functional.conv2d(x, weight, bias, stride, (top, left))
    return functional.conv2d(functional.pad(x, (left, right, top, bottom)), weight, bias, stride)


def convolve_transposed(x: Tensor, weight: Tensor, stride: int, size: Sequence[int]) -> Tensor:
    top, left = (_compute_same_padding(length, weight.shape[2], stride)[0] for length in size)
    uncropped = functional.conv_transpose2d(x, weight, stride=stride)
    if stride > weight.shape[2]:  # No kernel position covers the last elements.
        uncropped = functional.pad(uncropped, (0, stride, 0, stride))
    return uncropped.narrow(2, top, size[0]).narrow(3, left, size[1])


class PlainAttentionConvLstm(nn.Module):
    """A ConvLSTM with attention over its steps."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.input = nn.Conv2d(channels, 4 * channels, 2)
        self.recurrent = nn.Conv2d(channels, 4 * channels, 2, bias=False)

    def forward(self, frames: Tensor, steps: int, frames_per_step: int) -> Tensor:
        """Window w reads frame w + t * frames_per_step at step t."""
        projected = convolve(frames, self.input.weight, bias=self.input.bias)
        window_count = len(frames) - (steps - 1) * frames_per_step
        # The gradient of a split is one copy, where that of each slice would fill a whole tensor.
        inputs = (
            projected.split(window_count)
            if frames_per_step == window_count
            else tuple(projected.narrow(0, t * frames_per_step, window_count) for t in range(steps))
        )
        input_gate, candidate, _, output_gate = inputs[0].chunk(4, dim=1)
        cell = torch.sigmoid(input_gate) * torch.tanh(candidate)
        hidden = [torch.sigmoid(output_gate) * torch.tanh(cell)]
        for sums in inputs[1:]:
            recurrent_sums = convolve(hidden[-1], self.recurrent.weight)
            input_gate, candidate, forget_gate, output_gate = (sums + recurrent_sums).chunk(
                4, dim=1
            )
            cell = torch.sigmoid(forget_gate + 1) * cell + torch.sigmoid(input_gate) * torch.tanh(
                candidate
            )
            hidden.append(torch.sigmoid(output_gate) * torch.tanh(cell))

        attention_scores = [
            torch.sum(state * hidden[-1], dim=(1, 2, 3), keepdim=True) for state in hidden
        ]
        attention = (
            torch.softmax(torch.stack(attention_scores) / steps, dim=0).to(cell.dtype).unbind()
        )
        context = attention[0] * hidden[0]
        for attention_weight, state in zip(attention[1:], hidden[1:], strict=True):
            context = context + attention_weight * state
        return context


class PlainMscred(nn.Module):
    def __init__(
        self, scales: int = 3, steps: int = 5, width: int = 32, selu_output: bool = True
    ) -> None:
        super().__init__()
        self.steps = steps
        self.selu_output = selu_output
        self.encoder, self.memory, self.decoder = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        input_channels = scales
        for level, (kernel, stride) in enumerate(LEVELS):
            channels = width * 2**level
            decoder_channels = channels if level == len(LEVELS) - 1 else 2 * channels
            self.encoder.append(nn.Conv2d(input_channels, channels, kernel, stride, bias=False))
            self.memory.append(PlainAttentionConvLstm(channels))
            self.decoder.append(
                nn.ConvTranspose2d(decoder_channels, input_channels, kernel, stride, bias=False)
            )
            input_channels = channels

    def forward(self, frames: Tensor, sliding: bool = False) -> Tensor:
        """Reconstructs each window's last frame, [windows, scales, sensors, sensors].

        `frames` holds every window's first frame, then every second, and so on; or, when
        `sliding`, a sequence in which any `steps` consecutive frames form a window.
        """
        frames_per_step = 1 if sliding else len(frames) // self.steps
        maps = [frames]
        for layer, (_, stride) in zip(self.encoder, LEVELS, strict=True):
            maps.append(torch.selu(convolve(maps[-1], layer.weight, stride)))

        decoder_outputs: list[Tensor] = []
        for level in reversed(range(len(LEVELS))):
            context = self.memory[level](maps[level + 1], self.steps, frames_per_step)
            concatenated = (
                torch.cat([*decoder_outputs, context], dim=1) if decoder_outputs else context
            )
            weight = self.decoder[level].weight
            linear = convolve_transposed(
                concatenated, weight, LEVELS[level][1], maps[level].shape[2:]
            )
            decoder_outputs = [torch.selu(linear) if level > 0 or self.selu_output else linear]
        return decoder_outputs[0]
