"""Writes the simulated suites, in the layout that suites.py reads."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from .runner import MscredRunner


def write_manifest(directory: Path, file_names: list[str], training_row_count: int) -> None:
    lines = [f"{name},{training_row_count}\n" for name in file_names]
    (directory / "manifest.csv").write_text("file,train_rows\n" + "".join(lines))


def write_sinusoid_suite(directory: Path, _mscred: MscredRunner) -> None:
    """The signals of Zhang et al.: sin or cos of (t - t0) / omega, plus Gaussian noise.

    Each fault holds three sensors near 0.7, which is within their normal range.
    """
    sensor_count, training_row_count, fault_count = 30, 10_000, 10
    slot_length = training_row_count // fault_count
    names = np.array([f"s{sensor}" for sensor in range(sensor_count)])
    times = np.arange(2 * training_row_count)[:, np.newaxis]
    file_names = [f"seed-{seed}.csv" for seed in range(3)]
    cause_lines = ["file,first_row,last_row,sensors\n"]
    for seed, file_name in enumerate(file_names):
        # Unlike Generator, RandomState gives the same numbers in every NumPy release.
        random = np.random.RandomState(seed)
        t0, omega = random.uniform(50, 100, sensor_count), random.uniform(40, 50, sensor_count)
        values = np.sin((times - t0) / omega + random.randint(2, size=sensor_count) * np.pi / 2)
        values += random.normal(0, 0.3, values.shape)
        labels = np.zeros(len(times))
        for fault in range(fault_count):
            length = 30 * (1 + fault % 3)
            first = training_row_count + fault * slot_length + random.randint(300, 700)
            sensors = random.choice(sensor_count, 3, replace=False)
            values[first : first + length, sensors] = random.normal(0.7, 0.1, (length, 3))
            labels[first : first + length] = 1
            sensor_list = "|".join(names[sensors])
            cause_lines.append(f"{file_name},{first},{first + length - 1},{sensor_list}\n")
        table, header = np.column_stack([values, labels]), ",".join([*names, "anomaly"])
        np.savetxt(directory / file_name, table, "%.5g", ",", header=header, comments="")
    (directory / "causes.csv").write_text("".join(cause_lines))
    write_manifest(directory, file_names, training_row_count)


def write_switching_pump_suite(directory: Path, mscred: MscredRunner) -> None:
    row_count = 10_080
    file_names = {seed: f"seed-{seed}.csv" for seed in range(1, 6)}
    for seed, file_name in file_names.items():
        options = ["--switching", "--rows", row_count, "--seed", seed]
        mscred.run_command("generate", directory / file_name, *options)
    write_manifest(directory, list(file_names.values()), row_count // 2)


SIMULATED_SUITES: dict[str, Callable[[Path, MscredRunner], None]] = {
    "sinusoids": write_sinusoid_suite,
    "switching-pumps": write_switching_pump_suite,
}
