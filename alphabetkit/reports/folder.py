"""A benchmark's results as a folder: its tables and its report."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from alphabetkit.atomic import refuse_overwriting
from alphabetkit.benchmarking.results import TABLES, Benchmark
from alphabetkit.errors import InputError

REPORT = "report.html"


def check_folder(folder: Path, inputs: Iterable[object] = ()) -> None:
    """Stop, before the long work, if the results could not go here or would replace an input."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: expected a folder to write, found a file")
    for name in TABLES:
        refuse_overwriting(folder / f"{name}.parquet", inputs)


def write_folder(result: Benchmark, folder: Path, verdicts: Sequence[str] = ()) -> None:
    from alphabetkit.reports.page import write_report  # matplotlib is slow to import

    result.save(folder)
    write_report(result, folder / REPORT, verdicts=verdicts)
