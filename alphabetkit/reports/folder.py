"""A benchmark's results as a folder: its tables and its report."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from alphabetkit.atomic import refuse_overwriting
from alphabetkit.benchmarking.results import TABLES, Benchmark
from alphabetkit.errors import InputError

REPORT = "report.html"
# Every report since the first release starts with this, and none of our other pages does.
_MARK = b"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n<link rel=\"icon\""
_HEAD_BYTES = 1024


def check_folder(folder: Path, inputs: Iterable[object] = ()) -> None:
    """Stop, before the long work, if the results would replace an input or somebody else's file."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: expected a folder to write, found a file")
    inputs = list(inputs)
    for path in (folder / REPORT, *(folder / f"{name}.parquet" for name in (*TABLES, "trials"))):
        refuse_overwriting(path, inputs)
        if path.exists() and not _is_ours(path):
            raise InputError(
                f"{path} exists, and is not from a benchmark; choose another folder, or remove it"
            )


def write_folder(result: Benchmark, folder: Path, verdicts: Sequence[str] = ()) -> None:
    from alphabetkit.reports.page import write_report  # matplotlib is slow to import

    check_folder(folder)
    result.save(folder)
    write_report(result, folder / REPORT, verdicts=verdicts)


def _is_ours(path: Path) -> bool:
    import pyarrow.parquet as pq

    try:
        if path.name != REPORT:
            return pq.read_schema(path).names[:1] == ["method"]
        with path.open("rb") as file:
            return _MARK in file.read(_HEAD_BYTES)
    except OSError, ValueError:
        return False
