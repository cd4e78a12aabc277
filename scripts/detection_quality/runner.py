"""Runs the mscred command line on labelled series."""

import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .metrics import SeriesResult
from .suites import LabelledSeries, SensorRange, read_records


def parse_scores(records: list[dict[str, str]], column: str) -> NDArray[np.float64]:
    return np.array([float(record[column] or "-inf") for record in records])


def evaluate_score_alone(
    records: list[dict[str, str]], column: str, labels: NDArray[np.bool_]
) -> SeriesResult:
    """Returns the result in which a row is in alarm if `column` exceeds the threshold."""
    scores = parse_scores(records, column)
    return SeriesResult(labels, scores, scores > parse_scores(records, "threshold"))


@dataclass(frozen=True)
class Variant:
    """One way to train. `name` distinguishes its files from those of other variants."""

    name: str
    training_options: tuple[str, ...]

    def get_model_path(self, training_path: Path) -> Path:
        return training_path.with_suffix(f".{self.name}.h5")


@dataclass(frozen=True)
class MscredRunner:
    command: list[str]
    compute_options: list[str]  # Passed to both `train` and `detect`.

    def run_command(self, *arguments: object) -> None:
        command = [*self.command, *map(str, arguments)]
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        if process.returncode != 0:
            raise ChildProcessError(
                f"{shlex.join(command)} exited with status {process.returncode}:\n{process.stderr}"
            )

    def train_model(self, training_path: Path, variant: Variant) -> None:
        model_path = variant.get_model_path(training_path)
        options = [*variant.training_options, *self.compute_options]
        self.run_command("train", training_path, "--model", model_path, *options)

    def detect_anomalies(self, series: LabelledSeries, variant: Variant) -> dict[str, SeriesResult]:
        """Returns a result for each score column of the scores table."""
        model_path = variant.get_model_path(series.training_path)
        scores_path = series.data_path.with_suffix(f".{variant.name}.scores.csv")
        events_path = series.data_path.with_suffix(f".{variant.name}.events.csv")
        options = ["--scores", scores_path, "--events", events_path, *self.compute_options]
        self.run_command("detect", series.data_path, "--model", model_path, *options)

        records = read_records(scores_path)
        if len(records) != len(series.labels):
            raise ValueError(
                f"{series.data_path.name}: {len(records)} scores; expected {len(series.labels)}, "
                "one for each label"
            )
        test_records = records[series.training_row_count :]
        labels = series.labels[series.training_row_count :]
        combined = SeriesResult(
            labels=labels,
            scores=parse_scores(test_records, "score"),
            alarms=np.array([record["anomaly"] == "1" for record in test_records]),
            causes=series.causes,
            events=[SensorRange.parse_record(record) for record in read_records(events_path)],
        )
        return {"score": combined} | {
            column: evaluate_score_alone(test_records, column, labels)
            for column in ("signature_score", "deviation_score")
        }
