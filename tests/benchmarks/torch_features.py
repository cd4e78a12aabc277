"""Times each feature of the package on the CPU, on a typical input and on one ten times larger.

python tests/benchmarks/torch_features.py
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import mscred
import torch
from torch import Tensor, nn
from torch_timing import Step

SENSOR_COUNT = 20
ROWS_PER_WEEK = 10_080


def make_layer_step(layer: nn.Module, x: Tensor) -> Step:
    return lambda: layer(x).sum().backward()


def make_signatures_step(scale: int, with_gradient: bool) -> Step:
    series = torch.rand(ROWS_PER_WEEK * scale, SENSOR_COUNT, requires_grad=with_gradient)
    if with_gradient:
        return lambda: mscred.signatures(series, correlation=True).sum().backward()
    return lambda: mscred.signatures(series)


def make_scoring_step(frame_count: int, sensor_count: int) -> Step:
    model, frame_sequence = (
        mscred.Mscred(width=8),
        torch.rand(frame_count, 3, sensor_count, sensor_count),
    )
    return torch.no_grad()(lambda: model(frame_sequence))


def make_save_and_load_step(width: int) -> Step:
    model = mscred.Mscred(width=width)

    def step() -> None:
        with tempfile.TemporaryDirectory() as directory:
            mscred.save_weights(model, mscred.Framing(), Path(directory, "weights.h5"))
            mscred.load_model(Path(directory, "weights.h5"))

    return step


def generate_feature_maps(*leading_shape: int) -> Tensor:
    return torch.rand(*leading_shape, SENSOR_COUNT, SENSOR_COUNT)


CASES: dict[str, Callable[[int], Step]] = {
    "`signatures` of a week": lambda n: make_signatures_step(n, False),
    "The same, with its gradient": lambda n: make_signatures_step(n, True),
    "`Conv2d`, forward and backward": lambda n: make_layer_step(
        mscred.Conv2d(8, 16, 3), generate_feature_maps(32 * n, 8)
    ),
    "`ConvTranspose2d`, forward and backward": lambda n: make_layer_step(
        mscred.ConvTranspose2d(8, 16, 3), generate_feature_maps(32 * n, 8)
    ),
    "`AttentionConvLstm`, forward and backward": lambda n: make_layer_step(
        mscred.AttentionConvLstm(8), generate_feature_maps(32 * n, 5, 8)
    ),
    "`Mscred`, forward and backward": lambda n: make_layer_step(
        mscred.Mscred(width=8), generate_feature_maps(32 * n, 5, 3)
    ),
    "`Mscred` scoring a week": lambda n: make_scoring_step(ROWS_PER_WEEK // 10 * n, SENSOR_COUNT),
    "`Mscred` scoring 32 frames, scaling the sensors": lambda n: make_scoring_step(
        32, SENSOR_COUNT * n
    ),
    "`save_weights` and `load_model`, scaling the width": lambda n: make_save_and_load_step(8 * n),
}


def read_process_megabytes(field: str) -> float:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def measure_step(step: Step) -> tuple[float, float]:
    """Returns the minimum of three timings in ms, and the peak memory increase in MB."""
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = read_process_megabytes("VmRSS")
    times = []
    for _ in range(3):
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return 1e3 * min(times), read_process_megabytes("VmHWM") - before


def main() -> None:
    print("| Operation | Typical | Ten times | Memory at ten times |\n|---|---|---|---|")
    for name, make_step in CASES.items():
        (baseline, _), (tenfold, memory) = measure_step(make_step(1)), measure_step(make_step(10))
        print(f"| {name} | {baseline:.1f} ms | {tenfold:,.0f} ms | {memory:,.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
