"""Under torch.autocast, every operator behaves as if its arguments were converted to float32."""

from contextlib import nullcontext

import mscred
import pytest
import torch
from parity import compute_relative_error
from torch import Tensor, nn

dtypes = pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
layer_names = pytest.mark.parametrize(
    "name", ["Framing", "Conv2d", "ConvTranspose2d", "AttentionConvLstm", "Mscred"]
)


def make_layer_and_input(name, backend, device):
    layer, shape = {
        "Framing": (mscred.Framing((2, 5), 3, correlation=True), (2, 20, 3)),
        "Conv2d": (mscred.Conv2d(3, 4, 3, 2, True, backend), (2, 3, 7, 5)),
        "ConvTranspose2d": (mscred.ConvTranspose2d(3, 4, 3, 2, True, backend), (2, 3, 4, 3)),
        "AttentionConvLstm": (mscred.AttentionConvLstm(2, backend), (2, 3, 2, 4, 5)),
        "Mscred": (mscred.Mscred(2, 3, 2, backend=backend), (2, 3, 2, 5, 5)),
    }[name]
    if isinstance(layer, nn.Module):
        layer.to(device)
    return layer, torch.randn(shape).to(device)


def compute_output_and_gradients(layer, x, forward_context, backward_context) -> list[Tensor]:
    x = x.detach().requires_grad_()
    parameters = list(layer.parameters()) if isinstance(layer, nn.Module) else []
    with forward_context:
        y = layer(x)
    with backward_context:
        return [y, *torch.autograd.grad(y.square().sum(), [x, *parameters])]


@dtypes
@layer_names
@pytest.mark.parametrize("mode", ["eager", "backward_under_autocast", "compiled"])
def test_matches_float32(backend, device, name, dtype, mode):
    torch.compiler.reset()
    layer, x = make_layer_and_input(name, backend, device)
    x = x.to(dtype)
    expected = compute_output_and_gradients(layer, x.float(), nullcontext(), nullcontext())
    expected[1] = expected[1].to(dtype)

    if mode == "compiled":
        layer = torch.compile(layer, backend="aot_eager", fullgraph=True)
    actual = compute_output_and_gradients(
        layer,
        x,
        torch.autocast(device, dtype),
        torch.autocast(device, dtype) if mode == "backward_under_autocast" else nullcontext(),
    )
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


@pytest.mark.parametrize("compiled", [False, True])
def test_follows_pytorch_convolution(backend, device, compiled):
    torch.compiler.reset()
    first, second = nn.Conv2d(3, 4, 3).to(device), mscred.Conv2d(4, 5, 3, backend=backend)
    model = nn.Sequential(first, second.to(device))
    x = torch.randn(2, 3, 8, 8).to(device)
    with torch.autocast(device, torch.bfloat16):
        hidden = first(x)
        actual = (torch.compile(model, fullgraph=True) if compiled else model)(x)
    expected = second(hidden.float())
    assert (hidden.dtype, actual.dtype) == (torch.bfloat16, torch.float32)

    # Inductor may omit an intermediate rounding to bfloat16.
    tolerance = torch.finfo(torch.bfloat16).eps if compiled else 0
    assert compute_relative_error(actual, expected) <= tolerance
    actual_gradient, expected_gradient = (
        torch.autograd.grad(y.square().sum(), first.weight)[0] for y in (actual, expected)
    )
    assert compute_relative_error(actual_gradient, expected_gradient) <= tolerance


@dtypes
def test_converts_16_bit_parameters(backend, device, dtype):
    model, frames = make_layer_and_input("Mscred", backend, device)
    with torch.autocast(device, dtype):
        actual = model.to(dtype)(frames)
    assert torch.equal(actual, model.float()(frames))


def test_rejects_float64():
    with torch.autocast("cpu"), pytest.raises(TypeError, match="not torch.float64"):
        mscred.Conv2d(3, 4, 3)(torch.ones(1, 3, 5, 5, dtype=torch.float64))
