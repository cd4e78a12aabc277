"""Times one training step through the extension and through plain PyTorch.

PYTHONPATH=tests/reference python tests/benchmarks/torch_step.py --sensors 30
"""

import argparse
import json

import mscred
import torch
from plain_mscred import PlainMscred
from torch import Tensor
from torch_timing import Step, capture_cuda_graph, make_training_step, measure_milliseconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sensors", type=int, default=30)
    parser.add_argument("--width", type=int, default=32)
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--backends", nargs="+", default=mscred.available_backends()[-1:])
    parser.add_argument("--skip-compiled", action="store_true", help="it takes about a minute")
    options = parser.parse_args()
    on_gpu = options.backends[0] != "cpu"
    device = "cuda" if on_gpu else "cpu"
    torch.backends.cudnn.benchmark = True
    windows = mscred.signatures(torch.rand(options.batch, 100, options.sensors, device=device))
    frames = windows.transpose(0, 1).flatten(0, 1).contiguous(memory_format=torch.channels_last)

    def make_extension_step(backend: str) -> Step:
        model = mscred.Mscred(width=options.width, backend=backend).to(device)
        return make_training_step(
            model, lambda: (model(windows) - windows[:, -1]).square().mean(), on_gpu
        )

    def make_reference_step(bfloat16: bool = False, compiled: bool = False) -> Step:
        model = PlainMscred(width=options.width).to(device, memory_format=torch.channels_last)

        def compute_loss() -> Tensor:
            with torch.autocast(device, torch.bfloat16, enabled=bfloat16, cache_enabled=False):
                output = model(frames)
            return (output.float() - frames[-options.batch :]).square().mean()

        return make_training_step(
            model, torch.compile(compute_loss) if compiled else compute_loss, on_gpu
        )

    def print_timing(name: str, step: Step) -> None:
        ms = measure_milliseconds(step, on_gpu)
        rate = round(1e3 * options.batch / ms)
        print(json.dumps({"case": name, "ms": round(ms, 3), "windows_per_s": rate}), flush=True)

    for backend in options.backends:
        print_timing(backend, make_extension_step(backend))
        if on_gpu:
            print_timing(f"{backend}, CUDA graph", capture_cuda_graph(make_extension_step(backend)))
    print_timing("eager PyTorch", make_reference_step())
    if on_gpu:
        print_timing("eager PyTorch, bfloat16", make_reference_step(bfloat16=True))
        if not options.skip_compiled:
            print_timing(
                "compiled PyTorch, bfloat16, CUDA graph",
                capture_cuda_graph(make_reference_step(True, compiled=True)),
            )


if __name__ == "__main__":
    main()
