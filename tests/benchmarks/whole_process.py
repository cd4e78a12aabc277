"""Times `mscred run`, `train` and `detect` as whole processes, beside the rate of `mscred bench`.

    python tests/benchmarks/whole_process.py --backend cuda-fused

Loading is the time of a `mscred train` that starts its backend, reads the file and then fails
because it names a sensor that the file lacks. Loading and `detect` are short, so their times are
medians of three runs.
"""

import argparse
import json
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

SIX_MONTH_ROW_COUNT = 263_520
BATCH_SIZE = 32
# This number of normal rows gives the maximum epoch length.
TRAINING_ROW_COUNT = 500_000
ITERATIONS_PER_EPOCH = 500
# The network that `mscred bench` times.
BENCH_NETWORK = ["--steps", "5", "--scales", "10,30,60", "--batch", str(BATCH_SIZE)]


class MscredRunner:
    def __init__(self, command: list[str], backend: str) -> None:
        self.command = command
        self.backend_options = ["--backend", backend]

    def run_command(self, *arguments: object, expected_status: int = 0) -> str:
        command = [*self.command, *map(str, arguments)]
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        if process.returncode != expected_status:
            raise RuntimeError(f"{shlex.join(command)}: {process.stderr}")
        return process.stdout

    def measure_seconds(
        self, *arguments: object, run_count: int = 1, expected_status: int = 0
    ) -> float:
        times = []
        for _ in range(run_count):
            start = time.perf_counter()
            self.run_command(*arguments, expected_status=expected_status)
            times.append(time.perf_counter() - start)
        return statistics.median(times)

    def measure_throughput(self, task: str, sensors: int, width: int) -> float:
        shape = ["--sensors", sensors, "--width", width]
        line = self.run_command("bench", "--task", task, *shape, *self.backend_options, "--json")
        return float(json.loads(line)["windows_per_s"])


def print_throughput(
    name: str, window_count: int, duration: float, loading_seconds: float, bench_rate: float
) -> None:
    rate = window_count / (duration - loading_seconds)
    print(
        f"{name}: {duration:.2f} s, of which {loading_seconds:.2f} s loading; "
        f"{rate:,.0f} windows/s, {rate / bench_rate:.0%} of the bench rate",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--mscred", type=shlex.split, default="build/bin/mscred")
    parser.add_argument("--backend", required=True)
    parser.add_argument("--sensors", type=int, default=30)
    parser.add_argument("--widths", nargs="+", type=int, default=[32, 8])
    parser.add_argument("--rows", type=int, default=2_000_000)
    options = parser.parse_args()
    mscred = MscredRunner(options.mscred, options.backend)

    with tempfile.TemporaryDirectory() as directory:
        data, model, events = (Path(directory, name) for name in ("data.csv", "m.h5", "events.csv"))
        mscred.run_command("generate", data, "--sensors", 40, "--rows", SIX_MONTH_ROW_COUNT)
        run = [
            "run",
            data,
            "--out",
            directory,
            "--train-rows",
            SIX_MONTH_ROW_COUNT // 2,
            *mscred.backend_options,
        ]
        print(f"run, six months of 40 sensors: {mscred.measure_seconds(*run):.2f} s", flush=True)

        shape = ["--sensors", options.sensors, "--rows", options.rows]
        mscred.run_command("generate", data, *shape, "--replace")
        rejected_command = [
            "train",
            data,
            "--model",
            model,
            "--sensors",
            "absent",
            *mscred.backend_options,
        ]
        loading_seconds = mscred.measure_seconds(*rejected_command, run_count=3, expected_status=2)
        for width in options.widths:
            epochs = 400 // width
            train = ["--model", model, "--train-rows", TRAINING_ROW_COUNT, "--epochs", epochs]
            train += [*BENCH_NETWORK, "--width", width, *mscred.backend_options]
            training_seconds = mscred.measure_seconds("train", data, *train)
            detect = ["--model", model, "--events", events, *mscred.backend_options]
            detection_seconds = mscred.measure_seconds("detect", data, *detect, run_count=3)

            bench_rate = mscred.measure_throughput("train", options.sensors, width)
            print_throughput(
                f"train, width {width}",
                epochs * ITERATIONS_PER_EPOCH * BATCH_SIZE,
                training_seconds,
                loading_seconds,
                bench_rate,
            )
            bench_rate = mscred.measure_throughput("score", options.sensors, width)
            print_throughput(
                f"detect, width {width}",
                options.rows,
                detection_seconds,
                loading_seconds,
                bench_rate,
            )


if __name__ == "__main__":
    main()
