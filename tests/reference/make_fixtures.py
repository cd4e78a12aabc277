"""Writes tests/network/fixtures: PyTorch's results for a few small networks.

Weights and series come from `generate_noise`, so only results are stored: the float64 values, and
the relative error of bfloat16.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from plain_mscred import PlainMscred, compute_signatures
from torch import Tensor

ROW_COUNT = 200
ITERATION_COUNT = 20
LEARNING_RATE = 1e-3
# Every n-th value of a long array is stored, with n odd so that every channel is sampled.
SAMPLE_COUNT = 48


@dataclass(frozen=True)
class Case:
    sensors: int
    width: int
    batch: int
    lengths: tuple[int, ...] = (10, 30, 60)
    steps: int = 5
    stride: int = 10
    correlation: bool = False
    selu_output: bool = True


CASES = {
    "one_sensor": Case(sensors=1, width=8, batch=4),
    "odd_width": Case(sensors=5, width=3, batch=2, lengths=(7,), steps=2, stride=3),
    "width_8": Case(sensors=11, width=8, batch=3),
    "width_16": Case(10, 16, 2, (4, 16), steps=3, stride=4, correlation=True, selu_output=False),
    "width_32": Case(sensors=9, width=32, batch=2),
}


def generate_noise(count: int, seed: int, amplitude: float) -> Tensor:
    """Returns the same values as the noise generator of the C++ reference."""
    bits = np.arange(count, dtype=np.uint32) + np.uint32(seed * 0x9E3779B9 % 2**32)
    bits = (bits ^ (bits >> 16)) * np.uint32(0x7FEB352D)
    bits = (bits ^ (bits >> 15)) * np.uint32(0x846CA68B)
    return torch.from_numpy(((bits >> 8).astype(np.float32) / 2**23 - 1) * np.float32(amplitude))


def permute_to_engine_layout(parameter: Tensor) -> Tensor:
    return parameter.permute(2, 3, 1, 0) if parameter.dim() == 4 else parameter


def compute_amplitude(parameter: Tensor) -> float:
    """Returns the Glorot bound, rounded so that JSON and float32 represent it exactly."""
    if parameter.dim() == 1:
        return 0.125
    fans = (parameter.shape[0] + parameter.shape[1]) * parameter[0, 0].numel()
    return round(1024 * float(np.sqrt(6 / fans))) / 1024


def list_window_end_rows(case: Case) -> list[list[int]]:
    first_end_row = case.lengths[-1] + (case.steps - 1) * case.stride - 1
    rows = first_end_row + 37 * torch.arange(ITERATION_COUNT * case.batch) % (
        ROW_COUNT - first_end_row
    )
    return [sorted(batch) for batch in rows.view(ITERATION_COUNT, -1).tolist()]


def build_model(case: Case) -> PlainMscred:
    model = PlainMscred(len(case.lengths), case.steps, case.width, case.selu_output)
    for seed, parameter in enumerate(model.parameters(), start=1):
        view = permute_to_engine_layout(parameter.detach())
        view.copy_(
            generate_noise(view.numel(), seed, compute_amplitude(parameter)).view(view.shape)
        )
    return model


def train_model(case: Case, bfloat16: bool) -> dict[str, Tensor]:
    """Returns the first batch's output and gradients, and the loss before each Adam step."""
    dtype = torch.float32 if bfloat16 else torch.float64
    model = build_model(case).to(dtype)
    series = generate_noise(ROW_COUNT * case.sensors, 0, 1.5).view(ROW_COUNT, -1).to(dtype) + 0.5
    adam = torch.optim.Adam(model.parameters(), LEARNING_RATE)
    results: dict[str, Tensor] = {}
    losses = []
    for windows in list_window_end_rows(case):
        row_offsets = case.stride * torch.arange(case.steps - 1, -1, -1)
        end_rows = (torch.tensor(windows) - row_offsets[:, None]).flatten()
        frames = compute_signatures(series, end_rows, case.lengths, case.correlation)
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            output = model(frames).to(dtype)
        loss = (output - frames[-case.batch :]).square().mean()
        adam.zero_grad()
        loss.backward()
        if not results:
            results["output"] = output.detach().permute(0, 2, 3, 1).flatten()
            for name, parameter in model.named_parameters():
                assert parameter.grad is not None
                results[name] = permute_to_engine_layout(parameter.grad).flatten().clone()
        losses.append(loss.detach())
        adam.step()
    return results | {"losses": torch.stack(losses)}


def summarise_result(float64_result: Tensor, bfloat16_result: Tensor) -> dict[str, object]:
    sample_stride = len(float64_result) // SAMPLE_COUNT | 1
    return {
        "every": sample_stride,
        "samples": [float(f"{value:.9g}") for value in float64_result[::sample_stride].tolist()],
        "norm": float(f"{float64_result.norm():.9g}"),
        "bfloat16_error": float(
            f"{(bfloat16_result - float64_result).norm() / float64_result.norm():.3g}"
        ),
    }


def main() -> None:
    for name, case in CASES.items():
        float64_result = train_model(case, bfloat16=False)
        bfloat16_result = train_model(case, bfloat16=True)
        arrays = {
            key: summarise_result(float64_result[key], bfloat16_result[key])
            for key in float64_result
        }
        for seed, (key, parameter) in enumerate(build_model(case).named_parameters(), start=1):
            arrays[key] |= {"seed": seed, "amplitude": compute_amplitude(parameter)}
        training_settings = {
            "rows": ROW_COUNT,
            "learning_rate": LEARNING_RATE,
            "windows": list_window_end_rows(case),
        }
        entries = asdict(case) | training_settings | arrays
        lines = ",\n".join(f'"{key}": {json.dumps(value)}' for key, value in entries.items())
        (Path(__file__).parents[1] / f"network/fixtures/{name}.json").write_text(
            f"{{\n{lines}\n}}\n"
        )


if __name__ == "__main__":
    main()
