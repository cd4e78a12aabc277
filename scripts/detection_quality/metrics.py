"""Computes the figures that docs/detection-quality.md defines. An undefined figure is NaN."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .suites import SensorRange

# An alarm matches a fault from this many rows before its start, to this many rows after its end.
EARLY_TOLERANCE_ROWS = 10
LATE_TOLERANCE_ROWS = 60


@dataclass(frozen=True)
class SeriesResult:
    """The arrays cover the rows after the training rows. The ranges count the file's rows."""

    labels: NDArray[np.bool_]
    scores: NDArray[np.float64]  # -inf for a row without a score.
    alarms: NDArray[np.bool_]
    causes: Sequence[SensorRange] = ()
    events: Sequence[SensorRange] = ()  # Their sensors are ranked by contribution.


def compute_ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else math.nan


def compute_mean(values: Sequence[float]) -> float:
    return compute_ratio(sum(values), len(values))


def compute_average_precision(labels: NDArray[np.bool_], scores: NDArray[np.float64]) -> float:
    """Returns the mean, over the anomalous rows, of the precision at that row's score."""
    thresholds = np.sort(scores[labels])
    true_positives = len(thresholds) - np.searchsorted(thresholds, thresholds)
    positives = len(scores) - np.searchsorted(np.sort(scores), thresholds)
    return float(np.mean(true_positives / positives))


def find_runs(mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Returns [runs, 2]: the first index and the exclusive end of each run of True."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def match_alarms_to_faults(result: SeriesResult) -> NDArray[np.bool_]:
    """Returns [faults, runs of alarms], with True where the two overlap within the tolerances."""
    faults, alarms = find_runs(result.labels), find_runs(result.alarms)
    starts_in_time = alarms[:, 0] < faults[:, 1:] + LATE_TOLERANCE_ROWS
    ends_in_time = alarms[:, 1] > faults[:, :1] - EARLY_TOLERANCE_ROWS
    return np.asarray(starts_in_time & ends_in_time)


def compute_row_metrics(results: Sequence[SeriesResult]) -> dict[str, float]:
    labels = np.concatenate([result.labels for result in results])
    alarms = np.concatenate([result.alarms for result in results])
    true_positives, false_positives = int(alarms[labels].sum()), int(alarms[~labels].sum())
    return {
        "row_f1": compute_ratio(2 * true_positives, int(labels.sum() + alarms.sum())),
        "row_recall": compute_ratio(true_positives, int(labels.sum())),
        "false_alarm_rate": compute_ratio(false_positives, int((~labels).sum())),
        "average_precision": compute_mean(
            [compute_average_precision(r.labels, r.scores) for r in results if r.labels.any()]
        ),
    }


def compute_event_metrics(results: Sequence[SeriesResult]) -> dict[str, float]:
    matches = [match_alarms_to_faults(result) for result in results]
    fault_count = sum(len(match) for match in matches)
    detected_count = sum(int(np.sum(match.any(axis=1))) for match in matches)
    false_event_count = sum(int(np.sum(~match.any(axis=0))) for match in matches)
    return {
        "fault_count": fault_count,
        "detected_fault_count": detected_count,
        "false_event_count": false_event_count,
        "event_f1": compute_ratio(
            2 * detected_count, detected_count + fault_count + false_event_count
        ),
    }


def compute_cause_metrics(results: Sequence[SeriesResult]) -> dict[str, float]:
    """Compares each cause's k sensors with the top k of the event that overlaps it most."""
    hit_rates, chance_rates = [], []
    for result in results:
        for cause in result.causes:
            last_row = cause.last_row + LATE_TOLERANCE_ROWS
            overlaps = [
                min(last_row, event.last_row) - max(cause.first_row, event.first_row) + 1
                for event in result.events
            ]
            if max(overlaps, default=0) <= 0:
                continue
            ranking = result.events[int(np.argmax(overlaps))].sensors
            k = len(cause.sensors)
            hit_rates.append(sum(sensor in cause.sensors for sensor in ranking[:k]) / k)
            chance_rates.append(k / len(ranking))
    return {"hit_rate": compute_mean(hit_rates), "chance_hit_rate": compute_mean(chance_rates)}


def compute_detection_rate(results: Sequence[SeriesResult]) -> float:
    """Returns the mean recall at the score that 1% of the fault-free series' rows exceed."""
    # The first rows are omitted, because their windows include the end of the training rows.
    normal_scores = [r.scores[LATE_TOLERANCE_ROWS:] for r in results if not r.labels.any()]
    if sum(map(len, normal_scores)) == 0:
        return math.nan
    threshold = np.quantile(np.concatenate(normal_scores), 0.99, method="weibull")
    return compute_mean(
        [float(np.mean(r.scores[r.labels] > threshold)) for r in results if r.labels.any()]
    )


def compute_suite_metrics(results: Sequence[SeriesResult]) -> dict[str, float]:
    return {
        **compute_row_metrics(results),
        **compute_event_metrics(results),
        **compute_cause_metrics(results),
        "detection_rate": compute_detection_rate(results),
    }
