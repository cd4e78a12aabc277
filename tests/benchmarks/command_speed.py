"""Times each command on a typical input and on one ten times its size, and prints a table.

    python tests/benchmarks/command_speed.py [FILTER ...]

If filters are given, only cases whose names contain one are run.
The script needs pandas, h5py and openpyxl.
"""

import argparse
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

ROWS_PER_MONTH = 43_200
SENSOR_COUNT = 20
TRAINING_OPTIONS = "--train-rows 2000"
OUTPUT_OPTIONS = "--scores s.csv --events e.csv --json all.json --report report.html --pca"
LOW_THRESHOLD = "--threshold rate:0.3 --merge-rows 0"


class InputFiles:
    """Writes each file when it is first needed, and returns its name."""

    def __init__(self, program: Path, directory: Path, scale: int) -> None:
        self.program, self.directory = program, directory
        self.row_count, self.wide_sensor_count = ROWS_PER_MONTH * scale, 20 * scale
        self.get_cached_file = cache(self._create_file)

    def measure_command(self, command_line: str) -> tuple[float, float]:
        """Returns the duration in seconds and the peak memory in MB."""
        command = ["/usr/bin/time", "-f", "%M", self.program, *shlex.split(command_line)]
        start = time.perf_counter()
        process = subprocess.run(command, cwd=self.directory, capture_output=True, text=True)
        if process.returncode != 0:
            raise RuntimeError(f"{command_line}: {process.stderr}")
        return time.perf_counter() - start, int(process.stderr.split()[-1]) / 1024

    def _create_file(self, command_line: str, name: str) -> str:
        self.measure_command(command_line.format(name))
        return name

    def write_plant_csv(self) -> str:
        return self.get_cached_file(
            f"generate {{}} --sensors {SENSOR_COUNT} --rows {self.row_count}", "plant.csv"
        )

    def write_wide_csv(self) -> str:
        return self.get_cached_file(
            f"generate {{}} --sensors {self.wide_sensor_count} --rows 4000", "wide.csv"
        )

    def train_model(self, data: str) -> str:
        return f"{data} --model " + self.get_cached_file(
            f"train {data} {TRAINING_OPTIONS} --model {{}}", f"{data}.h5"
        )

    def read_table(self) -> pd.DataFrame:
        return pd.read_csv(self.directory / self.write_plant_csv()).drop(columns="label")

    def write_csv(self, name: str, table: pd.DataFrame) -> str:
        table.to_csv(self.directory / name, index=False)
        return name

    def write_csv_with_gaps(self) -> str:
        """Omits 30 of every 300 rows after the normal rows, and 5% of all values."""
        table = self.read_table().set_index("time")
        table = table.mask(np.random.default_rng(0).random(table.shape) < 0.05).reset_index()
        return self.write_csv("gaps.csv", table[(table.index < 2000) | (table.index % 300 < 270)])

    def write_long_csv(self) -> str:
        return self.write_csv("long.csv", self.read_table().melt("time", var_name="tag"))

    def write_shuffled_csv(self) -> str:
        return self.write_csv(
            "shuffled.csv", self.read_table().sample(frac=1.1, replace=True, random_state=0)
        )

    def write_daily_files(self) -> str:
        days = self.read_table().groupby(lambda row: row // 1440)
        return " ".join(self.write_csv(f"day{day}.csv", rows) for day, rows in days)

    def write_workbook(self) -> str:
        self.read_table()[: self.row_count // 10].to_excel(
            self.directory / "plant.xlsx", index=False
        )
        return "plant.xlsx"

    def write_npy(self) -> str:
        np.save(self.directory / "plant.npy", self.read_table().drop(columns="time").to_numpy())
        return "plant.npy"

    def generate_tag_table(self) -> pd.DataFrame:
        values = np.random.default_rng(0).random((500, 80 * self.wide_sensor_count)).round(3)
        return pd.DataFrame(values).add_prefix("tag ")

    def write_hdf5_datasets(self) -> str:
        with h5py.File(self.directory / "tags.h5", "w") as file:
            for name, values in self.generate_tag_table().items():
                file[name] = values
        return "tags.h5"


CASES: dict[str, Callable[[InputFiles], str]] = {
    "`generate`": lambda files: (
        f"generate new.csv --sensors {SENSOR_COUNT} --rows {files.row_count}"
    ),
    "`inspect` CSV": lambda files: f"inspect {files.write_plant_csv()}",
    "`inspect` HDF5": lambda files: (
        "inspect " + files.get_cached_file(f"convert {files.write_plant_csv()} {{}}", "plant.h5")
    ),
    "`inspect` NumPy": lambda files: f"inspect {files.write_npy()}",
    "`inspect` a workbook of a tenth the rows": lambda files: f"inspect {files.write_workbook()}",
    "`inspect` a row for each value": lambda files: f"inspect {files.write_long_csv()}",
    "`inspect` shuffled and repeated rows": lambda files: f"inspect {files.write_shuffled_csv()}",
    "`inspect` a file for each day": lambda files: f"inspect {files.write_daily_files()}",
    "`inspect` 1,600 columns of CSV": lambda files: (
        "inspect " + files.write_csv("tags.csv", files.generate_tag_table())
    ),
    "`inspect` 1,600 HDF5 datasets": lambda files: f"inspect {files.write_hdf5_datasets()}",
    "`convert` to CSV": lambda files: f"convert {files.write_plant_csv()} out.csv",
    "`convert` to HDF5": lambda files: f"convert {files.write_plant_csv()} out.h5",
    "`train`": lambda files: (
        f"train {files.write_plant_csv()} --train-rows {files.row_count // 2} --model new.h5"
    ),
    "`detect`": lambda files: f"detect {files.train_model(files.write_plant_csv())}",
    "`detect`, all outputs": lambda files: (
        f"detect {files.train_model(files.write_plant_csv())} {OUTPUT_OPTIONS}"
    ),
    "`detect`, all outputs, many events": (
        lambda files: (
            f"detect {files.train_model(files.write_plant_csv())} {OUTPUT_OPTIONS} {LOW_THRESHOLD}"
        )
    ),
    "`detect`, all outputs, many gaps": lambda files: (
        f"detect {files.train_model(files.write_csv_with_gaps())} {OUTPUT_OPTIONS}"
    ),
    "`tensors`": lambda files: (
        f"tensors {files.train_model(files.write_plant_csv())} --out tensors.h5"
    ),
    "`train`, scaling the sensors": lambda files: (
        f"train {files.write_wide_csv()} {TRAINING_OPTIONS} --model new.h5"
    ),
    "`detect`, all outputs, scaling the sensors": lambda files: (
        f"detect {files.train_model(files.write_wide_csv())} {OUTPUT_OPTIONS}"
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("filters", nargs="*")
    parser.add_argument("--mscred", type=os.path.abspath, default="build/bin/mscred")
    options = parser.parse_args()
    print("| Command | Typical | Ten times | Peak memory at ten times |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        input_sets = [
            InputFiles(options.mscred, Path(small), 1),
            InputFiles(options.mscred, Path(large), 10),
        ]
        for name, command_line in CASES.items():
            if options.filters and not any(text in name for text in options.filters):
                continue
            (baseline, _), (tenfold, peak_mb) = (
                inputs.measure_command(command_line(inputs)) for inputs in input_sets
            )
            print(
                f"| {name} | {baseline:.2f} s | {tenfold:.2f} s | {peak_mb:,.0f} MB |", flush=True
            )


if __name__ == "__main__":
    main()
