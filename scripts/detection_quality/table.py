"""Formats the metrics as the Markdown table of docs/detection-quality.md."""

import math
from collections.abc import Sequence

# Each column's title, and its key in compute_suite_metrics() with a format specification.
COLUMNS = {
    "Row F1": ("row_f1", ".3f"),
    "Row recall": ("row_recall", ".1%"),
    "False alarm rate": ("false_alarm_rate", ".1%"),
    "Average precision": ("average_precision", ".3f"),
    "Detection rate": ("detection_rate", ".3f"),
    "Faults": ("fault_count", ".0f"),
    "Faults found": ("detected_fault_count", ".0f"),
    "False events": ("false_event_count", ".0f"),
    "Event F1": ("event_f1", ".3f"),
    "Hit rate": ("hit_rate", ".2f"),
    "Chance": ("chance_hit_rate", ".2f"),
}


def join_cells(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def format_header() -> str:
    return join_cells(["Suite", "Score", *COLUMNS]) + "\n|---|---|" + "--:|" * len(COLUMNS)


def format_range(values: Sequence[float], specification: str) -> str:
    """Returns "minimum–maximum", a single number if the two round alike, or "" if all are NaN."""
    defined = [value for value in values if not math.isnan(value)]
    if not defined:
        return ""
    low, high = format(min(defined), specification), format(max(defined), specification)
    return low if low == high else f"{low}–{high}"


def format_row(suite_name: str, score_name: str, runs: Sequence[dict[str, float]]) -> str:
    """`runs` holds the metrics for each seed."""
    ranges = [format_range([run[key] for run in runs], spec) for key, spec in COLUMNS.values()]
    return join_cells([f"`{suite_name}`", score_name, *ranges])
