"""Reads a suite of labelled series. docs/detection-quality.md specifies the directory layout."""

import csv
import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

LABEL_COLUMN_NAMES = ("anomaly", "label")


@dataclass(frozen=True)
class SensorRange:
    """Rows `first_row` to `last_row`, both included, and the sensors attributed to them."""

    first_row: int
    last_row: int
    sensors: list[str]

    @classmethod
    def parse_record(cls, record: dict[str, str]) -> "SensorRange":
        """Parses a line of a suite's causes.csv, or of the events table of `mscred detect`."""
        return cls(int(record["first_row"]), int(record["last_row"]), record["sensors"].split("|"))


@dataclass(frozen=True)
class LabelledSeries:
    data_path: Path  # Every row, without labels.
    training_path: Path  # The training rows alone. Series with equal training rows share it.
    training_row_count: int
    labels: NDArray[np.bool_]  # [rows]: True for an anomalous row.
    causes: list[SensorRange]


def read_records(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def split_labels(path: Path) -> tuple[list[str], NDArray[np.bool_]]:
    """Returns the file's lines without the label column and later columns, and the labels."""
    header, *rows = filter(None, path.read_text(encoding="utf-8-sig").splitlines())
    delimiter = ";" if ";" in header else ","
    names = next(csv.reader([header], delimiter=delimiter))
    label_index = next((i for i, name in enumerate(names) if name in LABEL_COLUMN_NAMES), None)
    if not label_index:
        raise ValueError(f"{path}: expected a column `anomaly` or `label` after the sensors")
    fields = [line.rsplit(delimiter, len(names) - label_index) for line in (header, *rows)]
    return [row[0] + "\n" for row in fields], np.array([float(row[1]) > 0 for row in fields[1:]])


def load_suite(directory: Path, output_directory: Path) -> list[LabelledSeries]:
    """Writes the unlabelled files that mscred will read into the new `output_directory`."""
    causes_path = directory / "causes.csv"
    causes = read_records(causes_path) if causes_path.exists() else []
    output_directory.mkdir(parents=True)
    suite = []
    for index, record in enumerate(read_records(directory / "manifest.csv")):
        path, training_row_count = directory / record["file"], int(record["train_rows"])
        lines, labels = split_labels(path)
        if not 0 < training_row_count < len(labels):
            raise ValueError(
                f"{path}: train_rows is {training_row_count}; expected 1 to {len(labels) - 1}"
            )
        training_bytes = "".join(lines[: 1 + training_row_count]).encode()
        series = LabelledSeries(
            data_path=output_directory / f"{index}-{path.name}",
            training_path=output_directory / f"{hashlib.sha256(training_bytes).hexdigest()}.csv",
            training_row_count=training_row_count,
            labels=labels,
            causes=[SensorRange.parse_record(c) for c in causes if c["file"] == record["file"]],
        )
        series.data_path.write_text("".join(lines), encoding="utf-8")
        series.training_path.write_bytes(training_bytes)
        suite.append(series)
    return suite
