"""Compares a function and its gradients with plain PyTorch in float64."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

Function = Callable[..., Tensor]


def compute_relative_error(actual: Tensor, expected: Tensor) -> float:
    assert actual.shape == expected.shape
    expected = expected.detach().cpu().double()
    return float((actual.detach().cpu() - expected).norm() / expected.norm().clamp(min=1e-300))


def compute_output_and_gradients(
    function: Function, inputs: Sequence[Tensor], dy_scale: float
) -> list[Tensor]:
    leaves = [tensor.detach().requires_grad_() for tensor in inputs]
    y = function(*leaves)
    dy = torch.randn(y.shape, generator=torch.Generator().manual_seed(1)) * dy_scale
    return [y, *torch.autograd.grad(y, leaves, dy.to(y), materialize_grads=True)]


def assert_parity(
    function: Function,
    reference: Function,
    inputs: Sequence[Tensor],
    backend: str,
    dy_scale: float = 1,
) -> None:
    """The relative tolerance is 1e-4 or, for cuda-fused, the error of PyTorch's bfloat16."""
    float64_results = compute_output_and_gradients(
        reference, [tensor.cpu().double() for tensor in inputs], dy_scale
    )
    tolerances = [1e-4] * len(float64_results)
    if backend == "cuda-fused":
        # With AVX-512, oneDNN's bfloat16 weight gradient of a 1 x 1 map is not reproducible.
        with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None, fp32_precision=None):
            bfloat16_results = compute_output_and_gradients(
                reference, [tensor.cpu().bfloat16() for tensor in inputs], dy_scale
            )
        tolerances = list(map(compute_relative_error, bfloat16_results, float64_results))
    errors = list(
        map(
            compute_relative_error,
            compute_output_and_gradients(function, inputs, dy_scale),
            float64_results,
        )
    )
    with torch.no_grad():
        errors.append(compute_relative_error(function(*inputs), float64_results[0]))
    for index, (error, tolerance) in enumerate(
        zip(errors, [*tolerances, tolerances[0]], strict=True)
    ):
        assert error <= tolerance, f"result {index}: error {error:.3g} exceeds {tolerance:.3g}"
