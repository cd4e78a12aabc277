"""The forward and backward operators that implement every layer and the whole network.

Feature maps have shape [images, height, width, channels]. The callers have validated the shapes.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from mscred._native import OperationKind, Plan, get_cached_plan, get_engine

_ALIGNMENT_BYTES = 64


def _get_plan(
    x: Tensor, shape: Sequence[int], kind: int, options: Sequence[int], backend: str, training: bool
) -> Plan:
    # int() makes torch.compile specialise on the sizes, which determine the saved state's size.
    request = tuple(int(value) for value in (kind, training, *x.shape, *shape, *options))
    return get_cached_plan(get_engine(backend, x.device), request)


def _make_contiguous_and_aligned(tensor: Tensor) -> Tensor:
    tensor = tensor.contiguous()
    return tensor.clone() if tensor.data_ptr() % _ALIGNMENT_BYTES else tensor


def _compute_gradient_scale(dy: Tensor) -> Tensor:
    """Returns the power of two that scales max |dy| into [4, 8).

    In float16, that avoids both the overflow of sums and the underflow of small values.
    """
    exponent = torch.frexp(torch.linalg.vector_norm(dy, torch.inf)).exponent
    return torch.exp2(3 - exponent.clamp(min=-100))


def _set_owner_plan(saved: Tensor, plan: Plan | None) -> None:
    saved.untyped_storage().mscred_plan = plan  # type: ignore[attr-defined]


def _is_saved_state_valid(saved: Tensor, plan: Plan) -> bool:
    """False after a backward pass has overwritten `saved`, or the thread count has changed."""
    owner_plan = getattr(saved.untyped_storage(), "mscred_plan", plan)  # Unset on a copy.
    return owner_plan is plan and len(saved) == plan.saved_byte_count


def _run_forward(
    plan: Plan, x: Tensor, parameters: Sequence[Tensor], shape: Sequence[int]
) -> tuple[Tensor, Tensor]:
    y, saved = x.new_empty(shape), x.new_empty(plan.saved_byte_count, dtype=torch.uint8)
    plan.run([parameter.contiguous() for parameter in parameters], x=x, y=y, saved=saved)
    _set_owner_plan(saved, plan)
    return y, saved


@torch.library.custom_op("mscred::_layer", mutates_args=(), device_types=("cpu", "cuda"))
def _layer(
    x: Tensor,
    parameters: Sequence[Tensor],
    shape: Sequence[int],
    kind: int,
    options: Sequence[int],
    backend: str,
    training: bool,
) -> tuple[Tensor, Tensor]:
    plan = _get_plan(x, shape, kind, options, backend, training)
    return _run_forward(plan, _make_contiguous_and_aligned(x), parameters, shape)


@_layer.register_fake
def _(x: Tensor, parameters: object, shape: Sequence[int], *settings: Any) -> tuple[Tensor, Tensor]:
    saved_byte_count = (
        0 if x.device.type == "meta" else _get_plan(x, shape, *settings).saved_byte_count
    )
    return x.new_empty(shape), x.new_empty(saved_byte_count, dtype=torch.uint8)


def _allocate_gradients(
    x: Tensor, parameters: Sequence[Tensor], needs_input_gradient: bool
) -> list[Tensor]:
    shapes = [
        x.shape if needs_input_gradient else (0,),
        *(parameter.shape for parameter in parameters),
    ]
    return [x.new_empty(shape) for shape in shapes]


@torch.library.custom_op("mscred::_layer_backward", mutates_args=(), device_types=("cpu", "cuda"))
def _layer_backward(
    x: Tensor,
    parameters: Sequence[Tensor],
    saved: Tensor | None,
    dy: Tensor,
    kind: int,
    options: Sequence[int],
    backend: str,
    needs_input_gradient: bool,
) -> list[Tensor]:
    plan = _get_plan(x, dy.shape, kind, options, backend, True)
    x = _make_contiguous_and_aligned(x)
    if saved is None or not _is_saved_state_valid(saved, plan):
        _, saved = _run_forward(plan, x, parameters, dy.shape)
    _set_owner_plan(saved, None)

    scale = _compute_gradient_scale(dy) if plan.engine.name == "cuda-fused" else None
    dy = _make_contiguous_and_aligned(dy if scale is None else dy * scale)
    gradients = _allocate_gradients(x, parameters, needs_input_gradient)
    plan.run(gradients[1:], x=x, saved=_make_contiguous_and_aligned(saved), dy=dy, dx=gradients[0])
    if scale is not None:
        torch._foreach_mul_(
            gradients if needs_input_gradient else gradients[1:], scale.reciprocal()
        )
    return gradients


_layer_backward.register_fake(
    lambda x, parameters, *arguments: _allocate_gradients(x, parameters, arguments[-1])
)


class _LayerFunction(torch.autograd.Function):
    """Replaces register_autograd, whose handling of a list of tensors slows eager mode."""

    @staticmethod
    def forward(ctx: Any, settings: tuple[Any, ...], x: Tensor, *parameters: Tensor) -> Tensor:
        y: Tensor
        y, saved = _layer(x, parameters, *settings)
        _, *ctx.settings, training = settings
        ctx.save_for_backward(x, saved if training else None, *parameters)
        return y

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        x, saved, *parameters = ctx.saved_tensors
        needs_input_gradient = ctx.needs_input_grad[1] or ctx.settings[0] == OperationKind.LSTM
        dx, *gradients = _layer_backward(
            x, parameters, saved, dy, *ctx.settings, needs_input_gradient
        )
        return None, dx if needs_input_gradient else None, *gradients


def needs_gradients(*tensors: Tensor) -> bool:
    return torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)


def run_layer(
    kind: OperationKind,
    x: Tensor,
    parameters: Sequence[Tensor],
    shape: Sequence[int],
    options: tuple[int, int],
    backend: str,
    training: bool,
) -> Tensor:
    """`x` and `shape` are channels-first. An input [batch, steps, ...] is made time-major."""
    maps = x.movedim(-3, -1)
    if x.dim() == 5:
        maps = maps.transpose(0, 1).flatten(0, 1)
    images, channels, height, width = shape
    settings = ((images, height, width, channels), kind.value, options, backend, training)
    y: Tensor = _LayerFunction.apply(settings, maps, *parameters)
    return y.permute(0, 3, 1, 2)
