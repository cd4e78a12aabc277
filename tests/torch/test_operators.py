from collections.abc import Callable
from functools import partial

import mscred
import plain_mscred as reference
import pytest
import torch
from parity import Function, assert_parity, compute_relative_error
from torch import Tensor, nn
from torch.func import functional_call


def make_strided(tensor: Tensor) -> Tensor:
    return torch.stack([tensor, tensor * torch.nan], dim=-1)[..., 0]


def make_channels_last(tensor: Tensor) -> Tensor:
    return tensor.movedim(-3, -1).contiguous().movedim(-1, -3) if tensor.dim() > 2 else tensor


def make_misaligned(tensor: Tensor) -> Tensor:
    tensor = make_channels_last(tensor)
    return (
        tensor.new_empty(tensor.numel() + 1)[1:]
        .as_strided(tensor.shape, tensor.stride())
        .copy_(tensor)
    )


Layout = Callable[[Tensor], Tensor]
layouts = pytest.mark.parametrize(
    "layout", [torch.clone, make_channels_last, make_strided, make_misaligned]
)


def generate_random_tensors(device: str, *shapes: tuple[int, ...]) -> list[Tensor]:
    return [torch.randn(shape).to(device) / 4 for shape in shapes]


def make_functional(module: nn.Module, *arguments: object) -> Function:
    """Returns `module` as a function of its input, followed by its parameters."""
    names = [name for name, _ in module.named_parameters()]
    return lambda x, *values: functional_call(
        module, dict(zip(names, values, strict=True)), (x, *arguments)
    )


@layouts
@pytest.mark.parametrize("correlation", [False, True])
def test_signatures(backend: str, device: str, layout: Layout, correlation: bool) -> None:
    def compute_expected(series: Tensor) -> Tensor:
        end_rows = torch.arange(8, 31, 4)
        return torch.stack(
            [
                reference.compute_signatures(single_series, end_rows, (2, 9), correlation)
                for single_series in series
            ]
        )

    function = partial(mscred.signatures, lengths=(2, 9), stride=4, correlation=correlation)
    series = layout(*generate_random_tensors(device, (2, 31, 5)))
    assert_parity(function, compute_expected, [series], "cpu")
    assert_parity(
        function, lambda single_series: compute_expected(single_series[None])[0], [series[1]], "cpu"
    )


@layouts
@pytest.mark.parametrize(("kernel", "stride"), [(3, 1), (3, 2), (2, 2), (1, 3), (4, 1), (15, 7)])
def test_convolutions(backend: str, device: str, layout: Layout, kernel: int, stride: int) -> None:
    size = (9, 6)
    output_size = [-(-length // stride) for length in size]
    shapes = ((2, 5, *size), (2, 8, *output_size), (8, 5, kernel, kernel))
    conv_input, conv_output, weight = map(layout, generate_random_tensors(device, *shapes))
    assert_parity(
        partial(mscred.conv2d, stride=stride, backend=backend),
        partial(reference.convolve, stride=stride),
        [conv_input, weight],
        backend,
    )
    assert_parity(
        partial(mscred.conv_transpose2d, stride=stride, output_size=size, backend=backend),
        partial(reference.convolve_transposed, stride=stride, size=size),
        [conv_output, weight],
        backend,
    )


@layouts
@pytest.mark.parametrize(("steps", "channels"), [(1, 3), (4, 8)])
def test_lstm(backend: str, device: str, layout: Layout, steps: int, channels: int) -> None:
    module = mscred.AttentionConvLstm(channels, backend)
    shapes = [(3, steps, channels, 5, 4), *(parameter.shape for parameter in module.parameters())]
    expected = make_functional(reference.PlainAttentionConvLstm(channels), steps, 3)
    assert_parity(
        make_functional(module),
        lambda x, *weights: expected(x.transpose(0, 1).flatten(0, 1), *weights),
        [layout(tensor) for tensor in generate_random_tensors(device, *shapes)],
        backend,
    )


@pytest.mark.parametrize("dy_scale", [1, 1e-12, 1e12])
@pytest.mark.parametrize(("sensors", "width", "selu"), [(1, 3, False), (11, 8, True)])
def test_network(
    backend: str, device: str, sensors: int, width: int, selu: bool, dy_scale: float
) -> None:
    model = mscred.Mscred(2, 3, width, selu, backend).to(device)
    expected = make_functional(reference.PlainMscred(2, 3, width, selu))
    windows, frame_sequence = generate_random_tensors(
        device, (4, 3, 2, sensors, sensors), (6, 2, sensors, sensors)
    )
    assert_parity(
        make_functional(model),
        lambda x, *weights: expected(x.transpose(0, 1).flatten(0, 1), *weights),
        [make_strided(windows), *model.parameters()],
        backend,
        dy_scale,
    )
    sliding = make_functional(reference.PlainMscred(2, 3, width, selu), True)
    assert_parity(
        make_functional(model), sliding, [frame_sequence, *model.parameters()], backend, dy_scale
    )


def test_bias_and_default_output_size() -> None:
    transposed_convolution = mscred.ConvTranspose2d(4, 3, 2, stride=2, bias=True)
    convolution = mscred.Conv2d(3, 4, 3, bias=True)
    nn.init.normal_(transposed_convolution.bias), nn.init.normal_(convolution.bias)
    x = torch.randn(2, 4, 3, 5)
    intermediate = nn.functional.conv_transpose2d(
        x, transposed_convolution.weight, transposed_convolution.bias, stride=2
    )
    expected = nn.functional.conv2d(intermediate, convolution.weight, convolution.bias, padding=1)
    assert compute_relative_error(convolution(transposed_convolution(x)), expected) < 1e-4


@pytest.mark.parametrize(
    "name", ["signatures", "conv2d", "conv_transpose2d", "attention_conv_lstm", "network"]
)
def test_opcheck(backend: str, device: str, name: str) -> None:
    def generate_leaf_tensors(*shapes: tuple[int, ...]) -> list[Tensor]:
        return [tensor.requires_grad_() for tensor in generate_random_tensors(device, *shapes)]

    parameters = mscred.Mscred(2, 3, 2).to(device).engine_parameters()
    arguments = {
        "signatures": (*generate_leaf_tensors((2, 20, 3)), [2, 5], 3, True),
        "conv2d": (*generate_leaf_tensors((2, 3, 7, 5), (4, 3, 3, 3)), 2, backend),
        "conv_transpose2d": (
            *generate_leaf_tensors((2, 4, 4, 3), (4, 3, 3, 3)),
            2,
            [7, 5],
            backend,
        ),
        "attention_conv_lstm": (
            *generate_leaf_tensors((2, 3, 2, 4, 5), *[(8, 2, 2, 2)] * 2, (8,)),
            backend,
        ),
        "network": (*generate_leaf_tensors((2, 3, 2, 5, 5)), parameters, 3, backend),
    }
    torch.library.opcheck(getattr(torch.ops.mscred, name).default, arguments[name])
