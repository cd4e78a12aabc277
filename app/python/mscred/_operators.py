"""The layers in torch.ops.mscred. Each validates its arguments and calls run_layer."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from torch import Tensor

from mscred._autocast import register_float32_autocast
from mscred._layer import needs_gradients, run_layer
from mscred._native import OperationKind
from mscred._validation import (
    MAX_KERNEL_SIZE,
    MAX_SEQUENCE_LENGTH,
    check_range,
    check_shape,
    check_shapes,
    check_size,
    check_tensors,
)

# The kernel size and stride of each level.
LEVELS = ((3, 1), (3, 2), (2, 2), (2, 2))

# The limit on windows * sensors^2 * width, on a CPU and on a GPU. The network needs about 60 bytes
# per unit of that product, so a long frame sequence is scored in chunks.
_MAX_SCORING_CHUNK_SIZE = (2**22, 2**25)

Function = TypeVar("Function", bound=Callable[..., Tensor])


def _register_operator(function: Function) -> Function:
    """Registers a composite operator, whose gradient and fake kernel PyTorch derives."""
    name = f"mscred::{function.__name__}"
    torch.library.define(name, torch.library.infer_schema(function, mutates_args=()))
    torch.library.impl(name, "CompositeImplicitAutograd", function)
    register_float32_autocast(function.__name__)
    return function


def _convolve(
    kind: OperationKind, x: Tensor, weight: Tensor, shape: Sequence[int], stride: int, backend: str
) -> Tensor:
    check_shape("weight", weight, *weight.shape[:3], weight.shape[2])
    check_range("the kernel size of weight", weight.shape[2], MAX_KERNEL_SIZE)
    check_size("the result", shape)
    options = (weight.shape[2], stride)
    return run_layer(kind, x, [weight], shape, options, backend, needs_gradients(x, weight))


def _compute_output_size(size: Sequence[int], stride: int) -> list[int]:
    check_range("stride", stride, MAX_KERNEL_SIZE)
    return [(length + stride - 1) // stride for length in size]


@_register_operator
def conv2d(x: Tensor, weight: Tensor, stride: int = 1, backend: str = "auto") -> Tensor:
    check_tensors(backend, x=x, weight=weight)
    check_shape("x", x, "batch", "channels", "height", "width")
    check_shape("weight", weight, "out channels", x.shape[1], "kernel", "kernel")
    shape = (x.shape[0], weight.shape[0], *_compute_output_size(x.shape[2:], stride))
    return _convolve(OperationKind.CONV, x, weight, shape, stride, backend)


@_register_operator
def conv_transpose2d(
    x: Tensor, weight: Tensor, stride: int, output_size: Sequence[int], backend: str = "auto"
) -> Tensor:
    check_tensors(backend, x=x, weight=weight)
    check_shape("x", x, "batch", "channels", "height", "width")
    check_shape("weight", weight, x.shape[1], "out channels", "kernel", "kernel")
    if _compute_output_size(output_size, stride) != list(x.shape[2:]):
        raise ValueError(
            f"output_size {list(output_size)} over stride {stride}, rounded up, must give "
            f"the height and width of x, {list(x.shape[2:])}"
        )
    shape = (x.shape[0], weight.shape[1], *output_size)
    return _convolve(OperationKind.CONV_TRANSPOSED, x, weight, shape, stride, backend)


def _compute_lstm_shapes(channels: int) -> list[tuple[int, ...]]:
    kernel = (4 * channels, channels, 2, 2)
    return [kernel, kernel, (4 * channels,)]


@_register_operator
def attention_conv_lstm(
    x: Tensor, input_weight: Tensor, recurrent_weight: Tensor, bias: Tensor, backend: str = "auto"
) -> Tensor:
    named_parameters = {
        "input_weight": input_weight,
        "recurrent_weight": recurrent_weight,
        "bias": bias,
    }
    check_tensors(backend, x=x, **named_parameters)
    check_shape("x", x, "batch", "steps", "channels", "height", "width")
    check_range("the steps of x", x.shape[1], MAX_SEQUENCE_LENGTH)
    check_shapes(named_parameters, _compute_lstm_shapes(x.shape[2]))
    training = needs_gradients(x, *named_parameters.values())
    shape = (x.shape[0], *x.shape[2:])
    return run_layer(
        OperationKind.LSTM, x, list(named_parameters.values()), shape, (0, 0), backend, training
    )


def compute_kernel_shapes(
    scales: int, width: int
) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
    """Returns the shapes of the encoder's weights and of the decoder's weights."""
    channels = [scales, *(width * 2**level for level in range(len(LEVELS)))]
    encoder: list[tuple[int, ...]] = [
        (channels[level + 1], channels[level], kernel, kernel)
        for level, (kernel, _) in enumerate(LEVELS)
    ]
    return encoder, [(2 * shape[0], *shape[1:]) for shape in encoder[:-1]] + encoder[-1:]


@_register_operator
def network(
    frames: Tensor, parameters: Sequence[Tensor], steps: int, backend: str = "auto"
) -> Tensor:
    """The whole network without its output SELU. Its levels run concurrently on the device."""
    named_parameters = {
        f"parameter_{index}": parameter for index, parameter in enumerate(parameters)
    }
    check_tensors(backend, frames=frames, **named_parameters)
    check_range("steps", steps, MAX_SEQUENCE_LENGTH)
    if len(parameters) != 5 * len(LEVELS) or parameters[0].dim() != 4:
        raise ValueError("parameters must be those of Mscred.engine_parameters()")
    width, scales = parameters[0].shape[:2]
    encoder, decoder = compute_kernel_shapes(scales, width)
    lstms = [shape for kernel in encoder for shape in _compute_lstm_shapes(kernel[0])]
    check_shapes(named_parameters, encoder + lstms + decoder)

    sensor_count = frames.shape[-1] if frames.dim() > 0 else 1
    leading_shape = ("frames",) if frames.dim() == 4 else ("batch", steps)
    check_shape("frames", frames, *leading_shape, scales, sensor_count, sensor_count)
    if frames.dim() == 4:
        if frames.shape[0] < steps:
            raise ValueError(f"frames must hold at least {steps} frames, not {frames.shape[0]}")
        if needs_gradients(frames, *parameters):
            frames = frames.unfold(0, steps, 1).movedim(-1, 1)
            check_size("the windows of frames", frames.shape)

    def run_network(chunk: Tensor, window_count: int) -> Tensor:
        shape = (window_count, scales, sensor_count, sensor_count)
        training = chunk.dim() == 5  # In training mode, the windows share no frames.
        options = (steps, width)
        return run_layer(
            OperationKind.NETWORK, chunk, parameters, shape, options, backend, training
        )

    if frames.dim() == 5:
        return run_network(frames, frames.shape[0])
    windows_per_chunk = max(
        _MAX_SCORING_CHUNK_SIZE[frames.is_cuda] // (sensor_count * sensor_count * width), 2 * steps
    )
    start_indices = range(0, frames.shape[0] - steps + 1, windows_per_chunk)
    chunks = (frames[start : start + windows_per_chunk + steps - 1] for start in start_indices)
    results = [run_network(chunk, chunk.shape[0] - steps + 1) for chunk in chunks]
    return results[0] if len(results) == 1 else torch.cat(results)
