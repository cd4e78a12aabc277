"""Times the import against pandas.read_csv on generated files of about 50 and 500 MB.

python tests/benchmarks/import_speed.py build/bin/import_benchmark [FORMAT ...]
"""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

# pandas keeps the timestamps as text, so it does less work than the import.
PANDAS_SCRIPT = """
import sys, time, pandas
start = time.perf_counter()
pandas.read_csv(sys.argv[1], sep=sys.argv[2], decimal=sys.argv[3])
print(time.perf_counter() - start)
"""


@dataclass
class TableFormat:
    sensor_count: int
    delimiter: str = ","
    decimal: str = "."
    number_format: str = "{:.3f}"


TABLE_FORMATS = {
    "plain": TableFormat(40),
    "european": TableFormat(40, ";", ","),
    "quoted": TableFormat(40, number_format='"{:.3f}"'),
    "narrow": TableFormat(2),
    "wide": TableFormat(4096),
}


def write_table(path: Path, table_format: TableFormat, byte_count: int) -> None:
    random = np.random.default_rng(1)
    means = 10 ** random.uniform(0, 3.5, table_format.sensor_count)
    values = means * random.normal(
        1, 0.05, (400_000 // table_format.sensor_count, table_format.sensor_count)
    )
    formatted_rows = [
        "".join(
            table_format.delimiter
            + table_format.number_format.format(v).replace(".", table_format.decimal)
            for v in row
        )
        for row in values
    ]
    start = np.datetime64("2024-01-01T00:00:00")
    with path.open("w") as file:
        print(
            "time",
            *(f"tag{i}" for i in range(table_format.sensor_count)),
            sep=table_format.delimiter,
            file=file,
        )
        while file.tell() < byte_count:
            times = np.datetime_as_string(start + np.arange(len(formatted_rows))).tolist()
            file.writelines(
                f"{time}{formatted_row}\n"
                for time, formatted_row in zip(times, formatted_rows, strict=True)
            )
            start += len(formatted_rows)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print("format      MB     rows  import s  pandas s  ratio  peak/table  progress ms  cancel ms")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        for name in sys.argv[2:] or TABLE_FORMATS:
            table_format = TABLE_FORMATS[name]
            for byte_count in (50_000_000, 500_000_000):
                write_table(path, table_format, byte_count)
                result = json.loads(subprocess.check_output([sys.argv[1], path]))
                pandas_command = [
                    sys.executable,
                    "-c",
                    PANDAS_SCRIPT,
                    str(path),
                    table_format.delimiter,
                    table_format.decimal,
                ]
                pandas_seconds = float(subprocess.check_output(pandas_command))
                print(
                    f"{name:9}{path.stat().st_size / 1e6:5.0f}{result['rows']:9}"
                    f"{result['seconds']:10.3f}{pandas_seconds:10.3f}"
                    f"{pandas_seconds / result['seconds']:7.1f}"
                    f"{result['peak_bytes'] / result['table_bytes']:12.2f}"
                    f"{result['max_progress_interval'] * 1e3:13.0f}"
                    f"{result['cancel_seconds'] * 1e3:11.0f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
