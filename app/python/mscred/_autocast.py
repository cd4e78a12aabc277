"""Support for torch.autocast. The operators take and return float32, whatever its dtype."""

from functools import partial

import torch
from torch import Tensor


def _convert_to_float32(argument: object) -> object:
    if isinstance(argument, list):
        return [_convert_to_float32(element) for element in argument]
    if isinstance(argument, Tensor) and argument.dtype in (torch.float16, torch.bfloat16):
        return argument.float()
    return argument


def register_float32_autocast(operator_name: str) -> None:
    """Makes autocast convert the operator's float16 and bfloat16 arguments to float32."""
    # torch.library.register_autocast is not used: in PyTorch 2.11, its CUDA rule replaces its CPU
    # rule under torch.compile.
    operator = getattr(torch.ops.mscred, operator_name)

    def run_in_float32(device_type: str, *arguments: object) -> object:
        with torch.autocast(device_type, enabled=False):
            return operator(*map(_convert_to_float32, arguments))

    for device_type, dispatch_key in (("cpu", "AutocastCPU"), ("cuda", "AutocastCUDA")):
        kernel = partial(run_in_float32, device_type)
        torch.library.impl(f"mscred::{operator_name}", dispatch_key, kernel)


def disable_autocast(tensor: Tensor) -> torch.autocast:
    """Returns a context for backward formulas, which torch.compile traces with autocast enabled."""
    return torch.autocast("cuda" if tensor.is_cuda else "cpu", enabled=False)
