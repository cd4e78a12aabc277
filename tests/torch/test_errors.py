from collections.abc import Callable

import mscred
import pytest
import torch
from torch import ones

X, WEIGHT = ones(2, 3, 5, 5), ones(4, 3, 3, 3)
LSTM = mscred.AttentionConvLstm(3)
MODEL = mscred.Mscred(width=2)

INVALID_CALLS: dict[str, Callable[[], object]] = {
    "x must have dtype torch.float32, not torch.float64": lambda: mscred.conv2d(X.double(), WEIGHT),
    "weight must have dtype": lambda: mscred.conv2d(X, WEIGHT.half()),
    "series must have dtype": lambda: mscred.signatures(ones(99, 3, dtype=torch.int32)),
    "layout": lambda: mscred.conv2d(X.to_sparse(), WEIGHT),
    "weight is on device meta, but x is on cpu": lambda: mscred.conv2d(X, WEIGHT.to("meta")),
    "does not support x on device cpu": lambda: mscred.conv2d(X, WEIGHT, backend="cuda-shared"),
    "backend must be one of": lambda: mscred.conv2d(X, WEIGHT, backend="fast"),
    "x must have shape": lambda: mscred.conv2d(X[0], WEIGHT),
    "x must have 1 to": lambda: mscred.conv2d(X[:0], WEIGHT),
    "elements, not shape": lambda: mscred.conv2d(ones(()).expand(2**29, 3, 5, 5), WEIGHT),
    "weight must have shape .out channels, 3": lambda: mscred.conv2d(X, WEIGHT[:, :2]),
    "weight must have shape .4, 3, 3, 3": lambda: mscred.conv2d(X, WEIGHT[..., :2]),
    "kernel size": lambda: mscred.conv2d(X, ones(1, 3, 16, 16)),
    "stride must be from": lambda: mscred.conv2d(X, WEIGHT, 0),
    "output_size": lambda: mscred.conv_transpose2d(X, ones(3, 1, 2, 2), 2, (8, 10)),
    "input_weight must have shape": lambda: LSTM(ones(1, 2, 4, 3, 3)),
    "steps of x": lambda: LSTM(ones(1, 17, 3, 2, 2)),
    "frames must have shape .batch, 5, 3": lambda: MODEL(ones(1, 4, 3, 6, 6)),
    "frames must have shape .frames, 3, 7, 7": lambda: MODEL(ones(5, 3, 6, 7)),
    "at least 5 frames": lambda: MODEL(ones(4, 3, 6, 6)),
    "parameters must be": lambda: torch.ops.mscred.network(X, [WEIGHT], 2),
    "at least 60 rows": lambda: mscred.signatures(ones(59, 3)),
    "series must have shape": lambda: mscred.signatures(ones(99)),
    "increasing": lambda: mscred.signatures(ones(99, 3), (5, 5)),
    "number of lengths": lambda: mscred.signatures(ones(99, 3), range(1, 10)),
    "stride must be positive": lambda: mscred.signatures(ones(99, 3), stride=0),
}


@pytest.mark.parametrize("message", INVALID_CALLS)
def test_error_names_invalid_argument(message: str) -> None:
    with pytest.raises((TypeError, ValueError), match=message):
        INVALID_CALLS[message]()


def test_rejects_parameters_on_another_device(backend: str, device: str) -> None:
    model = mscred.Mscred(width=2, backend=backend).to("meta" if device == "cpu" else "cpu")
    with pytest.raises(ValueError, match="is on device"):
        model(ones(5, 3, 4, 4, device=device))
