"""Training steps, CUDA graph capture and timing for the PyTorch benchmarks."""

import statistics
import time
from collections.abc import Callable

import torch
from torch import Tensor, nn

Step = Callable[[], object]


def make_training_step(model: nn.Module, loss: Callable[[], Tensor], on_gpu: bool) -> Step:
    adam = torch.optim.Adam(model.parameters(), 2e-4, fused=True, capturable=on_gpu)

    def step() -> None:
        adam.zero_grad()
        loss().backward()
        adam.step()

    return step


def capture_cuda_graph(step: Step) -> Step:
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return lambda: (graph.replay(), step)  # `step` owns the tensors that the graph uses.


def measure_milliseconds(step: Step, on_gpu: bool) -> float:
    call_count = 10 if on_gpu else 1
    times = []
    for _ in range(9):
        start = time.perf_counter()
        for _ in range(call_count):
            step()
        if on_gpu:
            torch.cuda.synchronize()
        times.append((time.perf_counter() - start) / call_count)
    return 1e3 * statistics.median(times[2:])
