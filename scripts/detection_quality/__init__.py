"""The suites, the runs and the metrics of scripts/measure_detection_quality.py."""
