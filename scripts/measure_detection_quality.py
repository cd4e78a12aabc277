#!/usr/bin/env python3
"""Measures detection quality, and prints the table of docs/detection-quality.md.

Each subdirectory of DIRECTORY that contains manifest.csv is a suite:

    manifest.csv  file,train_rows: each series, and how many of its first rows are trained on
    *.csv         the series, with a column `anomaly` or `label` (0 or 1) after the sensors
    causes.csv    file,first_row,last_row,sensors: the sensors of each fault (optional)

The simulated suites `sinusoids` and `switching-pumps` are generated, and need no DIRECTORY.
The script needs NumPy.
"""

import argparse
import os
import shlex
import sys
import tempfile
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

from detection_quality.metrics import compute_suite_metrics
from detection_quality.runner import MscredRunner, Variant
from detection_quality.simulation import SIMULATED_SUITES
from detection_quality.suites import LabelledSeries, load_suite
from detection_quality.table import format_header, format_row

CORE_COUNT = len(os.sched_getaffinity(0))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("directory", nargs="?", type=Path, metavar="DIRECTORY")
    parser.add_argument("--suites", nargs="+", metavar="NAME", help="default: all")
    parser.add_argument("--mscred", type=shlex.split, default="build/bin/mscred", metavar="COMMAND")
    parser.add_argument("--backend", default="cpu", help="default: cpu")
    parser.add_argument("--jobs", type=int, default=CORE_COUNT, help="concurrent mscred processes")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2], help="default: 0 1 2")
    parser.add_argument(
        "--train-options",
        type=shlex.split,
        default="",
        metavar="OPTIONS",
        help='for `mscred train`, such as "--preset paper"',
    )
    parser.add_argument("--skip-ablation", action="store_true", help="omit the separate scores")
    arguments = parser.parse_args()

    if arguments.jobs < 1:
        parser.error(f"--jobs is {arguments.jobs}; expected at least 1")
    stored_names = []
    if arguments.directory:
        stored_names = sorted(p.parent.name for p in arguments.directory.glob("*/manifest.csv"))
        if not stored_names:
            parser.error(f"no subdirectory of {arguments.directory} contains manifest.csv")
    if reserved_names := set(stored_names) & set(SIMULATED_SUITES):
        parser.error(f"the name of a simulated suite is reserved: {', '.join(reserved_names)}")
    names = [*stored_names, *SIMULATED_SUITES]
    arguments.suites = arguments.suites or names
    for name in arguments.suites:
        if name not in names:
            parser.error(f"unknown suite {name}; expected one of {', '.join(names)}")
    return arguments


def list_table_rows(arguments: argparse.Namespace) -> dict[str, tuple[str, list[Variant]]]:
    """Returns the score column and the variants for each value of the table's column "Score"."""
    options = arguments.train_options
    seeds = sorted(set(arguments.seeds))
    trained = [Variant(f"seed-{seed}", (*options, "--seed", str(seed))) for seed in seeds]
    rows = {"both": ("score", trained)}
    if not arguments.skip_ablation:
        untrained = [Variant("ablation", (*options, "--epochs", "0"))]
        rows["deviation"] = ("deviation_score", trained)
        rows["signature"] = ("signature_score", trained)
        rows["signature, no network"] = ("signature_score", untrained)
    return rows


def prepare_suite(
    name: str, directory: Path, temporary_directory: Path, mscred: MscredRunner
) -> list[LabelledSeries]:
    if name in SIMULATED_SUITES:
        directory = temporary_directory / "simulated"
        (directory / name).mkdir(parents=True)
        SIMULATED_SUITES[name](directory / name, mscred)
    return load_suite(directory / name, temporary_directory / "runs" / name)


def print_table(
    arguments: argparse.Namespace, temporary_directory: Path, executor: Executor
) -> None:
    thread_count = max(CORE_COUNT // arguments.jobs, 1)
    mscred = MscredRunner(
        arguments.mscred, ["--backend", arguments.backend, "--threads", str(thread_count)]
    )
    table_rows = list_table_rows(arguments)
    all_variants = dict.fromkeys(variant for _, group in table_rows.values() for variant in group)

    suites, trainings = {}, []
    for name in dict.fromkeys(arguments.suites):
        suites[name] = prepare_suite(name, arguments.directory, temporary_directory, mscred)
        for path in dict.fromkeys(series.training_path for series in suites[name]):
            trainings += [executor.submit(mscred.train_model, path, v) for v in all_variants]
    for training in trainings:
        training.result()

    detections = {
        (name, variant): [executor.submit(mscred.detect_anomalies, s, variant) for s in suite]
        for name, suite in suites.items()
        for variant in all_variants
    }
    print(format_header())
    for name in suites:
        for score_name, (column, group) in table_rows.items():
            runs = [
                compute_suite_metrics([f.result()[column] for f in detections[name, variant]])
                for variant in group
            ]
            print(format_row(name, score_name, runs), flush=True)


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as temporary_directory:
        executor = ThreadPoolExecutor(arguments.jobs)
        try:
            print_table(arguments, Path(temporary_directory), executor)
        except (OSError, ValueError) as error:
            sys.exit(str(error))
        finally:
            executor.shutdown(cancel_futures=True)


if __name__ == "__main__":
    main()
