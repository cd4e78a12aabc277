"""Tests the library of scripts/measure_detection_quality.py against values derived by hand."""

import math

import numpy as np
import pytest
from detection_quality import metrics
from detection_quality.metrics import SeriesResult
from detection_quality.runner import evaluate_score_alone
from detection_quality.simulation import write_sinusoid_suite
from detection_quality.suites import SensorRange, load_suite
from detection_quality.table import format_header, format_range, format_row


def make_result(fault_rows=(), alarm_rows=(), **fields):
    rows = np.arange(1000)
    alarms = np.isin(rows, alarm_rows)
    return SeriesResult(
        np.isin(rows, fault_rows), fields.pop("scores", 1.0 * alarms), alarms, **fields
    )


def write_suite(directory, training_row_counts):
    lines = [f"pump.csv,{count}\n" for count in training_row_counts]
    (directory / "manifest.csv").write_text("file,train_rows\n" + "".join(lines))
    (directory / "pump.csv").write_text("a;b;anomaly;changepoint\n1;2;0.0;0\n3;4;0;1\n5;6;1.0;0\n")


def test_average_precision_uses_one_threshold_for_tied_scores():
    labels, scores = np.array([1, 0, 1, 1, 0], bool), np.array([3, 2, 2, -np.inf, 1])
    expected = (1 + 2 / 3 + 3 / 5) / 3
    assert metrics.compute_average_precision(labels, scores) == pytest.approx(expected)


def test_row_metrics_are_pooled_without_point_adjustment():
    results = [make_result(range(100, 200), range(190, 210)), make_result((), range(9))]
    figures = metrics.compute_row_metrics(results)
    assert figures["row_recall"] == 0.1
    assert figures["false_alarm_rate"] == 19 / 1900
    assert figures["row_f1"] == 20 / 129


@pytest.mark.parametrize(("alarm_row", "is_match"), [(89, 0), (90, 1), (259, 1), (260, 0)])
def test_alarm_matches_fault_within_tolerances(alarm_row, is_match):
    figures = metrics.compute_event_metrics([make_result(range(100, 200), [alarm_row])])
    assert figures["detected_fault_count"] == figures["event_f1"] == is_match
    assert figures["false_event_count"] == 1 - is_match


def test_hit_rate_uses_event_with_largest_overlap():
    causes = [SensorRange(100, 199, ["a", "b"]), SensorRange(800, 810, ["c"])]
    events = [SensorRange(95, 105, list("abcde")), SensorRange(120, 190, list("bcade"))]
    figures = metrics.compute_cause_metrics([make_result(causes=causes, events=events)])
    assert figures == {"hit_rate": 0.5, "chance_hit_rate": 0.4}


def test_detection_rate_takes_threshold_from_fault_free_series():
    ramp = np.arange(1000.0)  # The 99th percentile of rows 60 to 999 is 990.6.
    faulty = make_result(range(900, 1000), scores=ramp)
    assert metrics.compute_detection_rate([make_result(scores=ramp), faulty]) == 0.09
    assert math.isnan(metrics.compute_detection_rate([faulty]))


def test_score_alone_is_compared_with_threshold():
    records = [{"deviation_score": score, "threshold": "2"} for score in ("", "2", "2.5")]
    result = evaluate_score_alone(records, "deviation_score", np.ones(3, bool))
    assert result.scores.tolist() == [-math.inf, 2, 2.5]
    assert result.alarms.tolist() == [False, False, True]


def test_loaded_suite_has_no_labels_and_shares_equal_training_rows(tmp_path):
    write_suite(tmp_path, [2, 2, 1])
    first, second, third = load_suite(tmp_path, tmp_path / "output")
    assert first.labels.tolist() == [False, False, True]
    assert first.data_path.read_text() == "a;b\n1;2\n3;4\n5;6\n"
    assert first.training_path.read_text() == "a;b\n1;2\n3;4\n"
    assert first.training_path == second.training_path != third.training_path


def test_series_without_test_rows_is_rejected(tmp_path):
    write_suite(tmp_path, [3])
    with pytest.raises(ValueError, match="train_rows is 3; expected 1 to 2"):
        load_suite(tmp_path, tmp_path / "output")


def test_sinusoid_causes_match_labels(tmp_path):
    write_sinusoid_suite(tmp_path, None)
    suite = load_suite(tmp_path, tmp_path / "output")
    assert [len(series.causes) for series in suite] == [10, 10, 10]
    for series in suite:
        expected = [[cause.first_row, cause.last_row + 1] for cause in series.causes]
        assert metrics.find_runs(series.labels).tolist() == expected
        assert expected[0][0] >= series.training_row_count


def test_table_shows_range_over_seeds():
    assert format_range([0.8214, 0.8206], ".3f") == "0.821"
    assert format_range([0.9, math.nan, 0.5], ".0%") == "50%–90%"
    assert format_range([math.nan], ".3f") == ""
    row = format_row("pumps", "both", [metrics.compute_suite_metrics([make_result()])])
    assert {line.count("|") for line in format_header().splitlines()} == {row.count("|")}
