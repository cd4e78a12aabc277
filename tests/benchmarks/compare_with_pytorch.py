"""Times `mscred bench` and the same network in tuned PyTorch, and prints a Markdown table.

    export PYTHONPATH=tests/reference
    python tests/benchmarks/compare_with_pytorch.py --backend cuda-fused
    python tests/benchmarks/compare_with_pytorch.py --backend cpu --shapes 8:32 30:8

PyTorch runs channels-last and shares each frame's work between consecutive windows. On a GPU it is
compiled and replayed from a CUDA graph, in bfloat16 against cuda-fused and in float32 otherwise.
Its signatures are precomputed, whereas `mscred bench` times their computation too.
"""

import argparse
import json
import shlex
import statistics
import subprocess

import torch
from plain_mscred import PlainMscred
from torch_timing import Step, capture_cuda_graph, make_training_step, measure_milliseconds

SEQUENCE_LENGTH = 5
TRAINING_BATCH_SIZE = 32


def make_pytorch_step(
    task: str, sensor_count: int, width: int, batch_size: int, backend: str
) -> Step:
    device = "cpu" if backend == "cpu" else "cuda"
    use_bfloat16 = backend == "cuda-fused"
    layout = torch.channels_last
    network = PlainMscred(width=width).to(device, memory_format=layout)
    frame_count = (
        batch_size * SEQUENCE_LENGTH if task == "train" else batch_size + SEQUENCE_LENGTH - 1
    )
    frames = torch.rand(frame_count, 3, sensor_count, sensor_count, device=device).to(
        memory_format=layout
    )
    # On a CPU, compiling makes PyTorch slower.
    compile_function = torch.compile(dynamic=False, disable=device == "cpu")

    if task != "train":
        precision = torch.bfloat16 if use_bfloat16 else torch.float32
        network.to(precision).requires_grad_(False)

        @compile_function
        def compute_scores(x: torch.Tensor) -> torch.Tensor:
            residual = network(x.to(precision), sliding=True).float() - x[-batch_size:]
            return residual.square().mean(dim=(1, 2, 3))

        return lambda: compute_scores(frames)

    @compile_function
    def compute_loss(x: torch.Tensor) -> torch.Tensor:
        with torch.autocast(device, torch.bfloat16, enabled=use_bfloat16, cache_enabled=False):
            reconstruction = network(x)
        return torch.nn.functional.mse_loss(reconstruction.float(), x[-batch_size:])

    return make_training_step(network, lambda: compute_loss(frames), device == "cuda")


def measure_pytorch_throughput(task: str, sensor_count: int, width: int, backend: str) -> float:
    """Returns windows per second, from the median of several rounds."""
    on_gpu = backend != "cpu"
    saturating_batch_size = max((921_600 if on_gpu else 14_400) // sensor_count**2, 4)
    batch_size = {"train": TRAINING_BATCH_SIZE, "score": saturating_batch_size, "latency": 1}[task]
    torch.compiler.reset()
    step = make_pytorch_step(task, sensor_count, width, batch_size, backend)
    return (
        1e3
        * batch_size
        / measure_milliseconds(capture_cuda_graph(step) if on_gpu else step, on_gpu)
    )


def measure_mscred_throughput(
    mscred: list[str], task: str, sensor_count: int, width: int, backend: str
) -> float:
    shape = ["--sensors", str(sensor_count), "--width", str(width)]
    command = [*mscred, "bench", "--task", task, *shape, "--backend", backend, "--json"]
    return float(json.loads(subprocess.check_output(command))["windows_per_s"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--mscred", type=shlex.split, default="build/bin/mscred")
    parser.add_argument("--backend", required=True)
    parser.add_argument("--shapes", nargs="+", default=["8:32", "30:32", "128:32", "30:8"])
    parser.add_argument("--tasks", nargs="+", default=["train", "score", "latency"])
    arguments = parser.parse_args()
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = arguments.backend == "cuda-fused"

    print("| Task | Sensors | Width | mscred, windows/s | PyTorch | Ratio |\n" + "|---" * 6 + "|")
    ratios = []
    for shape in arguments.shapes:
        sensor_count, width = map(int, shape.split(":"))
        for task in arguments.tasks:
            pytorch_throughput = measure_pytorch_throughput(
                task, sensor_count, width, arguments.backend
            )
            mscred_throughput = measure_mscred_throughput(
                arguments.mscred, task, sensor_count, width, arguments.backend
            )
            ratios.append(mscred_throughput / pytorch_throughput)
            figures = f"{mscred_throughput:,.0f} | {pytorch_throughput:,.0f} | {ratios[-1]:.2f}"
            print(f"| {task} | {sensor_count} | {width} | {figures} |", flush=True)
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}")


if __name__ == "__main__":
    main()
